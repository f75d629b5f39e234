package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/driver/hitrate"
	"github.com/evictbench/evictbench/internal/driver/load"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

const shortLoadDuration = 3 * time.Second

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [TARGET…]",
		Short: "Check conformance, latency and hit ratios, in one table",
		Long: `run puts each target through the conformance suite, a short load test and a short
hit-rate test, and prints one table with a column a target. A part that a target
does not allow is shown as skipped, with the flag that would allow it.

--full adds the scorecard: fixed scenarios with millions of keys, which the targets
play in turn until each row has a verdict. bench compare gates on it.

` + targetHelp,
		Example: `  bench run
  bench run reference spawn:redis-server spawn:valkey-server
  bench run --full spawn:redis-server spawn:valkey-server --format html > scorecard.html
  bench run --rows 'reclaim-time|dead-memory' old=spawn:./old-server new=spawn:./new-server
  bench run staging=redis://10.0.0.5:6379 --dedicated --out staging.json`,
	}
	targets, out := addTargetFlags(cmd).addDedicated(cmd).addShared(cmd).addKeyPrefix(cmd), addOutputFlags(cmd, document.JUnit)
	addSeedFlag(cmd, &targets.Seed)
	var gate conform.Options
	addServerFlags(cmd, &gate)
	card := addScorecardFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		gate.Seed = targets.Seed
		parts, err := runParts(ctx, gate)
		if err != nil {
			return err
		}
		scoring, err := card.config(gate)
		if err != nil {
			return err
		}
		if card.alone() {
			parts = nil
		}
		runs, err := targets.measureAll(ctx, args, func(all []*target.Target) ([]results.Run, error) {
			var log runLog
			var sound []*target.Target
		nextTarget:
			for _, t := range all {
				for _, p := range parts {
					run, err := p.measureOrSkip(t, targets.Seed)
					if log.add(ctx, t, run, err); ctx.Err() != nil {
						return log.runs, log.err
					} else if err != nil {
						continue nextTarget
					}
				}
				sound = append(sound, t)
			}
			if card.wanted() {
				measureScorecards(ctx, &log, sound, scoring)
			}
			return log.runs, log.err
		})
		return out.emit(cmd, runs, err)
	}
	return cmd
}

// A part is one of the measurements of bench run.
type part struct {
	kind    results.Kind
	measure func(*target.Target) (results.Run, error)
}

func (p part) measureOrSkip(t *target.Target, seed uint64) (results.Run, error) {
	run, err := measureSafely(t, p.measure)
	if refusal, refused := errors.AsType[safety.Refusal](err); refused && run.Kind == "" {
		run, err = results.NewRun(p.kind, t.Describe(), seed), nil
		run.Skipped = refusal.Error()
	}
	return run, err
}

func runParts(ctx context.Context, gate conform.Options) ([]part, error) {
	seed := gate.Seed
	cases, err := gate.Config()
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	workload, workloadErr := workloads.Load(defaultLoadWorkload, workloads.Overrides{})
	hitRates, hitRatesErr := hitrate.Short(ctx, seed)
	return []part{
		{results.KindConform, func(t *target.Target) (results.Run, error) {
			bar := startProgress(t.Name() + ": conformance")
			defer bar.finish()
			cases.Progress = bar.update
			return conform.Run(ctx, t, cases)
		}},
		{results.KindLoad, func(t *target.Target) (results.Run, error) { return measureShortLoad(ctx, t, workload, seed) }},
		{results.KindHitRate, func(t *target.Target) (results.Run, error) { return measureHitRates(ctx, t, hitRates) }},
	}, errors.Join(workloadErr, hitRatesErr)
}

func measureShortLoad(ctx context.Context, t *target.Target, workload *workloads.Workload, seed uint64) (results.Run, error) {
	bar, start := startProgress(t.Name()+": load"), time.Now()
	defer bar.finish()
	config := load.Defaults()
	config.Workload, config.Duration, config.Seed = workload, shortLoadDuration, seed
	config.Observe = func(load.Tick) { bar.update(time.Since(start).Seconds() / shortLoadDuration.Seconds()) }
	run, err := load.Run(ctx, t, config)
	if err == nil {
		err = t.Keys.Clear(ctx)
	}
	return run, err
}
