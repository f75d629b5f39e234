package memory

import "math/bits"

// An Allocator rounds each request up to a size class.
type Allocator uint8

// The allocators.
const (
	Jemalloc8  Allocator = iota // as the servers bundle it: classes 8 bytes apart up to 64
	Jemalloc16                  // as Linux distributions link it
	Glibc
)

func (a Allocator) String() string {
	return [...]string{"jemalloc", "jemalloc with 16-byte steps", "glibc's malloc"}[a]
}

// Round returns what a request for so many bytes takes.
func (a Allocator) Round(bytes int64) int64 {
	if a == Glibc {
		return max((bytes+7)&^15+8, 24)
	}
	// jemalloc has four classes to each doubling.
	step := max(int64(1)<<bits.Len64(uint64(bytes-1))>>3, 8)
	if a == Jemalloc16 && bytes > 8 {
		step = max(step, 16)
	}
	return (bytes + step - 1) &^ (step - 1)
}

// Usable is the longest string that fits the allocation of one of that length.
func (a Allocator) Usable(length int64) int64 {
	allocated := a.Round(StringBytes(length))
	usable := length + allocated - StringBytes(length)
	for StringBytes(usable) > allocated {
		usable--
	}
	return usable
}

// Room returns the room of a string that is edited in place, once it must hold so
// many bytes. One that outgrows its allocation gets spare room.
func (a Allocator) Room(had, length int64) int64 {
	const mostSpare = 1 << 20
	if had > 0 && length > a.Usable(had) {
		length += min(length, mostSpare)
	}
	return a.Usable(max(length, had))
}
