package cache

const (
	stepsPerSample = 10 // buckets that a sample may visit, for each key wanted
	longGap        = 5  // empty buckets in a row after which it may jump elsewhere
)

// sample returns up to n keys from a run of buckets that starts at random.
// The result is valid until the next call.
func (c *Cache) sample(t *table, s scope, n int) []ID {
	n = min(n, t.count)
	found, gap := 0, 0
	bucket := c.random.below(len(t.heads))
	for steps := n * stepsPerSample; steps > 0 && found < n; steps-- {
		l := t.heads[bucket]
		bucket = (bucket + 1) & (len(t.heads) - 1)
		if l == end {
			if gap++; gap >= longGap && gap > n {
				bucket, gap = c.random.below(len(t.heads)), 0
			}
			continue
		}
		for gap = 0; l != end; l = c.entries[l.id()].next[s] {
			at := found
			if found++; at >= n {
				at = c.random.below(found) // the tail of the last chain gets its chance
			}
			if at < n {
				c.sampled[at] = l.id()
			}
		}
	}
	return c.sampled[:min(found, n)]
}

// pick returns a random key of a table that has one.
func (c *Cache) pick(t *table, s scope) ID {
	for {
		if ids := c.sample(t, s, c.layout.fairSample); len(ids) > 0 {
			return ids[c.random.below(len(ids))]
		}
	}
}
