package conform

import (
	"context"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// RunAndRecord is Run, made to find all that can fail. It writes that to a known-failures file, and judges the run by it.
func RunAndRecord(ctx context.Context, t *target.Target, config suite.Config, path string) (results.Run, error) {
	config.Thorough, config.Deviations = true, &deviation.Set{AcceptAll: true}
	run, err := runAndAmend(ctx, t, &config)
	if err == nil {
		err = config.Known.Update(path, run.Conform, rareBugs(run.Target))
	}
	return run, err
}

// rareBugs are those that the server's release is known to show only by chance, by the pattern of their cases.
func rareBugs(server results.Target) (entries []bugs.Entry) {
	list, _ := bugs.Of(server.Server, server.Version)
	return slices.DeleteFunc(slices.Clone(list.Entries), func(e bugs.Entry) bool { return !e.ByChance })
}

// findIntermittent completes a writing run. On a server that has such faults, it looks for more in a run that is as the gate's will be.
func (r replayer) findIntermittent(ctx context.Context) error {
	if err := r.failKin(ctx); err != nil {
		return err
	}
	if err := r.markLaterPasses(ctx); err != nil || !r.hasIntermittent() {
		return err
	}
	return r.failOnceMore(ctx, r.config)
}

func (r replayer) hasIntermittent() bool {
	return slices.ContainsFunc(r.run.Cases, func(c results.Case) bool { return c.Intermittent })
}

// markLaterPasses marks the failures that pass later, or apart from the other cases.
func (r replayer) markLaterPasses(ctx context.Context) error {
	doubts := r.staleDoubts()
	paced := len(doubts) > 0 || r.hasIntermittent()
	for i := range r.run.Cases {
		c := &r.run.Cases[i]
		if !r.isUndecided(*c) && (c.Verdict != results.VerdictFail || c.Intermittent || c.NotImplemented) {
			continue
		}
		doubts[c.ID] = doubt{settle: func(again results.Case) bool {
			if c.Verdict == results.VerdictFail {
				c.Intermittent = again.Verdict == results.VerdictPass || again.Intermittent
			} else if hasVerdict(again) {
				*c = again
			}
			return c.Intermittent || c.Verdict == results.VerdictPass || c.Verdict == results.VerdictSkip
		}}
	}
	return r.apart(ctx, doubts, 15*time.Second, paced)
}
