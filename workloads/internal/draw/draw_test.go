package draw

import (
	"math"
	"math/bits"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// fit returns the chance of counts at least this far from the weights.
func fit(counts, weights []float64) float64 {
	var draws, total, distance, cells float64
	for i := range counts {
		draws, total = draws+counts[i], total+weights[i]
	}
	for i, count := range counts {
		if want := draws * weights[i] / total; want > 0 || count > 0 {
			distance, cells = distance+(count-want)*(count-want)/want, cells+1
		}
	}
	return distuv.ChiSquared{K: cells - 1}.Survival(distance)
}

const unlikely = 1e-4

func TestZipfGivesEachRankItsShare(t *testing.T) {
	const keys = 1000
	count := func(s float64) []float64 {
		z, r, counts := NewZipf(keys, s), New(1, 0), make([]float64, keys)
		for range 500_000 {
			counts[z.Rank(&r)]++
		}
		return counts
	}
	for _, s := range []float64{0.01, 0.5, 0.99, 1, 1.01, 1.3} {
		weights := make([]float64, keys)
		for k := range weights {
			weights[k] = math.Pow(float64(k+1), -s)
		}
		if p := fit(count(s), weights); p < unlikely {
			t.Errorf("exponent %v: counts this far from theory have a chance of %g", s, p)
		}
		if p := fit(count(s+0.05), weights); p > unlikely {
			t.Errorf("exponent %v: the test cannot tell it from %v", s, s+0.05)
		}
	}
}

// mass is the sum of 1/k^s for k from first to last.
func mass(first, last, s float64) float64 {
	if s == 1 {
		return mathext.Digamma(last+1) - mathext.Digamma(first)
	}
	sum := 0.0
	for ; first <= min(last, 4096); first++ {
		sum += math.Pow(first, -s)
	}
	return sum + max(0, (math.Pow(last+0.5, 1-s)-math.Pow(first-0.5, 1-s))/(1-s))
}

func TestZipfFollowsTheoryOverABillionRanks(t *testing.T) {
	const keys = 1<<30 - 1
	for _, s := range []float64{0.6, 0.99, 1, 1.2959} {
		z, r := NewZipf(keys, s), New(2, 0)
		counts, weights := make([]float64, 30), make([]float64, 30)
		for range 500_000 {
			counts[bits.Len64(z.Rank(&r)+1)-1]++
		}
		for i := range weights {
			weights[i] = mass(math.Exp2(float64(i)), math.Exp2(float64(i+1))-1, s)
		}
		if p := fit(counts, weights); p < unlikely {
			t.Errorf("exponent %v: counts by power of two this far from theory have a chance of %g", s, p)
		}
	}
}

// Without rejection, the ranks of a band would be equally likely.
func TestZipfFallsWithinABand(t *testing.T) {
	const first, s = 6400, 40.0
	z := &Zipf{s: s, choice: NewChoice([]float64{1})}
	z.bands = []band{{first, 100, z.ratio(first, first+99)}}
	r, counts, weights := New(3, 0), make([]float64, 100), make([]float64, 100)
	for range 100_000 {
		counts[z.Rank(&r)+1-first]++
	}
	for i := range weights {
		weights[i] = math.Pow(float64(first+i)/first, -s)
	}
	if p := fit(counts, weights); p < unlikely {
		t.Errorf("counts this far from theory have a chance of %g", p)
	}
}

func TestZipfIsSmallAndInRangeAtTheExtremes(t *testing.T) {
	for _, keys := range []uint64{1, 2, 129, 1e9, 1e12} {
		for _, s := range []float64{0, 1e-9, 1, 1000} {
			z, r := NewZipf(keys, s), New(4, 0)
			if size := len(z.bands) * int(unsafe.Sizeof(band{})+unsafe.Sizeof(column{})); size > 64<<10 {
				t.Errorf("%d keys take %d bytes, want at most 64 KiB", keys, size)
			}
			for range 1000 {
				if rank := z.Rank(&r); rank >= keys || s == 1000 && rank > 0 {
					t.Fatalf("%d keys at exponent %v gave rank %d", keys, s, rank)
				}
			}
		}
	}
}

func TestChoiceFollowsItsWeightsAndNeverPicksZero(t *testing.T) {
	for _, weights := range [][]float64{{1, 1}, {0, 3, 0, 1}, {0.1, 0.1, 0.1, 0}, {1e12, 1e9, 5e11}, {39, 24, 13, 12, 9, 3}} {
		c, r, counts := NewChoice(weights), New(5, 0), make([]float64, len(weights))
		for range 100_000 {
			counts[c.Pick(&r)]++
		}
		if p := fit(counts, weights); !(p > unlikely) {
			t.Errorf("weights %v gave counts %v", weights, counts)
		}
	}
}

func TestRandIsSplitMix64(t *testing.T) {
	var r Rand
	for _, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := r.Uint64(); got != want {
			t.Errorf("drew %#x, want %#x", got, want)
		}
	}
}
