package cache

// A large cache spends its time waiting for memory, one sample after another. But the generator
// shows where the next samples and new keys will fall, so those places can be loaded together.
// That changes no decision.

const (
	// warmAbove is the number of buckets from which a table outgrows the processor's caches.
	warmAbove = 1 << 17
	// warmDraws is how many draws are loaded for at once.
	warmDraws = 32
	// warmBuckets is about how many a sample visits, for each five keys that it wants.
	warmBuckets = 6
)

type warmer struct {
	from random // the generator when the last loads began
	sink uint32 // keeps the loads from being optimised away
}

func (c *Cache) warm(t *table, s scope) {
	if len(t.heads) < warmAbove || c.random.drawsSince(c.warmer.from) < warmDraws {
		return
	}
	c.warmer.from = c.random
	ahead, sink, mask := c.random, c.warmer.sink, len(t.heads)-1
	var starts [warmDraws]int
	for i := range starts {
		starts[i] = ahead.below(len(t.heads))
		sink += uint32(t.heads[starts[i]]) + uint32(t.lengths[starts[i]])
	}
	var next [warmDraws * warmBuckets]link
	for i, start := range starts {
		for j := range warmBuckets {
			next[i*warmBuckets+j] = c.entries[max(t.heads[(start+j)&mask], 1).id()].next[s&1]
		}
	}
	for _, l := range next {
		sink += c.entries[max(l, 1).id()].bits
	}
	c.warmer.sink = sink
}
