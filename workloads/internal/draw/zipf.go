package draw

import "math"

// Zipf draws rank k of n, from 0, with a chance proportional to 1/(k+1)^s.
//
// Ranks are cut into bands, each at most 1/64 as wide as its first rank is
// large, so a billion ranks need about 1,200. A band is picked as if all its
// ranks were as likely as its first, and rejection removes the excess. The
// result is exact, for any s.
type Zipf struct {
	s      float64
	bands  []band
	choice Choice
}

type band struct {
	first, width uint64
	sure         float64 // the chance that even the band's last rank is accepted
}

// NewZipf takes n of at least 1 and s of at least 0.
func NewZipf(n uint64, s float64) *Zipf {
	z := &Zipf{s: s}
	var weights []float64
	for first := uint64(1); first <= n; {
		width := min(max(first/64, 1), n-first+1)
		z.bands = append(z.bands, band{first, width, z.ratio(first, first+width-1)})
		weights = append(weights, float64(float64(width)*z.ratio(1, first)))
		first += width
	}
	z.choice = NewChoice(weights)
	return z
}

// ratio is how likely the rank high is, relative to the rank low.
func (z *Zipf) ratio(low, high uint64) float64 {
	return math.Pow(float64(low)/float64(high), z.s)
}

// Rank returns a rank.
func (z *Zipf) Rank(r *Rand) uint64 {
	for {
		b := &z.bands[z.choice.Pick(r)]
		rank := b.first + r.Below(b.width)
		if u := r.Float(); u < b.sure || u < z.ratio(b.first, rank) {
			return rank - 1
		}
	}
}
