package verbatim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/workloads"
)

// Options are what a Plan takes from the user.
type Options struct {
	Prefix string
	// ValueSize, if not 0, is the size of each preloaded value.
	ValueSize int
	// Warm says that the server held keys when the capture began, even if it looks as if it held none.
	Warm bool
	// Functions says that the target has them, so that it takes a script with flags.
	Functions bool
}

// A Plan is what a first reading of a capture has found, and what a replay needs.
type Plan struct {
	// Commands are the kinds of Call. All transactions have one name, and so have the writes of the preload.
	Commands []workloads.Command
	// Calls counts those of the replay.
	Calls int64
	// DoubtfulReads counts those of keys that are not preloaded, though nothing shows that they were missing.
	DoubtfulReads int64

	prefix  string
	index   map[workloads.Command]int // into Commands
	scripts scripts
	preload []earlyKey
	leftOut map[string]int64
	waits   int64
	caveats []string
}

// Survey reads a capture once.
func Survey(ctx context.Context, stream *workloads.Stream, o Options) (*Plan, error) {
	p := &Plan{prefix: o.Prefix, index: map[workloads.Command]int{}, scripts: scripts{byName: map[string]*script{}}, leftOut: map[string]int64{}}
	keys := newHistory()
	assumed, err := readUnits(stream, func(u *unit) error {
		for _, c := range u.commands {
			p.scripts.meet(c)
			keys.meet(c)
			p.noteLeftOut(c)
			if u.end == "" && c.waits() {
				p.waits++
			}
		}
		if u.keepSendable() {
			p.Calls++
			p.kindOf(u)
		}
		return cmp.Or(keys.err, context.Cause(ctx))
	})
	if err != nil {
		return nil, err
	}
	p.kind(preloadKind)
	p.scripts.settle(o)
	var inferred []string
	p.preload, p.DoubtfulReads, inferred = keys.settle(o)
	p.caveats = slices.Concat(p.ownCaveats(), p.scripts.caveats(), inferred, assumed)
	return p, nil
}

func runsScript(c *command) bool { return c.is(commands.Script) }

// keepSendable drops the other commands, and reports whether anything is left to send.
func (u *unit) keepSendable() bool {
	u.commands = slices.DeleteFunc(u.commands, func(c *command) bool { return !c.sendable() })
	return len(u.commands) > 0 || u.end != ""
}

func (p *Plan) noteLeftOut(c *command) {
	const mostNames = 200
	for _, inner := range c.inner {
		p.noteLeftOut(inner)
	}
	switch name := c.Words[0]; {
	case c.sendable():
	case name == "SELECT", name == "SCRIPT": // which the replay does in its own way
	case p.leftOut[name] == 0 && len(p.leftOut) >= mostNames:
		p.leftOut["others"]++
	default:
		p.leftOut[name]++
	}
}

func (p *Plan) kindOf(u *unit) int {
	kind := workloads.Command{Name: "MULTI", Script: slices.ContainsFunc(u.commands, runsScript), Lookups: commands.Unseen(lookupsIn(u.commands))}
	if u.end == "" {
		c := u.commands[0]
		kind.Name, kind.Read = c.row.Name, c.is(commands.Reads|commands.Fetches) && !c.is(commands.Script|commands.Blocks)
		if !kind.Script && !c.waits() {
			kind.Lookups = c.row.Lookups(c.Words)
		}
	}
	return p.kind(kind)
}

func lookupsIn(all []*command) (count int) {
	for _, c := range all {
		if c.sendable() {
			count += c.row.Lookups(c.Words).Count + lookupsIn(c.inner)
		}
	}
	return count
}

func (p *Plan) kind(c workloads.Command) int {
	// The commonest tend to come first, and a few comparisons cost less than a hash.
	const likely = 4
	if index := slices.Index(p.Commands[:min(len(p.Commands), likely)], c); index >= 0 {
		return index
	}
	index, known := p.index[c]
	if !known {
		index = len(p.Commands)
		p.index[c], p.Commands = index, append(p.Commands, c)
	}
	return index
}

var preloadKind = workloads.Command{Name: "preload"}

// Caveats say where the replay is not the capture.
func (p *Plan) Caveats() []string { return p.caveats }

func (p *Plan) ownCaveats() (caveats []string) {
	if len(p.leftOut) > 0 {
		var counts []string
		for _, name := range slices.Sorted(maps.Keys(p.leftOut)) {
			counts = append(counts, fmt.Sprintf("%s (%d)", printable.Line(name), p.leftOut[name]))
		}
		caveats = append(caveats, "commands that act beyond the keys that they name were not replayed: "+strings.Join(counts, ", "))
	}
	if p.waits > 0 {
		caveats = append(caveats, fmt.Sprintf("%d blocking commands were each sent in a transaction, so that they did not wait", p.waits))
	}
	return caveats
}
