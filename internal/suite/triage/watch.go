package triage

import (
	"context"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// runWatched runs a batch, and gives a spawned server some time to go down after it.
func runWatched(ctx context.Context, batches *play.Batches, batch []*plan.Plan, linger time.Duration) (*Crash, error) {
	t := batches.Player.Stage.Target
	err := batches.Run(ctx, batch)
	diedAlone := false
	if err == nil && t.Rules.Can(safety.Restart) {
		if err = interrupt.Sleep(ctx, linger); err == nil {
			diedAlone = t.Program.Process().Exited()
			err = t.Keys.Clear(ctx) // to free what a case has damaged may be what kills the server
		}
	}
	if !wire.IsLost(err) || ctx.Err() != nil || !t.Rules.Can(safety.UseWholeServer) {
		return nil, err
	}
	seen := witness(&batches.Player.Watch, err, batch, diedAlone)
	seen.Mismatch.Expected, seen.noticed = "a reply", time.Now()
	seen.Describe(ctx, t, err)
	return &seen, nil
}

// witness returns the case that was under way when a connection was lost, with its commands.
func witness(watch *session.Watch, lost error, batch []*plan.Plan, diedAlone bool) Crash {
	if trail := watch.Witness(lost); trail != nil {
		p := batch[slices.IndexFunc(batch, func(p *plan.Plan) bool { return p.Index == trail.Case })]
		step := lost.Error()
		if !p.Measures() && len(trail.Lines) > 0 {
			step = trail.LastStep()
		}
		return Crash{Plan: p, Mismatch: results.Mismatch{Step: verdict.Clip(step), Commands: trail.Lines}}
	}
	if len(batch) > 1 {
		return Crash{}
	}
	seen := Crash{Plan: batch[0], Mismatch: results.Mismatch{Step: "FLUSHALL, after the case had ended"}}
	if diedAlone {
		seen.Mismatch.Step = "waiting, after the case had ended"
	}
	if trail := watch.Latest(); trail != nil && trail.Case == batch[0].Index {
		trail.Remark("wait until the short TTLs above have run out, and a moment more")
		if !diedAlone {
			trail.Record(0, "FLUSHALL")
		}
		seen.Mismatch.Commands = trail.Lines
	}
	return seen
}
