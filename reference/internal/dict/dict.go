// Package dict is a hash table that keeps insertion order. Unlike a Go map, it
// can be scanned in parts while it changes, gives a random entry in constant
// time, and iterates the same way in every run.
package dict

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"sort"
)

// Dict maps names to values. The zero value is empty and ready to use.
type Dict[V any] struct {
	entries []entry[V] // oldest first; deletions leave holes, at most half of them
	heads   []uint32   // a position plus one for each bucket
	seed    maphash.Seed
	count   int
	serial  uint64
}

type entry[V any] struct {
	name   string
	value  V
	serial uint64 // rises with position, so it survives compaction as a cursor
	hash   uint32
	next   uint32
}

const hole = ^uint32(0) // the next of a deleted entry

// Len returns the number of entries.
func (d *Dict[V]) Len() int { return d.count }

// Get returns the value of a name.
func (d *Dict[V]) Get(name []byte) (value V, found bool) {
	if link := d.find(name); link != nil {
		return d.entries[*link-1].value, true
	}
	return value, false
}

// Has reports whether a name is present.
func (d *Dict[V]) Has(name []byte) bool { return d.find(name) != nil }

// find returns the link that leads to the name's entry.
func (d *Dict[V]) find(name []byte) *uint32 {
	if d.count == 0 {
		return nil
	}
	hash := uint32(maphash.Bytes(d.seed, name))
	for link := d.bucket(hash); *link != 0; {
		e := &d.entries[*link-1]
		if e.hash == hash && e.name == string(name) {
			return link
		}
		link = &e.next
	}
	return nil
}

func (d *Dict[V]) bucket(hash uint32) *uint32 { return &d.heads[hash&uint32(len(d.heads)-1)] }

// MaxWarm is how many names Warm takes at once.
const MaxWarm = 16

// Warm brings the entries of names into the processor's cache, and appends the
// values that they probably have to likely. A lookup waits for memory at each
// step; here each step is taken for all the names, so that the waits overlap.
func (d *Dict[V]) Warm(names [][]byte, likely []V) []V {
	if d.count == 0 {
		return likely
	}
	var hashes, links [MaxWarm]uint32
	for i, name := range names {
		hashes[i] = uint32(maphash.Bytes(d.seed, name))
	}
	for i := range names {
		links[i] = *d.bucket(hashes[i])
	}
	for range 3 { // few chains are longer
		var seen, next [MaxWarm]uint32
		for i := range names {
			e := &d.entries[max(links[i], 1)-1]
			seen[i], next[i] = e.hash, e.next
		}
		for i := range names {
			switch {
			case links[i] == 0:
			case seen[i] == hashes[i]:
				likely, links[i] = append(likely, d.entries[links[i]-1].value), 0
			default:
				links[i] = next[i]
			}
		}
	}
	return likely
}

// Add appends a name, which must be absent.
func (d *Dict[V]) Add(name string, value V) {
	if d.heads == nil {
		d.seed = maphash.MakeSeed()
	}
	if d.count >= len(d.heads) {
		d.rebuild()
	}
	d.serial++
	d.count++
	d.link(entry[V]{name: name, value: value, serial: d.serial, hash: uint32(maphash.String(d.seed, name))})
}

func (d *Dict[V]) link(e entry[V]) {
	head := d.bucket(e.hash)
	e.next = *head
	d.entries = append(d.entries, e)
	*head = uint32(len(d.entries))
}

// Delete removes a name, and returns the value that it had.
func (d *Dict[V]) Delete(name []byte) (value V, found bool) {
	link := d.find(name)
	if link == nil {
		return value, false
	}
	e := &d.entries[*link-1]
	value, *link = e.value, e.next
	*e = entry[V]{serial: e.serial, next: hole}
	if d.count--; len(d.entries) > 2*d.count+8 {
		d.rebuild()
	}
	return value, true
}

// rebuild closes the holes, and leaves room to grow.
func (d *Dict[V]) rebuild() {
	old := d.entries
	d.heads = make([]uint32, 1<<bits.Len(uint(d.count|1)))
	d.entries = make([]entry[V], 0, len(d.heads))
	for _, e := range old {
		if e.next != hole {
			d.link(e)
		}
	}
}

// All yields the entries, oldest first. The Dict must not change meanwhile.
func (d *Dict[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for i := range d.entries {
			if e := &d.entries[i]; e.next != hole && !yield(e.name, e.value) {
				return
			}
		}
	}
}

// Names returns the names, oldest first.
func (d *Dict[V]) Names() []string {
	names := make([]string, 0, d.count)
	for name := range d.All() {
		names = append(names, name)
	}
	return names
}

// Scan returns up to count names from a cursor, and the cursor of the rest.
// A scan starts and ends at 0. It returns once each name that was present
// throughout, and it goes from new to old, so additions cannot prolong it.
func (d *Dict[V]) Scan(cursor uint64, count int) (names []string, next uint64) {
	i := len(d.entries)
	if cursor != 0 {
		i = sort.Search(i, func(i int) bool { return d.entries[i].serial > cursor })
	}
	for i--; i >= 0; i-- {
		switch e := &d.entries[i]; {
		case e.next == hole:
		case len(names) == count:
			return names, e.serial
		default:
			names = append(names, e.name)
		}
	}
	return names, 0
}

// Random returns any name, with equal chances. The Dict must not be empty.
func (d *Dict[V]) Random(random *rand.Rand) string {
	for {
		if e := &d.entries[random.IntN(len(d.entries))]; e.next != hole {
			return e.name
		}
	}
}

// Sample returns count different names at random, or all if there are no more.
func (d *Dict[V]) Sample(random *rand.Rand, count int) []string {
	if count >= d.count {
		return d.Names()
	}
	if count > d.count/2 {
		names := d.Names()
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		return names[:count]
	}
	var picked Dict[struct{}]
	for picked.Len() < count {
		if name := d.Random(random); !picked.Has([]byte(name)) {
			picked.Add(name, struct{}{})
		}
	}
	return picked.Names()
}
