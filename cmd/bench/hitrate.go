package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/hitrate"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

func newHitRateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hitrate [TARGET…]",
		Short: "Measure hit ratios on a live server",
		Long: `hitrate replays a trace or a workload on a live server, for each policy at each
size, and prints the measured hit ratio beside the predicted one. It sets
maxmemory, so a running server needs --dedicated.

A replay keeps to the input's times, or to --rate. With neither, and no TTLs, it
runs flat out. With no input at all, it plays the short workload of bench run.

` + targetHelp,
		Example: `  bench hitrate spawn:redis-server
  bench hitrate spawn:valkey-server --trace capture.txt --policy allkeys-lru,allkeys-lfu --maxmemory 64mb
  bench hitrate 127.0.0.1:7000 --dedicated --trace keys.txt.zst --rate 3000 --max-keys 1000,5000`,
	}
	input, cells := addInputFlags(cmd), addCellFlags(cmd, "allkeys-lru,allkeys-lfu,allkeys-random", "a tenth of the keys")
	targets, out := addTargetFlags(cmd).addDedicated(cmd), addOutputFlags(cmd)
	addSeedFlag(cmd, &targets.Seed)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, closeInput, err := hitRateConfig(cmd, input, cells, targets.Seed)
		if err != nil {
			return err
		}
		defer closeInput()
		runs, err := targets.measureAll(cmd.Context(), args, func(all []*target.Target) ([]results.Run, error) {
			if err := allowEach(all, hitrate.Allow); err != nil {
				return nil, err
			}
			if each := config.Input.Duration; config.Input.Timed && !config.Hurry && each >= time.Second {
				cmd.PrintErrf("at the input's pace, this takes %d × %v\n", config.Replays()*len(all), each.Round(time.Second))
			}
			return measureInTurn(cmd.Context(), all, func(t *target.Target) (results.Run, error) {
				return measureHitRates(cmd.Context(), t, config)
			})
		})
		return out.emit(cmd, runs, err)
	}
	return cmd
}

func hitRateConfig(cmd *cobra.Command, flags *inputFlags, cells *cellFlags, seed uint64) (config hitrate.Config, closeInput func(), err error) {
	policies, err := hitrate.ParsePolicies(cells.policies)
	if err != nil {
		return config, nil, usageErrorf("--policy: %w", err)
	}
	limits, err := cells.limits()
	if err != nil {
		return config, nil, err
	}
	input, err := flags.prepare(cmd, seed, false)
	if err != nil {
		return config, nil, err
	}
	if given := cmd.Flags().Changed; given("trace") || given("workload") || given("keys") || given("requests") || given("rate") || given("value-size") {
		config.Input, err = hitrate.Survey(cmd.Context(), input.open, flags.given)
		config.Input.Timed = config.Input.Timed || given("rate")
	} else {
		config, err = hitrate.Short(cmd.Context(), seed)
	}
	if err != nil {
		input.close()
		return config, nil, err
	}
	if len(limits) > 0 {
		config.Limits = limits
	}
	config.Policies, config.Warmup, config.Seed = policies, flags.warmup, seed
	return config, input.close, nil
}

func measureHitRates(ctx context.Context, t *target.Target, config hitrate.Config) (results.Run, error) {
	bar := startProgress(t.Name() + ": hit ratios")
	defer bar.finish()
	config.Progress = bar.update
	return hitrate.Run(ctx, t, config)
}
