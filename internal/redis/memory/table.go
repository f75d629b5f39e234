package memory

import (
	"math"
	"math/bits"
)

// A table is the hash table of one collection. When it grows, the old buckets
// stay until later changes have moved their entries, one bucket each.
type table struct {
	entries         int
	buckets, former int32 // 0 while the collection is packed
	steps           int32 // until the former buckets are freed
}

const (
	valkeyPlaces      = 7
	valkeyBucketBytes = 64
	collisionBytes    = 16
	shrinkAt          = 8 // a table shrinks when it is less than an eighth full
)

func (s Server) perBucket() int {
	if s.Generation == Valkey91 {
		return valkeyPlaces
	}
	return 1
}

func (t *table) fit(s Server, entries int) {
	const fewestPlaces = 4
	buckets := (max(entries, fewestPlaces) + s.perBucket() - 1) / s.perBucket()
	t.buckets = 1 << bits.Len(uint(buckets-1))
}

func (t *table) step() {
	t.steps = max(t.steps-1, 0)
	if t.steps == 0 {
		t.former = 0
	}
}

func (t *table) add(s Server) {
	t.step()
	t.entries++
	if t.buckets == 0 || t.entries <= int(t.buckets)*s.perBucket() {
		return
	}
	t.former, t.steps = t.buckets, t.buckets
	if s.Generation != Valkey91 { // an empty bucket costs no step
		t.steps = int32(math.Ceil(float64(t.buckets) * (1 - 1/math.E)))
	}
	t.fit(s, t.entries)
}

func (t *table) remove(s Server) {
	t.step()
	t.entries--
	if t.entries*shrinkAt < int(t.buckets)*s.perBucket() {
		t.fit(s, t.entries)
	}
}

// bytes counts the buckets, and the mean cost of entries that share one.
func (t *table) bytes(s Server) int64 {
	buckets, all := float64(t.buckets), int64(t.buckets+t.former)
	fill := float64(t.entries) / (buckets * float64(s.perBucket()))
	switch {
	case s.Generation.BeforeRedis72():
		return all*pointerBytes + int64(t.entries)*s.Allocator.Round(nodeBytes)
	case s.Generation == Redis88:
		collisions := float64(t.entries) - buckets*(1-math.Exp(-fill))
		return all*pointerBytes + int64(collisions*collisionBytes)
	case t.buckets == 1:
		return valkeyBucketBytes
	}
	overflowing := 0.4 * fill * fill * fill * fill // close to the Poisson share of buckets with more than seven
	return all*valkeyBucketBytes + int64(overflowing*buckets*valkeyBucketBytes)
}
