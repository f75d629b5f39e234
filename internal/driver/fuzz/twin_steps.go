package fuzz

import (
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// cue is a step of a twinned sequence, with what the twin is sent in its place.
type cue struct {
	casefile.Step
	toTwin []casefile.Word
	// about are the commands whose replies the twin's reply holds: as a list, if they are wrapped in MULTI or a script.
	about   []command
	wrapped bool
	// keeps is how many cues earlier the same deadline was read, or 0.
	keeps int
}

// staging turns any selection of actions into valid steps, by following what they have done to the servers.
type staging struct {
	*repertoire
	servers            []casefile.Server
	primary, replica   string // both empty on the target itself
	attached, caughtUp bool
	cycleStopped       bool // on whichever server is the primary
	cues               []cue
}

func (r *repertoire) stage(s sequence) *staging {
	st := &staging{repertoire: r}
	if s.has(serverUpsets...) {
		st.primary, st.servers = "one", []casefile.Server{{Name: "one"}}
	}
	if s.has(aofUpsets...) {
		st.servers[0].Settings = []string{"appendonly", "yes"}
	}
	// With the preamble, a rewrite is only an RDB file. But a module need not write its values in any other way.
	if s.has(rewriteRestart) && !slices.ContainsFunc(s.commands(), isOfModule) {
		st.servers[0].Settings = append(st.servers[0].Settings, "aof-use-rdb-preamble", "no")
	}
	if s.has(replicaUpsets...) {
		st.replica, st.servers = "two", append(st.servers, casefile.Server{Name: "two"})
	}
	for _, a := range s.actions {
		st.add(a)
	}
	return st
}

func isOfModule(c command) bool {
	row := commands.Lookup(c.name)
	return row == nil || row.Is(commands.Module)
}

func (st *staging) add(a action) {
	if a.upset != replicaReads {
		defer func() { st.caughtUp = false }()
	}
	switch a.upset {
	case "":
		st.mirror(st.primary, a)
	case keyExpires, fieldExpires:
		st.expire(a)
	case deadlineWatch:
		st.watchDeadlines(a)
	case fullMemory:
		st.fillMemory(a)
	case settingChange:
		st.act(st.primary, casefile.Config, a.directive.Texts()...)
	case cycleStops:
		st.cycleStopped = true
	case replicaJoins:
		st.catchUp()
	case replicaReads:
		st.catchUp()
		st.mirror(st.replica, a)
	case replicaAgrees:
		st.catchUp()
		st.act(st.replica, casefile.Compare, st.primary)
	case failover:
		st.catchUp()
		st.act(st.replica, casefile.Command, "REPLICAOF", "NO", "ONE")
		st.primary, st.replica = st.replica, st.primary
		st.act(st.replica, casefile.Attach, st.primary)
	case aofRestart, rewriteRestart, rdbRestart:
		st.restart(a.upset)
	}
	if st.cycleStopped && slices.Contains([]upset{cycleStops, failover, aofRestart, rewriteRestart, rdbRestart}, a.upset) {
		st.act(st.primary, casefile.Command, "DEBUG", "SET-ACTIVE-EXPIRE", "0")
	}
}

// act adds a step that the twin is spared.
func (st *staging) act(server string, op casefile.Op, args ...string) {
	step := casefile.Step{Op: op, Server: st.named(server)}
	if args != nil {
		step.Args = literals(args...)
	}
	st.cues = append(st.cues, cue{Step: step})
}

// named leaves the first server's name out, as a person would.
func (st *staging) named(server string) string {
	if st.servers != nil && server == st.servers[0].Name {
		return ""
	}
	return server
}

// mirror adds an action that the twin is sent too.
func (st *staging) mirror(server string, a action) {
	steps := a.steps(func(c command) string { return c.name })
	for i, step := range steps {
		step.Server = st.named(server)
		added := cue{Step: step, toTwin: step.Args}
		switch wrapped := a.multi || a.script != nil; {
		case !wrapped:
			added.about = a.commands[i : i+1]
		case i == len(steps)-1:
			added.about, added.wrapped = a.commands, true
		}
		st.cues = append(st.cues, added)
	}
}

func (st *staging) expire(a action) {
	const pastTheDeadline = 2 * time.Millisecond
	st.mirror(st.primary, a.calmed()[0])
	last := &st.cues[len(st.cues)-1]
	last.Args, last.Want = a.commands[0].args(a.commands[0].name), anyReply
	st.cues = append(st.cues, cue{Step: casefile.Step{Op: casefile.Wait, Duration: pastTheDeadline}})
}

func (st *staging) watchDeadlines(a action) {
	first := len(st.cues)
	for _, plain := range a.calmed() {
		st.mirror(st.primary, plain)
	}
	after := len(st.cues) - len(a.looks)
	for i := range a.looks {
		st.cues[after+i].keeps = after - first
	}
}

// fillMemory gives the keys the values with which the call is known to store more.
func (st *staging) fillMemory(a action) {
	st.mirror(st.primary, a.calmed()[0])
	st.act(st.primary, casefile.Config, "maxmemory-policy", "noeviction", "maxmemory", "1")
	for _, step := range a.steps(func(c command) string { return c.name }) {
		step.Server, step.Want = st.named(st.primary), []casefile.Alternative{{Pattern: anyError}}
		st.cues = append(st.cues, cue{Step: step})
	}
	st.act(st.primary, casefile.Config, "maxmemory", "0")
}

func (st *staging) catchUp() {
	switch {
	case !st.attached:
		st.act(st.replica, casefile.Attach, st.primary)
	case !st.caughtUp:
		st.act(st.replica, casefile.CatchUp, st.primary)
	}
	st.attached, st.caughtUp = true, true
}

func (st *staging) restart(from upset) {
	if st.attached { // or it would look for its primary only once a second
		st.act(st.replica, casefile.Command, "REPLICAOF", "NO", "ONE")
		st.attached = false
	}
	switch from {
	case rewriteRestart:
		st.act(st.primary, casefile.Rewrite)
	case rdbRestart:
		st.act(st.primary, casefile.Command, "SAVE")
	}
	st.act(st.primary, casefile.Stop)
	st.act(st.primary, casefile.Start)
}
