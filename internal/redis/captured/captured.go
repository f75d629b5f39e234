// Package captured is what a MONITOR capture shows beyond requests to strings: its
// commands on collections, how misses are refilled, and which pattern each key follows.
// The trace reader makes it, and the simulator and the live replay each play it.
package captured

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/memory"
)

// A Detail goes with one request. What it points to is shared, and never changes.
type Detail struct {
	// Command is nil for a plain request to a string. A request that has one is a
	// Read, which only looks its key up, or else it does what the command does.
	Command *Command
	// Then is the read that the application sends only if this one finds the key, as GET after EXISTS.
	Then *Command
	// Refill rebuilds a collection after a read that fills has missed. It is nil for a string.
	Refill []*Command
	Usage  *Usage
	// Prefix is an index into Findings.Prefixes.
	Prefix uint8
	Flags  Flags
}

// Flags qualify a request.
type Flags uint8

// The flags.
const (
	Integer       Flags = 1 << iota // the string that it stores spells one
	LeavesIdle                      // it is no use of its key, as EXISTS is none
	Resumed                         // it is the second look of a read that waited, which only Redis from 7.2 counts
	Irreplaceable                   // the application does not rebuild such a key when it is missing
)

// Is reports whether the request has any of the flags.
func (d *Detail) Is(flags Flags) bool { return d.Flags&flags != 0 }

// A Command is a command with its keys taken out, so that it can be played on any.
type Command struct {
	*commands.Command
	Words []Word
	// Place is the word that stands for the request's key, and Others are any further keys.
	Place  int
	Others []Key
}

// OnKey returns the command that has that name and a key, and nothing more.
func OnKey(name string) *Command {
	return &Command{Command: commands.Lookup(name), Words: []Word{WordOf(name), {}}, Place: 1}
}

// Stores reports whether the command may create the request's key.
func (c *Command) Stores() bool { return c.Is(commands.Grows) && !c.Moves() }

// Moves reports whether the command takes from the request's key and gives to the other.
func (c *Command) Moves() bool {
	return slices.Contains([]string{"RENAME", "RENAMENX", "LMOVE", "RPOPLPUSH", "SMOVE"}, c.Name)
}

// A Key is one of a command's keys.
type Key struct {
	Place    int
	ID       uint32
	NameSize uint16
	Prefix   uint8
	Flags    Flags
}

// A Word is an argument. The Text of a long one is a digest, which tells it from others.
type Word struct {
	Text string
	memory.Element
}

// LongestText is the longest word that is kept as it is.
const LongestText = 64

// WordOf returns the Word of a short text.
func WordOf(text string) Word { return Word{text, memory.Text(text)} }

// Spelt returns a text of the word's own length.
func (w Word) Spelt() string { return w.Text + strings.Repeat("x", w.Length()-len(w.Text)) }

// Usage is what, besides keys, the application has so far made the server allocate.
type Usage struct {
	// Commands counts the names in use, and Keyless those of them that are no request, such as MULTI.
	Commands, Keyless int
	// Connections is the most that were in lasting use at once.
	Connections int
	ScriptBytes int64
}

// Findings describe a capture as a whole.
type Findings struct {
	Prefixes []Prefix
	// Collections says that it has more than strings.
	Collections bool
	// Reads counts all reads. Blind counts those that may have found a key from before the capture:
	// it had shown no write of the key, no fill followed, and nothing says that the server began empty.
	Reads, Blind int64
	// Keys counts all keys, and Unwritten those of which the capture shows no write at all.
	Keys, Unwritten int64
}

// A Prefix is the keys of one pattern.
type Prefix struct {
	Pattern string
	Keys    int64
}
