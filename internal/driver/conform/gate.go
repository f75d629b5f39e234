package conform

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/results"
)

// No writing run meets every fault that comes and goes. So under known failures, a
// failure that is not listed is new only if that run would surely have met it.

const (
	// mostByChance is the number of new failures past which chance is no explanation.
	mostByChance = 50
	// wholeReplays in a row must show a fault that its cases do not show by themselves.
	wholeReplays = 2
	rareReason   = "it fails too seldom for a writing run to meet it"
)

// discountChance changes the verdicts of a run under known failures where a replay shows that they were due to chance.
func (r replayer) discountChance(ctx context.Context) error {
	for _, c := range r.failures() {
		if reason, races := r.config.Known.RacesAlike(*c); races {
			c.Verdict, c.Reason = results.VerdictKnownFailure, reason
		}
	}
	if len(lists.Without(r.failures(), r.isFamiliar)) > mostByChance || slices.ContainsFunc(r.failures(), r.isNewCrash) {
		return nil
	}
	doubts, passedApart := r.staleDoubts(), map[string]bool{}
	paced := len(doubts) > 0 || r.config.Known.HasUnsteady()
	_, byID := lists.Partition(r.config.Cases, func(c plan.Case) string { return c.ID })
	for i := range r.run.Cases {
		c := &r.run.Cases[i]
		if c.Verdict != results.VerdictFail && !r.isUndecided(*c) {
			continue
		}
		d := doubt{settle: func(again results.Case) bool {
			if c.Verdict != results.VerdictFail && hasVerdict(again) {
				*c = again
			}
			passedApart[c.ID] = again.Verdict == results.VerdictPass
			c.Intermittent = c.Verdict == results.VerdictFail && (c.Intermittent || again.Intermittent || passedApart[c.ID])
			return passedApart[c.ID]
		}}
		if c.Verdict == results.VerdictFail && !r.isFamiliar(c) {
			d.rounds = play.LuckyRounds(byID[c.ID][0])
		}
		doubts[c.ID] = d
	}
	if err := r.apart(ctx, doubts, time.Minute, paced); err != nil {
		return err
	}
	isNew := false
	for _, c := range r.failures() {
		if reason, familiar := r.config.Known.Resembling(*c); familiar && passedApart[c.ID] {
			excuse(c, reason)
		} else if !familiar && !passedApart[c.ID] || r.isNewCrash(c) {
			isNew = true
		}
	}
	if isNew {
		return nil
	}
	return r.replayWhole(ctx)
}

// replayWhole is for failures that may need the other cases beside them, or that hit other cases each time.
func (r replayer) replayWhole(ctx context.Context) error {
	var rare []string
	for range wholeReplays {
		if len(r.failures()) == 0 {
			break
		}
		again, err := r.play(ctx, r.config)
		if err != nil {
			return err
		}
		unfamiliar := slices.DeleteFunc(slices.Collect(maps.Values(again)), func(c results.Case) bool {
			return c.Verdict != results.VerdictFail || r.isFamiliar(&c)
		})
		for _, c := range r.failures() {
			if again[c.ID].Verdict != results.VerdictPass {
				continue
			}
			if reason, familiar := r.config.Known.Resembling(*c); familiar {
				excuse(c, reason)
			} else if !slices.ContainsFunc(unfamiliar, func(other results.Case) bool { return causes.Alike(*c, other) }) {
				excuse(c, rareReason)
				rare = append(rare, fmt.Sprintf("%s (%s)", c.ID, results.Summary(*c)))
			}
		}
	}
	if len(rare) > 0 {
		r.config.Warn("a fault that is not listed showed once, and is too rare to be taken for new: " + lists.Brief(rare, 3))
	}
	return nil
}

func (r replayer) failures() (failed []*results.Case) {
	for i := range r.run.Cases {
		if c := &r.run.Cases[i]; c.Verdict == results.VerdictFail {
			failed = append(failed, c)
		}
	}
	return failed
}

func (r replayer) isFamiliar(failed *results.Case) bool {
	_, familiar := r.config.Known.Resembling(*failed)
	return familiar
}

// isNewCrash is never put down to chance.
func (r replayer) isNewCrash(failed *results.Case) bool {
	return causes.IsCrash(*failed) && !r.isFamiliar(failed)
}
