package main

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/driver/load"
	"github.com/evictbench/evictbench/internal/driver/scorecard"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

// scaleVariable shrinks the scorecard, for the project's own tests. A result records it.
const scaleVariable = "EVICTBENCH_SCORECARD_SCALE"

// scorecardFlags ask bench run for the scorecard.
type scorecardFlags struct {
	full bool
	rows string
}

func addScorecardFlags(cmd *cobra.Command) *scorecardFlags {
	f := &scorecardFlags{}
	cmd.Flags().BoolVar(&f.full, "full", false, "add the scorecard: memory, hit ratios, CPU, expiry and pauses at a real size, in up to 8 minutes a target")
	cmd.Flags().StringVar(&f.rows, "rows", "", "measure only the scorecard's rows whose ids match this `regexp`, and nothing else")
	return f
}

func (f *scorecardFlags) wanted() bool { return f.full || f.alone() }
func (f *scorecardFlags) alone() bool  { return f.rows != "" }

func (f *scorecardFlags) config(gate conform.Options) (config scorecard.Config, err error) {
	config = scorecard.Config{Scale: 1, Seed: gate.Seed, Load: scorecardLoad(gate.Seed)}
	if text := os.Getenv(scaleVariable); text != "" && f.wanted() {
		if config.Scale, err = strconv.ParseFloat(text, 64); err != nil || !(config.Scale >= 0.001 && config.Scale <= 1) {
			return config, usageErrorf("%s must be from 0.001 to 1", scaleVariable)
		}
	}
	if config.Rows, err = regexp.Compile(f.rows); err == nil {
		err = config.Check()
	}
	if err != nil {
		return config, usageErrorf("--rows: %w", err)
	}
	config.Given, err = supply.ParseGiven(gate.Maxmemory, gate.Policy)
	return config, err
}

// scorecardLoad pipelines, so that the server's own work outweighs its system calls.
func scorecardLoad(seed uint64) scorecard.Load {
	return func(ctx context.Context, t *target.Target, w *workloads.Workload, preload bool, length time.Duration) (*results.Load, error) {
		config := load.Defaults()
		config.Workload, config.Preload, config.Duration, config.Seed = w, &preload, length, seed
		config.Connections, config.Pipeline, config.Timeout = 4, 64, max(config.Timeout, t.Timeout())
		if preload { // or else the measured requests would repeat those of the warm-up
			config.Seed = ^seed
		}
		run, err := load.Run(ctx, t, config)
		return run.Load, err
	}
}

func measureScorecards(ctx context.Context, log *runLog, targets []*target.Target, config scorecard.Config) {
	bar := startProgress("scorecard")
	defer bar.finish()
	config.Progress = func(doing string, share float64) {
		bar.describe(doing)
		bar.update(share)
	}
	for i, result := range scorecard.Run(ctx, targets, config) {
		log.add(ctx, targets[i], result.Run, result.Err)
	}
}
