// Package conform is the driver of bench conform. It chooses the cases, and has the suite's runner play them.
package conform

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// Run runs the cases, puts the target's settings back, and deletes its keys. With
// no profile, it takes the one that the server claims. With an error, it still
// returns the cases that were finished.
func Run(ctx context.Context, t *target.Target, config suite.Config) (results.Run, error) {
	return runAndAmend(ctx, t, &config)
}

// runAndAmend leaves in config what the server has added to it.
func runAndAmend(ctx context.Context, t *target.Target, config *suite.Config) (run results.Run, err error) {
	run = results.NewRun(results.KindConform, t.Describe(), config.Seed)
	config.Profile, run.Warnings = suite.ChooseProfile(t, config.Profile)
	config.Warn = func(text string) {
		if !slices.Contains(run.Warnings, text) {
			run.Warnings = append(run.Warnings, text)
		}
	}
	run.Conform, err = runWithServersCommands(ctx, t, config)
	run.Conform.Causes = causes.Of(results.CasesWith(run.Conform, results.VerdictFail), run.Conform.Deviations)
	if err == nil && !slices.ContainsFunc(run.Conform.Cases, func(c results.Case) bool { return c.Verdict != results.VerdictSkip }) {
		run.Warnings = append(run.Warnings, "every case was skipped, so nothing was checked")
	}
	failed := slices.ContainsFunc(run.Conform.Cases, func(c results.Case) bool { return c.Verdict == results.VerdictFail })
	if err == nil && failed && !t.Rules.Can(safety.UseWholeServer) && !countsEvictions(ctx, t) {
		run.Warnings = append(run.Warnings, "INFO gives no evicted_keys, so if the server is full, a case may have failed because its keys were evicted")
	}
	return run, err
}

// runSteadily is suite.Run, followed by the replays that tell a fault which comes and goes.
func runSteadily(ctx context.Context, t *target.Target, config suite.Config) (*results.Conform, error) {
	started := time.Now()
	config.Deviations, config.CommandsSent = cmp.Or(config.Deviations, new(deviation.Set)), map[string]bool{}
	run, err := suite.Run(ctx, t, config)
	r := replayer{t, config, run}
	switch {
	case err != nil || run.NotRun > 0 && !config.FailFast:
		return run, err
	case config.Thorough:
		err = r.findIntermittent(ctx)
	case config.Known.Exists():
		err = r.discountChance(ctx)
	case config.FailFast:
		return run, nil
	default:
		err = r.failKin(ctx)
	}
	if err == nil && run.NotRun > 0 && len(r.failures()) == 0 { // it stopped for a failure that was due to chance
		config.FailFast = false
		return runSteadily(ctx, t, config)
	}
	run.Deviations, run.Stale = config.Deviations.List(), config.Known.Stale(run.Cases, config.Deviations)
	run.Seconds = float64(time.Since(started).Milliseconds()) / 1000
	return run, err
}

func countsEvictions(ctx context.Context, t *target.Target) bool {
	info, err := t.Deployment.Info(ctx, "stats")
	_, counted := info.Int("evicted_keys")
	return err == nil && counted
}
