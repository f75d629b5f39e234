// Package copies judges a copy of a server against its original. A replica, or a
// server that was restarted from its files, must hold the same keys, values and
// deadlines. No model of the commands is needed for that.
package copies

import "math"

// Snapshot is all that a server showed its clients.
type Snapshot struct {
	keys map[keyID]*key
	// end is the Unix time in ms by which all was read.
	end int64
}

type keyID struct {
	db   int
	name string
}

type key struct {
	kind     string // as TYPE says it
	deadline deadline
	// parts are named in words, such as `field "f"`, so that every type compares alike.
	parts  map[string]part
	fields []string // those of a hash
}

type part struct {
	value    string
	deadline deadline
}

// deadline is a Unix time in ms. It is a range where the server tells only the
// time that is left. The zero value is no deadline.
type deadline struct {
	set              bool
	earliest, latest int64
}

func at(ms int64) deadline { return deadline{true, ms, ms} }

// after is the deadline that lay left ms ahead at some time between from and to.
func after(left, from, to int64) deadline {
	return deadline{true, from + min(left, math.MaxInt64-from), to + min(left, math.MaxInt64-to)}
}

func (d deadline) mayHavePassed(now int64) bool { return d.set && d.earliest <= now }

// isVague says that the range could hide the lag of a replica.
func (d deadline) isVague() bool { return d.latest-d.earliest > 20 }

// IsVague reports whether some deadline was read too slowly to tell it from a slightly later one.
func (s Snapshot) IsVague() bool {
	for _, k := range s.keys {
		if k.deadline.isVague() {
			return true
		}
	}
	return false
}

func (d deadline) agrees(other deadline) bool {
	return d.set == other.set && d.earliest <= other.latest && other.earliest <= d.latest
}

// mayHaveExpired reports whether the key's own deadline, or those of all its fields, can have passed.
func (k *key) mayHaveExpired(now int64) bool {
	if k.deadline.mayHavePassed(now) {
		return true
	}
	for _, p := range k.parts {
		if !p.deadline.mayHavePassed(now) {
			return false
		}
	}
	return k.kind == "hash"
}

// allowLateness lets each key's deadline be up to ms later than its original's.
func (s Snapshot) allowLateness(ms int64) {
	for _, k := range s.keys {
		if k.deadline.set {
			k.deadline.earliest -= ms
		}
	}
}
