package reference

import (
	"math/bits"

	"github.com/evictbench/evictbench/internal/resp"
)

// The engine charges what Redis 8.8 would allocate, not what Go does, so that
// a maxmemory means about the same on both. The figures were measured there.
const (
	emptyServerBytes = 774_144
	keyHeaderBytes   = 17
	deadlineBytes    = 8
	embeddedBytes    = 41 // a name and a string up to this size share one allocation
)

// allocation rounds a size up to one of jemalloc's classes: multiples of 8 up
// to 64, then four to each doubling.
func allocation(size int64) int64 {
	step := int64(8)
	if size > 64 {
		step = 1 << (bits.Len64(uint64(size-1)) - 3)
	}
	return (size + step - 1) / step * step
}

// stringBytes is the size of a string with its length header and terminator.
func stringBytes(length int) int64 {
	header := 9
	switch {
	case length < 1<<5:
		header = 1
	case length < 1<<8:
		header = 3
	case length < 1<<16:
		header = 5
	}
	return int64(header + length + 1)
}

// stringForm is how a string came to be, which decides how Redis stores it.
type stringForm uint8

const (
	compact stringForm = iota // as a number if it is one, or else beside its key if it is short
	decimal                   // the result of INCRBYFLOAT: never as a number
	edited                    // changed in place: always apart from its key
)

func (o *object) encoding() string {
	if o.items != nil {
		return o.items.encoding()
	}
	if _, isInteger := resp.ParseInt(o.text); isInteger && o.form == compact {
		return "int"
	}
	if len(o.name)+len(o.text) <= embeddedBytes && o.form != edited {
		return "embstr"
	}
	return "raw"
}

// memory is the MEMORY USAGE of a key, given the bytes of its deadline.
func (o *object) memory(deadline int64) int64 {
	key := keyHeaderBytes + stringBytes(len(o.name)) + deadline
	if o.items != nil {
		return allocation(key) + o.items.memory()
	}
	switch o.encoding() {
	case "int":
		return allocation(key)
	case "embstr":
		return allocation(key + int64(len(o.text)) + 4)
	}
	return allocation(key) + allocation(stringBytes(len(o.text)))
}

// footprint tracks a collection's size as it changes, and whether Redis would
// still pack it into one allocation. Once unpacked, it stays so.
type footprint struct {
	payload  int64
	unpacked bool
}

const (
	packedElementBytes = 64
	packedHeaderBytes  = 7
	tableHeaderBytes   = 96
)

// grow notes a new element of a collection that now has count, and packs up to limit.
func (f *footprint) grow(element string, count, limit int) {
	f.payload += int64(len(element))
	f.unpacked = f.unpacked || count > limit || len(element) > packedElementBytes
}

func (f *footprint) shrink(element string) { f.payload -= int64(len(element)) }

// estimate returns the bytes of count entries, given the overhead of one in each form.
func (f *footprint) estimate(count int, packed, unpacked int64) int64 {
	if f.unpacked {
		return tableHeaderBytes + f.payload + int64(count)*unpacked
	}
	return allocation(packedHeaderBytes + f.payload + int64(count)*packed)
}

func (f *footprint) encodingOr(unpacked string) string {
	if f.unpacked {
		return unpacked
	}
	return "listpack"
}
