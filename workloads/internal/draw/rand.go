// Package draw holds the seeded samplers behind workloads. They are written
// here, not taken from math/rand, because a seed's stream must never change.
package draw

import "math/bits"

// Rand is a SplitMix64 generator. Any value is a valid state.
type Rand uint64

// New returns the generator numbered index among those of one seed.
func New(seed, index uint64) Rand {
	r := Rand(seed)
	r = Rand(r.Uint64() ^ index)
	return Rand(r.Uint64())
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below returns a number in [0, n).
func (r *Rand) Below(n uint64) uint64 {
	high, _ := bits.Mul64(r.Uint64(), n)
	return high
}

// Float returns a number in [0, 1).
func (r *Rand) Float() float64 {
	return float64(int64(r.Uint64()>>11)) / (1 << 53)
}
