// Package conform is the driver of bench conform. It chooses the cases, and has the suite's runner play them.
package conform

import (
	"context"
	"slices"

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
func Run(ctx context.Context, t *target.Target, config suite.Config) (run results.Run, err error) {
	run = results.NewRun(results.KindConform, t.Describe(), config.Seed)
	config.Profile, run.Warnings = suite.ChooseProfile(t, config.Profile)
	config.Warn = func(text string) {
		if !slices.Contains(run.Warnings, text) {
			run.Warnings = append(run.Warnings, text)
		}
	}
	run.Conform, err = suite.Run(ctx, t, config)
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

// RunAndRecord is Run, made to find all that can fail. It writes that to a known-failures file, and judges the run by it.
func RunAndRecord(ctx context.Context, t *target.Target, config suite.Config, path string) (results.Run, error) {
	config.Thorough, config.Deviations = true, &deviation.Set{AcceptAll: true}
	run, err := Run(ctx, t, config)
	if err == nil {
		err = config.Known.Update(path, run.Conform)
	}
	return run, err
}

func countsEvictions(ctx context.Context, t *target.Target) bool {
	info, err := t.Deployment.Info(ctx, "stats")
	_, counted := info.Int("evicted_keys")
	return err == nil && counted
}
