package conform

import (
	"context"
	"maps"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/known"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// pauses come before each replay, since a fault may come and go by the second.
var pauses = []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, 700 * time.Millisecond, 1500 * time.Millisecond}

// replayer plays cases of a finished run again.
type replayer struct {
	target *target.Target
	config suite.Config
	run    *results.Conform
}

// doubt is a case whose verdict may be due to chance.
type doubt struct {
	// rounds is how often it must pass in one replay, or 0 for as often as ever.
	rounds int
	// settle takes a replay's result, and reports whether no more is needed.
	settle func(again results.Case) bool
}

// apart plays the cases in doubt by themselves, with no known failures, until each is settled.
// It does so at least once, and not again once the time is up.
func (r replayer) apart(ctx context.Context, doubts map[string]doubt, limit time.Duration, paced bool) error {
	config, started := r.config, time.Now()
	config.Known = known.Failures{}
	for _, pause := range pauses {
		if len(doubts) == 0 || time.Since(started) > limit {
			break
		}
		if paced {
			if err := interrupt.Sleep(ctx, pause); err != nil {
				return err
			}
		}
		config.Cases = lists.Without(r.config.Cases, func(c plan.Case) bool { return doubts[c.ID].settle == nil })
		for i, c := range config.Cases {
			config.Cases[i].Repeat = max(c.Repeat, doubts[c.ID].rounds)
		}
		again, err := r.play(ctx, config)
		if err != nil || len(again) < len(config.Cases) { // the server has gone
			return err
		}
		maps.DeleteFunc(doubts, func(id string, d doubt) bool { return d.settle(again[id]) })
	}
	return nil
}

// play returns the results by their ids. If the server can take no further run, there are none, and the first verdicts stand.
func (r replayer) play(ctx context.Context, config suite.Config) (map[string]results.Case, error) {
	config.Thorough, config.FailFast, config.Unshrunk, config.Progress, config.Warn = false, false, true, nil, nil
	config.Again = true
	run, err := suite.Run(ctx, r.target, config)
	if err != nil {
		if ctx.Err() == nil {
			r.config.Warn("cases could not be played again, to see whether their faults come and go: " + err.Error())
		}
		return nil, context.Cause(ctx)
	}
	byID := map[string]results.Case{}
	for _, c := range run.Cases {
		byID[c.ID] = c
	}
	return byID, nil
}

func hasVerdict(c results.Case) bool {
	return c.Verdict == results.VerdictPass || c.Verdict == results.VerdictFail
}

// isUndecided reports whether a case keeps the gate from holding, though it has not failed.
func (r replayer) isUndecided(c results.Case) bool {
	return c.Verdict == results.VerdictInconclusive || c.Verdict == results.VerdictSkip && results.FailsGate(r.run, c)
}

// staleDoubts are the passing cases of stale entries. One failure keeps an entry.
func (r replayer) staleDoubts() map[string]doubt {
	doubts, stale := map[string]doubt{}, r.config.Known.CasesOf(r.run.Stale)
	for i := range r.run.Cases {
		if c := &r.run.Cases[i]; c.Verdict == results.VerdictPass && stale[c.ID] {
			doubts[c.ID] = doubt{settle: func(again results.Case) bool {
				if again.Verdict == results.VerdictFail {
					reason, _ := r.config.Known.Reason(c.ID)
					*c = again
					excuse(c, reason)
				}
				return c.Verdict != results.VerdictPass
			}}
		}
	}
	return doubts
}

// excuse is for a failed case that has also passed.
func excuse(c *results.Case, reason string) {
	c.Verdict, c.Reason, c.Intermittent = results.VerdictKnownFailure, reason, true
}
