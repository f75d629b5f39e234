package own

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/logs"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/triage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// group is the servers of one attempt at a case. The session talks to one at a time.
type group struct {
	s        *session.Session
	plan     *plan.Plan
	starter  *starter
	all      []*server
	current  *server
	snapshot copies.Snapshot
	unheld   error // the verdict, if a pause that lasted to the end did not hold
}

type server struct {
	casefile.Server
	target  *target.Target
	clients *session.Clients
	taps    []*logs.Tap

	freeze  *process.Freeze // while it is paused
	stopped bool
	busPort string   // a node's, unless it follows from its port
	primary []string // the host and port that it followed when it was stopped
}

func (on *server) address() (host, port string) {
	host, port, _ = net.SplitHostPort(on.target.Addr())
	return host, port
}

// attemptOnServers starts the case's servers, plays its steps, and stops them.
func attemptOnServers(s *session.Session, p *plan.Plan, starter *starter) error {
	if err := starter.lacks(p); err != nil {
		return err
	}
	g := &group{s: s, plan: p, starter: starter}
	defer g.close()
	for _, declared := range p.Servers {
		if err := g.start(declared); err != nil {
			return err
		}
	}
	if p.HasCluster() {
		if err := g.formCluster(); err != nil {
			return err
		}
	}
	g.turnTo(g.all[0])
	err := g.judgeSurvival(play.On(g, s, p))
	if mismatch, failed := verdict.MismatchOf(err); failed {
		mismatch.Step = fmt.Sprintf("on %s: %s", g.current.Name, mismatch.Step)
	}
	return play.Conclude(s, p, err)
}

func (g *group) start(declared casefile.Server) error {
	s, on := g.s, &server{Server: declared}
	t, shown, err := g.starter.start(s.Context(), on)
	if err != nil {
		s.Trail.Stalled = s.Trail.Stalled || wire.IsTimeout(err)
		return verdict.Skipf("a server cannot be started with %s: %v", cmp.Or(resp.JoinWords(shown), "the same command"), err)
	}
	on.target, on.clients = t, s.NewClients(stage.New(t, s.Stage().Facts))
	g.all = append(g.all, on)

	host, port := on.address()
	s.Saved["host"], s.Saved[declared.Name+"Port"] = host, port
	options := slices.Concat([]string{"--port", port, "--dir", declared.Name}, shown)
	s.Trail.Remark("start the server %q on an empty folder: %s", declared.Name, resp.JoinWords(options))
	return nil
}

func (g *group) named(name string) *server { return g.all[g.plan.ServerIndex(name)] }

// TurnTo makes a server the one that the session's commands and settings go to.
func (g *group) TurnTo(name string) { g.turnTo(g.named(name)) }

func (g *group) turnTo(on *server) {
	g.current, g.s.Clients, g.s.Trail.Server = on, on.clients, on.Name
	if on == g.all[0] {
		g.s.Trail.Server = ""
	}
}

func (g *group) close() {
	for _, on := range g.all {
		on.clients.Release(false)
		_ = g.resume(on) // the case has its verdict
		on.closeTaps()
		_ = on.target.Close() // a spawned server has nothing to put back
	}
}

// judgeSurvival takes the error with which the steps ended. A server that has
// crashed or hangs is the cause of whatever the others did, so that comes first.
func (g *group) judgeSurvival(ended error) error {
	if g.s.Context().Err() != nil {
		return ended
	}
	last := g.current
	for _, on := range g.all {
		if on.stopped {
			continue
		}
		lost := ended
		if on != last || !wire.IsLost(ended) {
			lost = g.ping(on)
		}
		if !wire.IsLost(lost) {
			continue
		}
		g.turnTo(on)
		mismatch := results.Mismatch{Step: "PING, after the last step", Expected: "a reply"}
		if on == last && ended != nil {
			mismatch.Step = verdict.Clip(strings.TrimPrefix(g.s.Trail.LastStep(), "on "+on.Name+": "))
		}
		seen := triage.Crash{Mismatch: mismatch}
		seen.Describe(g.s.Context(), on.target, lost)
		return seen.Failure()
	}
	if refusal, ok := errors.AsType[resp.ServerError](ended); ok && judge.IsUnknown(string(refusal)) {
		return verdict.Skipf("the server lacks a command with which its data is read: %v", ended)
	}
	if verdict.EndsRun(ended) { // the target has no part in it
		return verdict.Inconclusivef("%v", ended)
	}
	return cmp.Or(g.unheld, ended)
}

func (g *group) ping(on *server) error {
	defer g.s.Trail.NoteSlowness(time.Now())
	g.unheld = cmp.Or(g.unheld, g.resume(on))
	return triage.Ping(g.s.Context(), on.target)
}
