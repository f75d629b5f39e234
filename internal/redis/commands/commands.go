// Package commands is the one table of Redis's commands: what each takes, where
// its keys stand and what it may do. The rows are in table.txt.
package commands

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/release"
)

// A Command is a row of the table. It must not be changed.
type Command struct {
	Name   string // in upper case; "OBJECT|FREQ" is a subcommand
	Number int    // its place in the table, from 0
	Arity  int    // words with the name; a minimum if negative
	Group  string // as in the documentation: string, hash, sorted-set, generic, server...
	Keys   Layout
	Since  release.Since // empty for a Module's command
	Flags  Flags
	// Value is how many words after each key its whole value stands, or 0.
	Value int
	// Op is read, write, add, update, delete, expire or persist, or empty if none of those describes it.
	Op string
	// Beyond are the options with which it reaches keys outside its Layout, or another database.
	Beyond []string

	ttl  ttlForm
	miss Showing
}

// Flags say what a command may do.
type Flags uint32

// The first five are the server's own readonly, write, denyoom, blocking and noscript.
const (
	Reads      Flags = 1 << iota // reads keys, and changes none
	Writes                       // may change keys
	Grows                        // refused when memory is full
	Blocks                       // may wait for another client
	NoScript                     // refused in a script
	Confined                     // touches nothing but the names in its Layout and its own connection
	Channels                     // those names are channels, not keys
	CrossesDB                    // may write such a name in another database
	Script                       // runs a script
	Module                       // a server has it only with a module
	Peeks                        // counts as a hit or a miss, and leaves the idle time and frequency alone
	Pops                         // takes the next job from a queue
	Fetches                      // Writes, but is sent for the value that it finds
	Deletes                      // removes its keys
	Counts                       // needs the value to be a number
	Member                       // asks for the member or field that follows its key
	Passive                      // reads no value and changes none, nor how its connection replies
	Gives                        // takes from its first key, and stores its second
	Subscribes                   // has a reply for each channel, and then messages
	Stateful                     // may leave its connection unlike a new one
	Timeless                     // no deadline can change its reply
	EveryKey                     // shows, moves or deletes keys that it does not name
	Trims                        // cuts a collection to a bound, and is not meant to empty it
)

var flagNames = map[string]Flags{
	"reads": Reads, "writes": Writes, "grows": Grows, "blocks": Blocks, "noscript": NoScript,
	"confined": Confined, "channels": Channels, "crosses-db": CrossesDB, "script": Script, "module": Module, "peeks": Peeks, "pops": Pops,
	"gives": Gives, "fetches": Fetches, "deletes": Deletes, "counts": Counts, "member": Member, "passive": Passive,
	"subscribes": Subscribes, "stateful": Stateful, "timeless": Timeless, "every-key": EveryKey, "trims": Trims,
}

// Is reports whether the command has any of the flags. One that the table lacks has none.
func (c *Command) Is(flags Flags) bool { return c != nil && c.Flags&flags != 0 }

// OnCollection reports whether the command is for a value that is no string.
func (c *Command) OnCollection() bool {
	switch c.Group {
	case "generic", "string", "bitmap", "hyperloglog":
		return false
	}
	return true
}

// Takes reports whether the arity allows that many words, the name included.
func (c *Command) Takes(words int) bool {
	return words == c.Arity || c.Arity < 0 && words >= -c.Arity
}

// All returns the commands and subcommands, in the order of the table.
func All() []*Command { return slices.Clone(rows) }

// Lookup returns the command of that name, in any case, or nil. Nothing is
// known of a command that the table lacks, so it may do anything.
func Lookup(name string) *Command { return byName[strings.ToUpper(name)] }

// Find returns the row for a request: its subcommand's, or else its command's, or nil.
func Find(words []string) *Command {
	if len(words) == 0 || strings.Contains(words[0], "|") {
		return nil
	}
	row := Lookup(words[0])
	if len(words) > 1 && (row == nil || hasSubcommands[row.Number]) {
		if subcommand := Lookup(words[0] + "|" + words[1]); subcommand != nil {
			return subcommand
		}
	}
	return row
}

// hasSubcommands is by Command.Number. It spares most requests the capitals of their second word.
var hasSubcommands = func() []bool {
	has := make([]bool, len(rows))
	for _, row := range rows {
		if parent, _, isSubcommand := strings.Cut(row.Name, "|"); isSubcommand && byName[parent] != nil {
			has[byName[parent].Number] = true
		}
	}
	return has
}()

//go:embed table.txt
var table string

var rows, byName = readTable()

func readTable() (rows []*Command, byName map[string]*Command) {
	byName = map[string]*Command{}
	var group string
	for line := range strings.Lines(table) {
		switch cells := strings.Fields(line); {
		case len(cells) == 0 || cells[0] == "#":
		case len(cells) == 1:
			group = strings.Trim(cells[0], "[]")
		default:
			c := readRow(group, cells)
			c.Number = len(rows)
			rows, byName[c.Name] = append(rows, c), c
		}
	}
	return rows, byName
}

// readRow leaves what it cannot read at zero, which the test then finds.
func readRow(group string, cells []string) *Command {
	c := &Command{Name: cells[0], Group: group, Keys: layouts[cells[2]]}
	c.Arity, _ = strconv.Atoi(cells[1])
	for name := range strings.SplitSeq(cells[3], ",") {
		if version, err := release.Parse(name); err == nil {
			c.Since = append(c.Since, version)
		}
	}
	for _, cell := range cells[4:] {
		switch name, value, _ := strings.Cut(cell, "="); name {
		case "value":
			c.Value, _ = strconv.Atoi(value)
		case "op":
			c.Op = value
		case "ttl":
			c.ttl = ttlForms[value]
		case "miss":
			c.miss = missForms[value]
		case "beyond":
			c.Beyond = strings.Split(value, ",")
		default:
			c.Flags |= flagNames[name]
		}
	}
	return c
}
