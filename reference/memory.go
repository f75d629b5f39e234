package reference

import (
	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// The engine charges what this build of Redis would allocate, not what Go does,
// so that a maxmemory means about the same on both.
var build = memory.Build{Design: memory.Redis8, Allocator: memory.Jemalloc8}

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
	if build.Embeds(int64(len(o.name)), int64(len(o.text)), false) && o.form != edited {
		return "embstr"
	}
	return "raw"
}

// parts returns the bytes of a key's own allocation, and of a value that is apart
// from it. Their sum is the key's MEMORY USAGE.
func (o *object) parts(roomForDeadline bool) (key, value int64) {
	name, length := int64(len(o.name)), int64(len(o.text))
	switch encoding := o.encoding(); {
	case o.items != nil:
		value = o.items.memory()
	case encoding == "int":
	case encoding == "embstr":
		return build.StringKey(name, length, roomForDeadline), 0
	case o.form == edited:
		value = build.Allocator.Round(memory.StringBytes(int64(cap(o.text))))
	case length < 1<<5: // its header has no room for the size of the allocation
		value = memory.StringBytes(length)
	default:
		value = build.Allocator.Round(memory.StringBytes(length))
	}
	return build.Key(name, roomForDeadline), value
}

// memory is what a key counts against the limit, without its deadline.
func (o *object) memory() int64 {
	key, value := o.parts(false)
	if value <= memory.LargestPack { // a larger collection is in many allocations
		value = build.Allocator.Round(value)
	}
	return key + value
}

// reserve makes room for a string of size bytes to be edited in place.
func (o *object) reserve(size int) {
	room := cap(o.text)
	if o.form != edited {
		room = len(o.text)
	}
	room = int(build.Allocator.Room(int64(room), int64(size)))
	if room != cap(o.text) {
		o.text = append(make([]byte, 0, room), o.text...)
	}
	o.form = edited
}
