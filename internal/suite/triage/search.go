package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/shrink"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// ErrGone ends a run on a server that bench cannot start again.
var ErrGone = errors.New("the server no longer answers")

// errStillHangs is ErrGone for a server that has not died either.
var errStillHangs = fmt.Errorf("%w, though it takes connections", ErrGone)

const (
	// mostStalls bounds the hangs in one batch that no case repeats.
	mostStalls = 3
	// timeoutsToThaw is how long a running server that hangs gets to answer again.
	timeoutsToThaw = 8
	// A server gets shortLinger to go down after some cases, for its active cycles, and longLinger if that was not enough.
	shortLinger = 300 * time.Millisecond
	longLinger  = 1500 * time.Millisecond
)

// search is what follows one crash in one batch.
type search struct {
	runner  *Runner
	batches *play.Batches
	batch   []*plan.Plan
	seen    Crash
}

// Runner runs one batch after another on the target.
type Runner struct {
	player *play.Player
	// recent has the batches that have lately ended, since a crash may come well after its cause.
	recent  []endedBatch
	timer   *timer
	watched time.Duration // the longest that a server may have been watched for one
}

type endedBatch struct {
	plans []*plan.Plan
	at    time.Time
}

// NewRunner is for one run.
func NewRunner(pl *play.Player) *Runner { return &Runner{player: pl} }

// Run runs a batch to its end, however often the server goes down.
func (r *Runner) Run(ctx context.Context, batch []*plan.Plan) error {
	pl := r.player
	batches := &play.Batches{Player: pl}
	r.recent = slices.DeleteFunc(r.recent, func(b endedBatch) bool { return time.Since(b.at) > longLinger })
	for stalls := 0; len(batch) > 0 && !pl.Ledger.Stopped(); {
		seen, err := runWatched(ctx, batches, batch, 0)
		if seen == nil {
			r.recent = append(r.recent, endedBatch{batch, time.Now()})
			return err
		}
		s := search{r, batches, batch, *seen}
		blamed, err := s.blame(ctx)
		if err != nil {
			return err
		}
		if !blamed {
			seen.WarnOfStall(pl.Ledger)
			stalls++
		}
		if stalls > mostStalls {
			return fmt.Errorf("%d times a reply took over %v, and no case does that alone: use a machine that is less busy, or a longer --timeout", stalls, pl.Stage.Target.Timeout())
		}
		if err := s.revive(ctx); err != nil {
			return err
		}
		batch, r.recent = slices.DeleteFunc(slices.Clone(batch), pl.Ledger.IsFinished), nil
	}
	return nil
}

// revive brings the server back to the state in which a batch begins.
func (s search) revive(ctx context.Context) error {
	pl := s.batches.Player
	pl.Stage.Pool.CloseIdle()
	if pl.Stage.Target.Rules.Can(safety.Restart) {
		if err := pl.Stage.Target.Program.RestartEmpty(ctx); err != nil {
			return fmt.Errorf("starting the server again: %w", err)
		}
	} else if err := s.awaitThaw(ctx); err != nil {
		return err
	}
	return pl.Stage.Settings.Standardize(ctx)
}

// awaitThaw waits for a running server to answer, and does the cleaning up that its cases could not.
func (s search) awaitThaw(ctx context.Context) error {
	pl := s.batches.Player
	err := Ping(ctx, pl.Stage.Target)
	for waits := 1; wire.IsTimeout(err) && waits < timeoutsToThaw; waits++ {
		err = Ping(ctx, pl.Stage.Target)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case wire.IsTimeout(err):
		return errStillHangs
	case err != nil:
		return ErrGone
	}
	if err := s.batches.DeleteStrays(ctx, s.batch); err != nil {
		return err
	}
	return pl.Stage.Target.Settings.Restore(ctx)
}

