package conform

import (
	"context"
	"slices"

	"github.com/evictbench/evictbench/internal/keypattern"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/results"
)

// mostKin bounds the cases that are played again for their kin.
const mostKin = 300

// failKin plays again the passing cases whose rule another command has broken. If that is a race,
// they may have passed by luck, and the cause would name other commands in each run.
func (r replayer) failKin(ctx context.Context) error {
	server := r.target.Describe()
	explained, _ := bugs.Of(server.Server, server.Version)
	var patterns []string
	for _, c := range r.failures() {
		if _, listed := explained.Entry(c.ID); !listed && !c.NotImplemented && c.Deviation == "" && !causes.IsCrash(*c) {
			patterns = append(patterns, causes.Kin(*c))
		}
	}
	patterns = lists.Distinct(patterns)
	passed := lists.Map(results.CasesWith(r.run, results.VerdictPass), func(c results.Case) string { return c.ID })
	config := r.config
	config.Copies, config.Cases = nil, lists.Without(config.Cases, func(c plan.Case) bool {
		return !keypattern.MatchesAny(patterns, c.ID) || !slices.Contains(passed, c.ID) || play.SearchingRounds(c) == 0
	})
	if config.Cases = config.Cases[:min(len(config.Cases), mostKin)]; len(config.Cases) == 0 {
		return nil
	}
	for i, c := range config.Cases {
		config.Cases[i].Repeat = play.SearchingRounds(c)
	}
	return r.failOnceMore(ctx, config)
}

// failOnceMore plays cases again, and fails those that had passed and now do not.
func (r replayer) failOnceMore(ctx context.Context, config suite.Config) error {
	again, err := r.play(ctx, config)
	for i, c := range r.run.Cases {
		if failed := again[c.ID]; c.Verdict == results.VerdictPass && failed.Verdict == results.VerdictFail && failed.Deviation == "" {
			failed.Intermittent = true
			r.run.Cases[i] = failed
		}
	}
	return err
}
