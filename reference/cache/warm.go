package cache

// A large cache spends its time waiting for memory, one sample after another. But the generator
// shows where the next samples and new keys will fall, so those places can be loaded together.
// That changes no decision.

const (
	// warmAbove is the number of buckets from which a table outgrows the processor's caches.
	warmAbove = 1 << 18
	// warmDraws is how many draws are loaded for at once.
	warmDraws = 48
	// warmBuckets is the most that are loaded for one sample.
	warmBuckets = 16
)

type warmer struct {
	from  random // the generator when the last loads began
	sink  uint32 // keeps the loads from being optimised away
	links [warmDraws * warmBuckets]link
}

// warm expects each sample of n keys to be followed by one new key, as in a full cache.
func (c *Cache) warm(t *table, s scope, n int) {
	if c.random.drawsSince(c.warmer.from) < warmDraws {
		return
	}
	w, ahead, mask := &c.warmer, c.random, len(t.heads)-1
	w.from = c.random
	var starts [warmDraws]int
	for i := range starts {
		starts[i] = ahead.below(len(t.heads))
		w.sink += uint32(t.heads[starts[i]]) + uint32(t.lengths[starts[i]])
	}
	found := 0
	for draw := 0; draw < warmDraws; {
		keys := 0
		for bucket := starts[draw]; keys < n && bucket < starts[draw]+warmBuckets; bucket++ {
			length := int(t.lengths[bucket&mask])
			w.links[found] = t.heads[bucket&mask]
			found, keys = found+min(length, 1), keys+length
		}
		draw += 1 + max(keys-n, 0) + 1 // the start, each key too many, and the new key's hash
	}
	for found > 0 { // along the chains, a link at a time
		more := 0
		for _, l := range w.links[:found] {
			next := c.entries[l.id()].next[s&1]
			w.links[more] = next
			more += int(min(next, 1))
		}
		found = more
	}
}
