// Package verbatim turns a MONITOR capture into its own commands, with every key under a prefix.
package verbatim

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/workloads"
)

type command struct {
	workloads.Line
	row *commands.Command // nil if the table lacks it
	// inner are the commands of the script that it ran.
	inner []*command
	// hidden marks a function's call, of which the capture shows only the inner commands.
	hidden bool

	// Most commands have one key and are a unit by themselves, which then need no memory of their own.
	places   []int
	onePlace [1]int
	alone    unit
	itself   [1]*command
}

func (c *command) is(flags commands.Flags) bool { return c.row != nil && c.row.Is(flags) }

func (c *command) keys() []int {
	if c.places == nil {
		c.places = commands.AppendKeys(c.onePlace[:0], c.row.Keys, c.Words)
	}
	return c.places
}

// onKeys are the commands that a replay has a use for. The others concern the server or the connection.
const onKeys = commands.Reads | commands.Writes | commands.Passive

// confined reports whether a command stays within the keys that it names, so that it can be sent to any server.
func (c *command) confined() bool { return c.is(onKeys) && c.row.KeepsToItsKeys(c.Words) }

func (c *command) sendable() bool { return c.confined() || c.is(commands.Script) }

// waits reports whether it would block outside a transaction, which XREAD without BLOCK does not.
func (c *command) waits() bool {
	isBlock := func(word string) bool { return strings.EqualFold(word, "BLOCK") }
	return c.is(commands.Blocks) && (!c.row.Keys.Streams || slices.ContainsFunc(c.Words, isBlock))
}

var keySeed = maphash.MakeSeed()

// keyID stands for the key at a place, in the command's database.
func (c *command) keyID(place int) uint64 {
	return maphash.String(keySeed, c.Words[place]) + uint64(c.DB)
}

// renamed returns the words to send at the given time.
func (c *command) renamed(prefix string, sent time.Time) []string {
	words := slices.Clone(c.Words)
	for _, place := range c.keys() {
		words[place] = prefixIn(prefix, c.DB) + words[place]
	}
	if d, ok := c.row.Deadline(c.Words); ok && d.Unix {
		words[d.Word] = strconv.FormatInt(moved(d, c.Stamp, sent), 10)
	}
	return words
}

// prefixIn puts each database's keys apart, since a replay uses only one.
func prefixIn(prefix string, db uint16) string {
	if db == 0 {
		return prefix
	}
	return prefix + "db" + strconv.Itoa(int(db)) + ":"
}

// moved returns a Unix time that is as far from sent as the deadline was from captured.
// Rounding keeps one that was still to come in the future, and one that had passed in the past.
func moved(d commands.Deadline, captured, sent time.Time) int64 {
	unit, left := d.Unit.Milliseconds(), d.Left(captured)
	millis := sent.Add(left).UnixMilli()
	if left > 0 {
		millis += unit - 1
	}
	return max(millis/unit, 1)
}
