// Package memory says how many bytes a server allocates for a key and its value.
// The reference charges them against maxmemory, and so does the simulator.
// The hash tables that hold the keys are counted by reference/cache.
package memory

// A Design is how a server lays out a key, its value and its deadline.
type Design uint8

// The designs.
const (
	Redis7  Design = iota // a table node, a name, an object and a value; a node more for a deadline
	Redis8                // one object holds the name, the deadline and a short value
	Valkey9               // the same, with a longer value
	Flat                  // only the bytes of the name and the value
)

func (d Design) String() string {
	return [...]string{Redis7: "Redis 7", Redis8: "Redis 8", Valkey9: "Valkey 9", Flat: "a flat store"}[d]
}

// A Build is a design on an allocator, on a 64-bit machine.
type Build struct {
	Design    Design
	Allocator Allocator
}

const (
	// ReferenceEmpty is the used_memory of the reference with no keys, as measured on Redis 8.8.
	ReferenceEmpty = 774_144
	// HistogramBytes is what each command name in use takes from Redis 7.0, for its latencies.
	HistogramBytes = 24_688
	// DeadlineBytes is a deadline inside the object of a key or a field.
	DeadlineBytes = 8

	objectBytes  = 16
	pointerBytes = 8
	nodeBytes    = 24
	inlineBytes  = 4 // the header and terminator of a value inside its object

	redis7InlineValue  = 44  // the longest value that Redis 7 keeps inside its object
	redis8InlineBoth   = 41  // the longest name and value together, on Redis 8
	valkeyInlineObject = 128 // the largest object that holds a value, on Valkey
	longName           = 128 // from here on, a name inside an object comes with room for a deadline
)

// Key returns the bytes of a key without its value. An integer takes no more.
func (b Build) Key(name int64, deadline bool) int64 { return b.key(name, deadline, 0) }

// StringKey returns the bytes of a key that holds a string which is no integer.
func (b Build) StringKey(name, value int64, deadline bool) int64 {
	switch {
	case b.Design == Flat:
		return name + value
	case !b.Embeds(name, value, deadline):
		return b.key(name, deadline, 0) + b.Allocator.Round(StringBytes(value))
	case b.Design == Valkey9: // the value takes the place of the pointer to it
		return b.key(name, deadline, max(inlineBytes+value-pointerBytes, 0))
	}
	return b.key(name, deadline, inlineBytes+value)
}

// Embeds reports whether a string is kept inside its object, in the encoding embstr.
func (b Build) Embeds(name, value int64, deadline bool) bool {
	switch b.Design {
	case Redis7:
		return value <= redis7InlineValue
	case Valkey9:
		return namedObject(name, deadline)+inlineBytes+value-pointerBytes <= valkeyInlineObject
	default:
		return name+value <= redis8InlineBoth
	}
}

// key counts an object that is longer by so many bytes of an embedded value.
func (b Build) key(name int64, deadline bool, embedded int64) int64 {
	a := b.Allocator
	if b.Design != Redis7 {
		return a.Round(namedObject(name, deadline) + embedded)
	}
	bytes := a.Round(nodeBytes) + a.Round(StringBytes(name)) + a.Round(objectBytes+embedded)
	if deadline {
		bytes += a.Round(nodeBytes)
	}
	return bytes
}

// namedObject is an object that holds its key's name, after a byte for the size of the name's header.
func namedObject(name int64, deadline bool) int64 {
	bytes := objectBytes + 1 + StringBytes(name)
	if deadline || name >= longName {
		bytes += DeadlineBytes
	}
	return bytes
}

// StringBytes is a string with its header, which widens with the length, and its terminator.
func StringBytes(length int64) int64 {
	switch {
	case length < 1<<5:
		return length + 2
	case length < 1<<8:
		return length + 4
	case length < 1<<16:
		return length + 6
	}
	return length + 10
}
