package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/load"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

func newLoadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load [TARGET...]",
		Short: "Measure latency and throughput",
		Long: `Measures latency and throughput, flat out or at a fixed rate. At a fixed rate,
latency counts from when each request was due, so a stall shows in full.

` + targetHelp,
		Example: `  bench load spawn:redis-server
  bench load redis://10.0.0.5:6379 --shared --rate 20000 --duration 1m --slo 'p99<5ms,errors<0.1%'
  bench load spawn:valkey-server --workload session-store --find-max-rate --slo 'p99<2ms'
  bench load old=spawn:./old/redis-server new=spawn:./new/redis-server --repeat 5 --out load.json
  bench load 10.0.0.5:6379 --requests 1000000 --keys 1000000 --keep-keys
  bench load rediss://10.0.0.5:6380 --rate 2000 --reconnect-every 10
  bench load 10.0.0.5:6379 --trace monitor.txt --verbatim --arrivals trace --speed 2`,
	}
	flags, live := addLoadFlags(cmd), addLiveFlags(cmd)
	connection, out := addTargetFlags(cmd).addShared(cmd).addDedicated(cmd), addOutputFlags(cmd)
	cmd.Flag("timeout").Usage = "how long to wait for a connection or a reply; unless it is given, a request of the test may take 10s"

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.resolve(cmd, len(args))
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("timeout") {
			config.Timeout = connection.Timeout
		}
		if err := config.Check(); err != nil {
			return err
		}
		connection.Seed, connection.Prefix = config.Seed, config.Prefix()
		if config.Trace != "" {
			trace, err := flags.input.prepare(cmd, config.Seed, flags.repeat == 1 && len(args) <= 1 && !config.Verbatim)
			if err != nil {
				return err
			}
			defer trace.close()
			config.OpenTrace = func() (*workloads.Stream, error) { return trace.open(workloads.ReadOptions{AsStrings: true}) }
		}
		if err := live.open(cmd, len(args) > 1); err != nil {
			return joinErrors(err, live.close())
		}
		config.Observe, config.Alone = live.observe, true
		var kept []string
		runs, err := connection.measureAll(cmd.Context(), args, func(targets []*target.Target) ([]results.Run, error) {
			defer func() { kept = keptKeysNotice(cmd, targets) }()
			return repeatLoad(cmd.Context(), targets, config, flags.repeat)
		})
		err = out.emit(cmd, runs, joinErrors(err, live.close()))
		printKeptKeys(cmd, out.format.value, kept)
		return err
	}
	return cmd
}

// repeatLoad takes the targets in turn, so that a drift in the machine's speed
// falls on all alike. A target that fails is left out of the later rounds.
func repeatLoad(ctx context.Context, targets []*target.Target, config load.Config, rounds int) ([]results.Run, error) {
	var log runLog
	for _, t := range targets[1:] { // Run asks the first; no refusal should come after a long test
		if err := t.OtherKeys.AllowLoad(ctx); err != nil {
			log.add(ctx, t, results.Run{}, err)
			return nil, log.err
		}
	}
	failed := map[*target.Target]bool{}
	for round := range rounds {
		for _, t := range targets {
			if failed[t] {
				continue
			}
			run, err := load.Run(ctx, t, config)
			if err == nil && round < rounds-1 {
				err = t.Keys.Clear(ctx)
			}
			failed[t] = err != nil
			log.add(ctx, t, run, err)
			if ctx.Err() != nil || exitCode(err) == exitUsage {
				return log.runs, log.err
			}
		}
	}
	return log.runs, log.err
}
