// Package stage makes one server ready for cases: it knows its ways, keeps its connections, and changes its settings.
package stage

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// AtOnce is how many cases run on a server at one time. Most of a case's time is spent waiting.
const AtOnce = 8

// Stage is a server with what a run has learnt of it.
type Stage struct {
	Target   *target.Target
	Facts    Facts
	Supply   supply.Supply
	Settings *Settings
	Pool     *Pool
	// TooTight is the reason, once a case has been skipped for want of room under a fixed limit.
	TooTight string

	probing       sync.Mutex                // held while that room is probed
	refusedStarts map[process.Startup]error // each with its skip
	filled        bool                      // the server may have been at its limit since it was last seen to have room
	staysFull     bool                      // a wait for that has run out
	filling       filling
}

// New returns a stage on which both the limit and the policy are settings.
func New(t *target.Target, facts Facts) *Stage {
	st := &Stage{Target: t, Facts: facts, Pool: &Pool{target: t, idle: make(chan *wire.Conn, AtOnce)}, refusedStarts: map[process.Startup]error{}}
	st.Settings = &Settings{target: t, supply: &st.Supply, baseline: map[string]string{}, changed: map[string]bool{}}
	return st
}

// Again returns a fresh stage for the same server, or one like it, under the standard settings.
func (st *Stage) Again(ctx context.Context, t *target.Target) (*Stage, error) {
	other := New(t, st.Facts)
	other.Supply, other.Pool.node = st.Supply, st.Pool.node
	return other, other.Settings.Standardize(ctx)
}

// RestartFor starts the server again if a case demands that. It returns a skip if the server will not start so.
func (st *Stage) RestartFor(ctx context.Context, demand supply.Demand) error {
	wanted, before := st.Supply.StartupFor(demand), st.Target.Program.Startup()
	if skip := st.refusedStarts[wanted]; wanted == before || skip != nil {
		return skip
	}
	st.Pool.CloseIdle()
	st.filled = false
	err := st.Target.Program.RestartWith(ctx, wanted)
	if err != nil && ctx.Err() == nil {
		st.refusedStarts[wanted] = verdict.Skipf("the server does not start with %s: %v", describeStartup(wanted), err)
		err = st.Target.Program.RestartWith(ctx, before)
	}
	if err != nil {
		return fmt.Errorf("starting the server again: %w", err)
	}
	return cmp.Or(st.Settings.Standardize(ctx), st.refusedStarts[wanted])
}

// RestartAsAtFirst leaves the server without a limit for whatever runs on it next.
func (st *Stage) RestartAsAtFirst(ctx context.Context) error {
	if st.Target.Program.Startup() == (process.Startup{}) {
		return nil
	}
	return st.Target.Program.RestartWith(ctx, process.Startup{})
}

func describeStartup(startup process.Startup) string {
	return fmt.Sprintf("maxmemory %s and the policy %s", printable.Memory(startup.Maxmemory), cmp.Or(startup.Policy, supply.NoEviction))
}
