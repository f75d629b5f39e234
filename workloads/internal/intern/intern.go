// Package intern tells names apart without storing them.
package intern

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// A Table maps names to numbers, in 16 bytes a slot whatever a name's length.
// A name of up to 11 bytes is held whole. A longer one is held as a 95-bit
// hash: among a billion names, two collide with a chance of about 1e-11.
type Table struct {
	slots []slot
	used  int
	shift uint
	seeds [2]maphash.Seed
}

type slot struct {
	low  uint64
	high uint32 // never 0 in a slot that is in use
	id   uint32
}

const (
	longestWhole = 11
	initialBits  = 6
)

// New returns an empty table.
func New() *Table {
	return &Table{
		slots: make([]slot, 1<<initialBits),
		shift: 64 - initialBits,
		seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
	}
}

// ID returns the number of name. A new name gets the number next.
func (t *Table) ID(name []byte, next uint32) uint32 {
	n := uint(len(name))
	if n > longestWhole {
		return t.find(maphash.Bytes(t.seeds[0], name), uint32(maphash.Bytes(t.seeds[1], name))|1<<31, next)
	}
	// A name is usually part of a larger buffer, so whole words can be loaded and then masked.
	wide := name[:cap(name)]
	if len(wide) < 12 {
		var padded [12]byte
		copy(padded[:], name)
		wide = padded[:]
	}
	lowBytes := min(n, 8)
	low := binary.LittleEndian.Uint64(wide) & (1<<(8*lowBytes) - 1)
	high := binary.LittleEndian.Uint32(wide[8:]) & (1<<(8*(n-lowBytes)) - 1)
	return t.find(low, high|uint32(n+1)<<24, next)
}

// NumberID is ID for a name that is a number.
func (t *Table) NumberID(name uint64, next uint32) uint32 {
	return t.find(name, 1, next)
}

func (t *Table) find(low uint64, high, next uint32) uint32 {
	mask := uint64(len(t.slots) - 1)
	for i := t.home(low, high); ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.low == low && s.high == high {
			return s.id
		}
		if s.high == 0 {
			*s = slot{low, high, next}
			if t.used++; t.used > len(t.slots)/4*3 {
				t.grow()
			}
			return next
		}
	}
}

func (t *Table) home(low uint64, high uint32) uint64 {
	a, b := bits.Mul64(low^0xa0761d6478bd642f, uint64(high)^0xe7037ed1a0b428db)
	return (a ^ b) * 0x9e3779b97f4a7c15 >> (t.shift & 63)
}

func (t *Table) grow() {
	old := t.slots
	t.slots, t.shift = make([]slot, 2*len(old)), t.shift-1
	mask := uint64(len(t.slots) - 1)
	for _, s := range old {
		if s.high == 0 {
			continue
		}
		i := t.home(s.low, s.high)
		for t.slots[i].high != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}
