package verbatim

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/workloads"
)

// A unit is what a client sent as one: a command, or a transaction.
type unit struct {
	time     time.Duration
	client   string
	commands []*command
	// end is the EXEC or DISCARD of a transaction. One that lost its WATCH, or was discarded, has no commands.
	end string
}

// ErrNoCapture is for a trace of another format.
var ErrNoCapture = errors.New("--verbatim needs a capture by MONITOR, since no other trace has whole commands")

// readUnits reads a capture to its end, or until visit fails. It returns what the reader had to assume.
func readUnits(stream *workloads.Stream, visit func(*unit) error) (assumed []string, err error) {
	if stream.Summary().Format != "monitor" {
		return nil, ErrNoCapture
	}
	g := grouper{visit: visit, open: map[string]*transaction{}}
	if err := stream.EachLine(g.takeLine); err != nil {
		return nil, cmp.Or(g.err, err)
	}
	g.abandonAll()
	assumed = stream.Summary().Assumed
	if g.mixed {
		assumed = append(assumed, "the clients of a Unix socket share one name in a capture, so a transaction may have taken in another client's command")
	}
	return assumed, g.flush()
}

// A grouper puts a capture's lines together into units.
//
// MONITOR shows MULTI when it comes, and a transaction's commands only as EXEC runs them. So a command
// that follows MULTI is held until an EXEC claims it. If none does, another client of that name sent it.
type grouper struct {
	visit func(*unit) error
	err   error // of visit

	// ready waits for the next line, since a script's commands follow it.
	ready  []*unit
	caller *command
	open   map[string]*transaction
	// client sent the last line.
	client string
	// mixed says that clients of one name were seen at work during a transaction.
	mixed bool
}

type transaction struct {
	held []*command
	// begun counts the clients of this name that have sent MULTI and not yet ended it.
	begun int
}

const (
	// maxOpen bounds the transactions that have begun and not ended, as those of clients that went away.
	maxOpen = 10_000
	// longestTransaction bounds how long commands are held for a client that went away.
	longestTransaction = 5 * time.Second
)

func sharesName(client string) bool { return strings.HasPrefix(client, "unix:") }

func (g *grouper) takeLine(line *workloads.Line) error {
	c := &command{Line: *line, row: commands.Find(line.Words)}
	switch {
	case !c.InScript && string(line.Client) == g.client:
		g.take(c, g.client)
		return g.err
	case !c.InScript:
		g.take(c, string(line.Client))
		return g.err
	case g.caller == nil || g.caller.hidden && beginsNextCall(g.caller.inner, c):
		g.take(hiddenCall(c), g.client)
	}
	g.caller.inner = append(g.caller.inner, c)
	return g.err
}

// hiddenCall stands for the FCALL that Redis 7.0.0 to 7.0.5 leave out before a function's first command.
func hiddenCall(first *command) *command {
	line := workloads.Line{Time: first.Time, Stamp: first.Stamp, DB: first.DB, Words: []string{"FCALL", "(hidden)", "0"}}
	return &command{Line: line, row: commands.Find(line.Words), hidden: true}
}

// beginsNextCall guesses where one hidden call ends: at a pause, or where its first command comes again.
func beginsNextCall(inner []*command, next *command) bool {
	const pause, mostCommands = time.Millisecond, 1000
	return next.Words[0] == inner[0].Words[0] || next.Time-inner[len(inner)-1].Time > pause || len(inner) == mostCommands
}

func (g *grouper) take(c *command, client string) {
	if g.caller = nil; c.is(commands.Script) {
		g.caller = c
	}
	if g.flush() != nil {
		return
	}
	if client != g.client && sharesName(g.client) {
		g.release(g.client)
	}
	g.client = client
	t := g.open[client]
	switch name := c.Words[0]; {
	case name == "MULTI":
		g.begin(client)
	case name == "EXEC" || name == "DISCARD":
		if t != nil {
			g.end(t, c, client)
		}
	case t == nil:
		g.alone(c, client)
	case len(t.held) > 0 && c.Time-t.held[0].Time > longestTransaction:
		g.release(client)
		delete(g.open, client)
		g.alone(c, client)
	case name == "WATCH": // which is never queued
		g.release(client)
		g.alone(c, client)
	default:
		t.held = append(t.held, c)
	}
}

func (g *grouper) begin(client string) {
	if len(g.open) == maxOpen {
		g.abandonAll()
	}
	g.release(client)
	if t := g.open[client]; t != nil && sharesName(client) {
		t.begun++
		g.mixed = true
	} else {
		g.open[client] = &transaction{begun: 1}
	}
}

func (g *grouper) end(t *transaction, c *command, client string) {
	if c.Words[0] == "DISCARD" {
		if !sharesName(client) { // a server that shows commands as they are queued never ran these
			t.held = slices.DeleteFunc(t.held, func(c *command) bool { return !c.hidden })
		}
		g.release(client)
	}
	g.ready = append(g.ready, &unit{time: c.Time, client: client, commands: t.held, end: c.Words[0]})
	if t.held, t.begun = nil, t.begun-1; t.begun == 0 {
		delete(g.open, client)
	}
}

func (g *grouper) alone(c *command, client string) {
	c.itself[0] = c
	c.alone = unit{time: c.Time, client: client, commands: c.itself[:]}
	g.ready = append(g.ready, &c.alone)
}

// release takes the commands that are held for a client as no part of a transaction.
func (g *grouper) release(client string) {
	if t := g.open[client]; t != nil {
		for _, c := range t.held {
			g.alone(c, client)
			g.mixed = g.mixed || sharesName(client)
		}
		t.held = nil
	}
}

func (g *grouper) abandonAll() {
	for _, client := range slices.Sorted(maps.Keys(g.open)) {
		g.release(client)
	}
	clear(g.open)
}

func (g *grouper) flush() error {
	for i := 0; i < len(g.ready) && g.err == nil; i++ {
		g.err = g.visit(g.ready[i])
	}
	clear(g.ready)
	g.ready = g.ready[:0]
	return g.err
}
