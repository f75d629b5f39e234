package triage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// This file is for a server that dies by itself, some time after any write. Whichever case is under way then is not to blame.

const (
	// A new server is watched for up to shortWatch at a run's first crash, and up to longWatch at the first that no case repeats.
	shortWatch = 2 * time.Second
	longWatch  = 30 * time.Second

	// staysUpCase is the built-in case that fails for such a crash.
	staysUpCase = "active/server-stays-up"
	outlived    = "the server crashes by itself before the case can end"
)

// timer is such a crash.
type timer struct {
	Crash
	// fuse is how long the server lived after the write.
	fuse time.Duration
}

// DiesByItself reports whether the server has been seen to.
func (r *Runner) DiesByItself() bool { return r.timer != nil }

// findTimer believes in one if two new servers die alone. It watches each a little longer than the last one lived, and leaves it to be revived.
func (r *Runner) findTimer(ctx context.Context, lived, longest time.Duration) (err error) {
	t := r.player.Stage.Target
	if r.watched >= longest || !t.Rules.Can(safety.Restart) {
		return nil
	}
	r.watched = longest
	watch := min(lived+lived/4+time.Second/2, longest)
	writes := [][]string{{"SET", t.Prefix() + "a", "v"}, {"SET", t.Prefix() + "b", "v", "EX", "1000"}}
	if seen, err := r.leaveAlone(ctx, writes, watch); seen == nil {
		return err
	}
	if r.timer, err = r.leaveAlone(ctx, writes[:1], watch); r.timer == nil && err == nil {
		r.timer, err = r.leaveAlone(ctx, writes, watch)
	}
	return err
}

// leaveAlone sends writes to a new server, and returns the crash that comes after they have been answered, if any.
func (r *Runner) leaveAlone(ctx context.Context, writes [][]string, watch time.Duration) (*timer, error) {
	st := r.player.Stage
	st.Pool.CloseIdle()
	if err := st.Target.Program.RestartEmpty(ctx); err != nil {
		return nil, fmt.Errorf("starting the server again: %w", err)
	}
	began := time.Now()
	for _, args := range writes {
		if _, err := st.Pool.Ask(ctx, args...); err != nil { // that is for a case to show
			return nil, context.Cause(ctx)
		}
	}
	const pause = 10 * time.Millisecond
	process := st.Target.Program.Process()
	for waited := time.Duration(0); !process.Exited(); waited += pause {
		if err := interrupt.Sleep(ctx, pause); err != nil || waited >= watch {
			return nil, err
		}
	}
	return &timer{fuse: time.Since(began), Crash: Crash{Mismatch: results.Mismatch{
		Step: "waiting, after a write", Expected: "a server that stays up", Got: aCrash + ", with no command under way",
		Commands: append(lists.Map(writes, judge.ShowCommand), "# wait, and send nothing"), Output: process.LastWords(),
	}}}, nil
}

// outrunTimer gives each case that was cut short a new server. Only a crash that comes well before the timer's is the case's own.
func (s search) outrunTimer(ctx context.Context) error {
	pl := s.batches.Player
	cutShort := s.batches.CutShort(s.batch)
	if len(cutShort) == 0 { // so that the batch gets shorter, however soon the server dies
		cutShort = slices.DeleteFunc(slices.Clone(s.batch), pl.Ledger.IsFinished)
		cutShort = cutShort[:min(1, len(cutShort))]
	}
	for _, p := range cutShort {
		if err := s.revive(ctx); err != nil {
			return err
		}
		began := time.Now()
		again, err := runWatched(ctx, &play.Batches{Player: pl}, []*plan.Plan{p}, 0)
		switch {
		case err != nil:
			return err
		case again == nil:
		case again.Hung || again.noticed.Sub(began) > s.runner.timer.fuse/2:
			pl.Ledger.Excuse(p, outlived)
		default:
			pl.Ledger.Finish(p, results.Case{}, again.Failure())
		}
	}
	return nil
}

// Conclude follows the cases. It looks for a timer if a server of a case's own has crashed. If there is one, a single case fails
// for it: its own, or with mayStandIn the first. Chance does not judge those that need a second server.
func (r *Runner) Conclude(ctx context.Context, plans []*plan.Plan, mayStandIn bool) error {
	pl := r.player
	crashedApart := func(p *plan.Plan) bool {
		m := pl.Ledger.Result(p).Mismatch
		return p.NeedsSpawn() && m != nil && m.Got == aCrash
	}
	watchedBefore := r.watched
	if slices.ContainsFunc(plans, crashedApart) {
		if err := r.findTimer(ctx, shortWatch, shortWatch); err != nil {
			return err
		}
	}
	if r.timer != nil {
		for _, p := range plans {
			if _, isCopy := plan.CopyOf(p.ID); p.NeedsSpawn() || isCopy && p.Trusted {
				pl.Ledger.Excuse(p, outlived)
			}
		}
		if own := slices.IndexFunc(plans, func(p *plan.Plan) bool { return p.ID == staysUpCase }); own >= 0 || mayStandIn {
			blamed := *plans[max(own, 0)]
			blamed.Rule = "A server stays up after a write."
			pl.Ledger.Finish(&blamed, results.Case{}, r.timer.Failure())
		}
	} else if r.watched == watchedBefore {
		return nil
	}
	return search{runner: r, batches: &play.Batches{Player: pl}}.revive(ctx)
}

// DespiteTimer is for work that belongs to no case. It is done again on a new server if a spawned one dies meanwhile.
func DespiteTimer(ctx context.Context, st *stage.Stage, work func() error) error {
	const tries = 4
	err := work()
	for try := 1; try < tries && wire.IsLost(err) && !wire.IsTimeout(err) && st.Target.Rules.Can(safety.Restart); try++ {
		st.Pool.CloseIdle()
		if st.Target.Program.RestartEmpty(ctx) != nil {
			break
		}
		err = work()
	}
	return err
}
