// Package verbatim turns a MONITOR capture into its own commands, with every key under a prefix.
package verbatim

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/captured"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/tap"
	"github.com/evictbench/evictbench/workloads"
)

// A unit is what a client sent as one: a command, or a transaction.
type unit struct {
	time        time.Duration
	client      string
	commands    []*command
	transaction bool
}

type command struct {
	captured.Line
	row *commands.Command // nil if the table lacks it
	// inner are the commands of the script that it ran.
	inner []*command
}

func (c *command) is(flags commands.Flags) bool { return c.row != nil && c.row.Is(flags) }

func (c *command) keys() []int { return commands.AppendKeys(nil, c.row.Keys, c.Words) }

// confined reports whether a command stays within the keys that it names, so that it can be sent to any server.
func (c *command) confined() bool {
	switch {
	case !c.is(commands.Confined) || c.is(commands.CrossesDB) && slices.ContainsFunc(c.Words, isDBOption) || c.row.Name == "MOVE":
		return false
	case c.is(commands.Channels):
		return !c.is(commands.NoScript) // which leaves PUBLISH
	}
	return c.is(commands.Reads|commands.Writes) || slices.Contains([]string{"PING", "ECHO", "TIME", "WATCH", "UNWATCH"}, c.row.Name)
}

func isDBOption(word string) bool { return word == "DB" || word == "db" }

// prefixIn puts each database's keys apart, since a replay uses only one.
func prefixIn(prefix string, db uint16) string {
	if db == 0 {
		return prefix
	}
	return prefix + "db" + strconv.Itoa(int(db)) + ":"
}

// ErrNoCapture is for a trace of another format.
var ErrNoCapture = errors.New("--verbatim needs a capture by MONITOR, since no other trace has whole commands")

// maxOpen bounds the transactions that have begun and not ended, as those of clients that went away.
const maxOpen = 10_000

// readUnits reads a capture to its end, or until visit fails. It returns what the reader had to assume.
func readUnits(stream *workloads.Stream, visit func(*unit) error) (assumed []string, err error) {
	if stream.Summary().Format != "monitor" {
		return nil, ErrNoCapture
	}
	var last *unit // which is held back, since a script's commands follow it
	var caller *command
	var stopped error
	open := map[string]*unit{}
	flush := func() error {
		if last != nil && len(last.commands) > 0 {
			stopped = visit(last)
		}
		last = nil
		return stopped
	}
	tap.Of(stream).Lines = func(line *captured.Line) error {
		c, client := &command{Line: *line, row: commands.Find(line.Words)}, string(line.Client)
		if line.InScript {
			if caller != nil {
				caller.inner = append(caller.inner, c)
			}
			return nil
		}
		if caller = nil; c.is(commands.Script) {
			caller = c
		}
		if err := flush(); err != nil {
			return err
		}
		switch transaction, name := open[client], line.Words[0]; {
		case name == "MULTI":
			if len(open) == maxOpen {
				clear(open)
			}
			open[client] = &unit{time: line.Time, client: client, transaction: true}
		case name == "EXEC" || name == "DISCARD":
			if delete(open, client); name == "EXEC" {
				last = transaction
			}
		case transaction != nil:
			transaction.commands = append(transaction.commands, c)
		default:
			last = &unit{time: line.Time, client: client, commands: []*command{c}}
		}
		return nil
	}
	if _, err := stream.Read(make([]workloads.Request, 1)); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(stopped, err)
	}
	return stream.Summary().Assumed, flush()
}
