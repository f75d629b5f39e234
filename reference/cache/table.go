package cache

import "math/bits"

// table is a chained hash table of ids. Nothing is ever looked up in it. It
// exists because a real server samples neighbouring buckets of such a table,
// which picks worse victims than uniform sampling would, and because its
// buckets count against the limit.
type table struct {
	heads []link
	shift uint8 // a key's bucket is the top of its hash, so a cursor survives resizing
	count int
}

// link is an id plus one, so that zeroed memory is an empty table.
type link uint32

const end link = 0

func (l link) id() ID { return ID(l - 1) }

const (
	minBuckets  = 4
	bucketBytes = 8
	shrinkBelow = 8     // a table shrinks at one key to this many buckets
	forcedLoad  = 1.618 // keys to a bucket at which a table grows even past the limit
)

func (t *table) bytes() int64 { return int64(len(t.heads)) * bucketBytes }

func (c *Cache) link(id ID, s scope) {
	e := &c.entries[id]
	t := &c.slots[e.slot()].tables[s]
	if t.count >= len(t.heads) && c.mayGrow(t) {
		c.rehash(t, s, t.count+1)
	}
	head := &t.heads[e.hash>>t.shift]
	e.next[s], *head = *head, link(id+1)
	t.count++
	c.occupied[s] |= 1 << e.slot()
}

func (c *Cache) unlink(id ID, s scope) {
	e := &c.entries[id]
	t := &c.slots[e.slot()].tables[s]
	at := &t.heads[e.hash>>t.shift]
	for at.id() != id {
		at = &c.entries[at.id()].next[s]
	}
	*at = e.next[s]
	t.count--
	if t.count == 0 {
		c.occupied[s] &^= 1 << e.slot()
	}
	if t.count*shrinkBelow <= len(t.heads) && len(t.heads) > minBuckets {
		c.rehash(t, s, t.count)
	}
}

// mayGrow lets a full table get fuller rather than have its successor push
// memory over the limit and cause a burst of evictions.
func (c *Cache) mayGrow(t *table) bool {
	return len(t.heads) == 0 || float64(t.count) > forcedLoad*float64(len(t.heads)) ||
		c.used+int64(bucketsFor(t.count+1))*bucketBytes <= c.byteLimit
}

func bucketsFor(keys int) int { return 1 << bits.Len(uint(max(keys, minBuckets)-1)) }

// rehash moves the keys to a table with room for the given number.
func (c *Cache) rehash(t *table, s scope, keys int) {
	old := t.heads
	c.used -= t.bytes()
	t.heads = make([]link, bucketsFor(keys))
	t.shift = uint8(32 - bits.TrailingZeros(uint(len(t.heads))))
	c.used += t.bytes()
	for _, l := range old {
		for l != end {
			e := &c.entries[l.id()]
			head := &t.heads[e.hash>>t.shift]
			l, e.next[s], *head = e.next[s], *head, l
		}
	}
}
