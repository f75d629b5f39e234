package play

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// Batches plays groups of cases that can run at the same time, and knows which ones were cut short.
type Batches struct {
	Player *Player

	running sync.Map // the index of each case that has begun and not ended
}

// CutShort returns the cases of the last batch that had begun and not ended, in their order.
func (b *Batches) CutShort(batch []*plan.Plan) []*plan.Plan {
	return slices.DeleteFunc(slices.Clone(batch), func(p *plan.Plan) bool {
		_, isRunning := b.running.Load(p.Index)
		return !isRunning
	})
}

// DeleteStrays does for those cases the cleaning up that they could not.
func (b *Batches) DeleteStrays(ctx context.Context, batch []*plan.Plan) error {
	for _, p := range b.CutShort(batch) {
		if p.Strays {
			if err := deleteStrays(b.Player.Begin(ctx, p, 0), p); err != nil {
				return err
			}
		}
	}
	return nil
}

// Run gives each case of the batch its verdict, unless an error ends the run.
func (b *Batches) Run(ctx context.Context, batch []*plan.Plan) error {
	pl := b.Player
	b.running.Clear()
	pl.Watch.Forget()
	if err := pl.Stage.RestartFor(ctx, batch[0].MemoryDemand()); verdict.EndsRun(err) {
		return err
	} else if err != nil {
		for _, p := range batch {
			pl.Ledger.Finish(p, results.Case{}, err)
		}
		return nil
	}
	if batch[0].Alone {
		if err := b.runCase(ctx, batch[0]); err != nil {
			return err
		}
		if err := b.auditBatch(ctx, batch); err != nil {
			return err
		}
		return pl.probeLimit(ctx, batch[0])
	}
	defer pl.Stage.Pool.CloseIdle()                       // their buffers would count against the limits that later cases set
	if pl.Stage.Target.Rules.Can(safety.UseWholeServer) { // the active cycle is slow to find one expired key among thousands of live ones
		if err := pl.Stage.Empty(ctx, false); err != nil {
			return err
		}
	}
	if pl.options.Audit { // at an audit's pace, no expired key would be left for a command to find
		if err := pl.Stage.Settings.SetHz(ctx, stage.StandardHz); err != nil {
			return err
		}
	}
	if err := pl.Stage.Settings.Set(ctx, batch[0].Settings...); verdict.Is(err, results.VerdictSkip) {
		for _, p := range batch {
			pl.Ledger.Finish(p, results.Case{}, err)
		}
		return pl.Stage.Settings.Reset(ctx)
	} else if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(stage.AtOnce)
	for _, p := range batch {
		if groupCtx.Err() != nil || pl.Ledger.Stopped() {
			break
		}
		group.Go(func() error { return b.runCase(groupCtx, p) })
	}
	if err := cmp.Or(group.Wait(), context.Cause(ctx)); err != nil {
		return err
	}
	if err := b.auditBatch(ctx, batch); err != nil {
		return err
	}
	return pl.Stage.Settings.Reset(ctx)
}

func (b *Batches) runCase(ctx context.Context, p *plan.Plan) (err error) {
	pl := b.Player
	defer panics.AsError(&err)
	b.running.Store(p.Index, true)
	result, err := pl.InRounds(p, func() (results.Case, error) { return pl.runUntilConclusive(ctx, p) })
	if verdict.EndsRun(err) {
		return fmt.Errorf("in case %s: %w", p.ID, err)
	}
	b.running.Delete(p.Index)
	pl.Ledger.Finish(p, result, err)
	return nil
}

// auditBatch audits what a batch has left. If that fails, the cases that passed
// run again one by one, each with an audit of its own, until one fails.
func (b *Batches) auditBatch(ctx context.Context, batch []*plan.Plan) error {
	pl := b.Player
	if !pl.options.Audit {
		return nil
	}
	if err := pl.Stage.Settings.SetHz(ctx, auditHz); err != nil {
		return err
	}
	found := audit(pl.Begin(ctx, batch[0], 0), pl.options.Hasty)
	if verdict.EndsRun(found) {
		return found
	}
	if !verdict.Is(found, results.VerdictFail) {
		return nil
	}
	for _, p := range batch {
		if pl.Ledger.Result(p).Verdict != results.VerdictPass {
			continue
		}
		audited := p.Case
		audited.Steps = append(slices.Clip(p.Steps), casefile.Step{Op: casefile.Audit})
		if err := b.runCase(ctx, plan.New(p.Index, audited)); err != nil || pl.Ledger.Result(p).Verdict == results.VerdictFail {
			return err
		}
	}
	if !pl.Ledger.HasFailure() {
		pl.Ledger.Warnf("the server's counts once differed from its data, and no case does that alone")
	}
	return nil
}