// blame gives a verdict to at least one case of the batch, unless it was a hang that does not come again.
func (s search) blame(ctx context.Context) (blamed bool, err error) {
	pl, seen, batch := s.batches.Player, s.seen, s.batch
	var lived time.Duration
	if process := pl.Stage.Target.Program.Process(); process != nil && process.Exited() {
		lived = process.Age()
	}
	// A caller that tries one case of its own at a time, as a shrinker does, would wait each time.
	if lived > 0 && (len(batch) > 1 || batch[0].Trusted) {
		if err := s.runner.findTimer(ctx, lived, shortWatch); err != nil {
			return false, err
		}
	}
	if s.runner.timer != nil {
		return true, s.outrunTimer(ctx)
	}
	culprits, err := s.findCulprits(ctx)
	if culprits == nil && err == nil && lived > shortWatch {
		if err = s.runner.findTimer(ctx, lived, longWatch); s.runner.timer != nil {
			return true, s.outrunTimer(ctx)
		}
	}
	switch gone := errors.Is(err, ErrGone); {
	case gone && seen.Plan == nil:
		return false, errors.New("the server went down between two cases: with a spawn: target, bench can trace that to its case")
	case errors.Is(err, errStillHangs):
		pl.Ledger.Finish(seen.Plan, results.Case{}, verdict.Inconclusivef("%s got no reply, and the server stayed silent, so the case could not be tried again: "+
			"with a spawn: target, bench can tell a hang from a frozen machine", seen.Mismatch.Step))
		return true, err
	case gone:
		if seen.Hung {
			seen.Mismatch.Got = aCrash
		}
		culprits = []Crash{seen}
	}
	for _, culprit := range culprits {
		pl.Ledger.Finish(culprit.Plan, results.Case{}, culprit.Failure())
	}
	if err != nil || culprits != nil || seen.Hung {
		return culprits != nil, err
	}
	pl.Ledger.Finish(cmp.Or(seen.Plan, batch[len(batch)-1]), results.Case{}, verdict.Inconclusivef("no case does it again, but there was this: %s", seen.Mismatch.Got))
	if seen.Mismatch.Output != nil {
		pl.Ledger.Warnf("%s, which no case repeats. The server's last output: %q", seen.Mismatch.Got, seen.Mismatch.Output)
	}
	return true, nil
}

// findCulprits first runs each case alone that was cut short. If none of them does it,
// one that had ended left something behind, such as a deadline that kills when it comes.
func (s search) findCulprits(ctx context.Context) ([]Crash, error) {
	pl, seen, batch := s.batches.Player, s.seen, s.batch
	const triesOfALoneCase = 3
	cutShort := s.batches.CutShort(batch)
	if i := slices.Index(cutShort, seen.Plan); i > 0 {
		cutShort[0], cutShort[i] = cutShort[i], cutShort[0]
	}
	if len(batch) == 1 && !seen.Hung {
		cutShort = slices.Repeat(batch, triesOfALoneCase)
	}
	for _, p := range cutShort {
		if again, err := ConfirmHang(seen, func() (*Crash, error) { return s.runAgain(ctx, []*plan.Plan{p}, 0) }); err != nil {
			return nil, err
		} else if again != nil {
			return []Crash{*again}, nil
		}
	}
	begun := slices.DeleteFunc(slices.Clone(batch), func(p *plan.Plan) bool { return !pl.Ledger.IsFinished(p) && !slices.Contains(cutShort, p) })
	if !pl.Stage.Target.Rules.Can(safety.Restart) {
		return nil, nil
	}
	crashes, err := s.searchByHalves(ctx, begun, shortLinger)
	if crashes != nil || err != nil || seen.Hung {
		return crashes, err
	}
	for _, earlier := range slices.Backward(s.runner.recent) {
		begun = slices.Concat(earlier.plans, begun)
	}
	return s.searchByHalves(ctx, begun, longLinger)
}

func (s search) searchByHalves(ctx context.Context, suspects []*plan.Plan, linger time.Duration) (crashes []Crash, err error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	fails := func(plans []*plan.Plan) (bool, error) {
		run := func() (*Crash, error) { return s.runAgain(ctx, plans, longestShortTTL(plans)+linger) }
		if len(plans) > 1 {
			again, err := run()
			return again != nil, err
		}
		again, err := ConfirmHang(Crash{}, run)
		if again != nil {
			crashes = append(crashes, *again)
		}
		return again != nil, err
	}
	if len(suspects) != 1 {
		if together, err := fails(suspects); !together {
			return nil, err
		}
	}
	_, err = shrink.Culprits(suspects, len(suspects), fails)
	return crashes, err
}

// longestShortTTL is the longest of the cases' TTLs that can run out within a run.
func longestShortTTL(plans []*plan.Plan) (longest time.Duration) {
	for _, p := range plans {
		for _, step := range p.Steps {
			longest = max(longest, judge.LongestTTL(step.Texts(), 3*time.Second))
		}
	}
	return longest
}

// runAgain runs cases only to see whether the server survives them.
func (s search) runAgain(ctx context.Context, plans []*plan.Plan, linger time.Duration) (*Crash, error) {
	if err := s.revive(ctx); err != nil {
		return nil, err
	}
	pl := s.batches.Player
	other, err := pl.Understudy(ctx, pl.Stage.Target)
	if err != nil {
		return nil, err
	}
	defer other.Stage.Pool.CloseIdle()
	batches := plan.Batches(plans)
	last := len(batches) - 1
	for _, batch := range batches[:last] {
		if seen, err := runWatched(ctx, &play.Batches{Player: other}, batch, 0); seen != nil || err != nil {
			return seen, err
		}
	}
	return runWatched(ctx, &play.Batches{Player: other}, batches[last], linger)
}
