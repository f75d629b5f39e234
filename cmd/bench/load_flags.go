package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/load"
	"github.com/evictbench/evictbench/workloads"
)

const (
	defaultLoadWorkload = "get-set"
	defaultStepDuration = 3 * time.Second
	// verbatimPipeline lets a client have as much in flight as its library had.
	verbatimPipeline = 64
	maxRepeats       = 1000
)

// traceFlags are those that load shares with hitrate and simulate.
var traceFlags = []string{"trace", "trace-format", "columns", "time-unit", "literal"}

// loadFlags describe a load test.
type loadFlags struct {
	load.Config
	preload  bool
	repeat   int
	arrivals choiceFlag[load.Arrivals]
	client   choiceFlag[load.Client]
	readFrom choiceFlag[load.ReadFrom]

	workload  string
	overrides workloads.Overrides
	readRatio float64
	input     *inputFlags
}

func addLoadFlags(cmd *cobra.Command) *loadFlags {
	f, flags := &loadFlags{Config: load.Defaults()}, cmd.Flags()
	flags.StringVar(&f.workload, "workload", defaultLoadWorkload, "a preset's `name`, or a YAML file")
	flags.Int64Var(&f.overrides.Keys, "keys", 0, "the number of keys, in place of the workload's")
	flags.IntVar(&f.overrides.ValueSize, "value-size", 0, "the size of values in `bytes`, in place of the workload's")
	flags.Float64Var(&f.readRatio, "read-ratio", 0, "the `share` of reads from 0 to 1, in place of the workload's")
	flags.BoolVar(&f.preload, "preload", false, "write the workload's preloaded keys even if they are over 10 million or 4 GiB; =false never writes them")
	flags.StringVar(&f.KeyPrefix, "key-prefix", "", "put this `text` before every key, for an ACL that allows only some names")
	flags.BoolVar(&f.KeepKeys, "keep-keys", false, "leave the run's keys on the server, and print their prefix and the command that removes them")
	offline := &cobra.Command{}
	f.input = addInputFlags(offline)
	for _, name := range traceFlags {
		flags.AddFlag(offline.Flag(name))
	}
	flags.BoolVar(&f.Verbatim, "verbatim", false, "send a MONITOR capture's own commands, scripts and transactions, with their keys renamed")

	flags.Float64Var(&f.Rate, "rate", 0, "requests a second in total; without it, flat out")
	f.arrivals.add(cmd, "arrivals", "how requests are spread in time", load.Even, load.Poisson, load.TraceTimes)
	flags.Float64Var(&f.Speed, "speed", f.Speed, "with --arrivals trace, replay this many `times` as fast")
	flags.DurationVar(&f.BatchWindow, "batch-window", f.BatchWindow, "send a request up to this early along with one that is due, to save CPU")
	flags.DurationVar(&f.Duration, "duration", f.Duration, "how long to measure; unless it is given, a trace and --requests run to their end, and a step of --find-max-rate takes 3s")
	flags.Int64Var(&f.Requests, "requests", 0, "send exactly this many requests of the workload, after the preload and warm-up, or the first so many of the trace")
	flags.DurationVar(&f.Warmup, "warmup", 0, "how long to send load before measuring, in place of the workload's")
	flags.IntVar(&f.repeat, "repeat", 1, "store this many runs of each target, taken in turn")

	flags.IntVar(&f.Connections, "connections", f.Connections, "connections in total; in a cluster, to each node")
	flags.IntVar(&f.Pipeline, "pipeline", f.Pipeline, "the most requests in flight on a connection; with --verbatim, 64 unless it is given")
	flags.Int64Var(&f.ReconnectEvery, "reconnect-every", 0, "make each connection again after this many `requests`; the wait is in the latency")
	flags.IntVar(&f.Threads, "threads", f.Threads, "threads that share the connections")
	f.client.add(cmd, "client", "what sends the requests", load.Native, load.Rueidis)
	f.readFrom.add(cmd, "read-from", "where reads go", load.Primaries, load.Replicas)
	flags.DurationVar(&f.MaxOutage, "max-outage", 0, "give up when a server has been down this long (default 15s; 1m for a cluster or Sentinel)")

	flags.Var(&f.SLO, "slo", "exit 1 unless these hold, such as 'p99<5ms,errors<0.1%,hit_ratio>95%,ops>10000'")
	flags.BoolVar(&f.FindMaxRate, "find-max-rate", false, "find the highest rate that meets --slo, up to --rate if that is given")
	flags.Var(&f.Shard, "shard", "run this part of a test that N processes share; see bench merge")
	flags.Var((*instantFlag)(&f.StartAt), "start-at", "begin at this time: RFC 3339, or seconds since 1970")
	addSeedFlag(cmd, &f.Seed)
	for _, flag := range []string{"workload", "keys", "read-ratio"} {
		cmd.MarkFlagsMutuallyExclusive("trace", flag)
	}
	return f
}

// resolve loads the workload, and applies the defaults that depend on other flags.
func (f *loadFlags) resolve(cmd *cobra.Command, targets int) (c load.Config, err error) {
	given := cmd.Flags().Changed
	c = f.Config
	c.Arrivals, c.Client, c.Trace = f.arrivals.value, f.client.value, f.input.trace
	if c.ReadFrom = f.readFrom.value; c.Verbatim && !given("pipeline") {
		c.Pipeline = verbatimPipeline
	}
	for _, name := range traceFlags {
		if given(name) && c.Trace == "" {
			return c, usageErrorf("--%s needs a trace: give --trace FILE", name)
		}
	}
	switch several := f.repeat > 1 || targets > 1; {
	case f.repeat < 1 || f.repeat > maxRepeats:
		return c, usageErrorf("--repeat must be between 1 and %d", maxRepeats)
	case several && (given("shard") || given("start-at")):
		return c, usageErrorf("--shard and --start-at take one target, and no --repeat")
	case given("keys") && f.overrides.Keys == 0, given("value-size") && f.overrides.ValueSize == 0:
		return c, usageErrorf("--keys and --value-size must be above 0")
	case given("requests") && c.Requests <= 0:
		return c, usageErrorf("--requests must be above 0")
	case given("reconnect-every") && c.ReconnectEvery <= 0:
		return c, usageErrorf("--reconnect-every must be above 0")
	}
	if given("preload") {
		c.Preload = &f.preload
	}
	if !given("duration") && c.FindMaxRate {
		c.Duration = defaultStepDuration
	} else if !given("duration") && (c.Trace != "" || c.Requests > 0) {
		c.Duration = load.MaxDuration
	}
	if c.Trace != "" {
		f.input.options.ValueSize, f.input.options.Requests, c.Requests = f.overrides.ValueSize, c.Requests, 0
		c.TraceOptions = f.input.options
		return c, nil
	}
	if given("read-ratio") {
		f.overrides.ReadRatio = &f.readRatio
	}
	c.Workload, err = loadWorkload(cmd.Context(), f.workload, f.overrides)
	if err != nil {
		return c, usageError{err}
	}
	if !given("warmup") {
		c.Warmup = c.Workload.Warmup
	}
	return c, nil
}

// instantFlag is a point in time.
type instantFlag time.Time

func (f *instantFlag) Type() string { return "time" }

func (f *instantFlag) String() string {
	if time.Time(*f).IsZero() {
		return ""
	}
	return time.Time(*f).Format(time.RFC3339Nano)
}

func (f *instantFlag) Set(text string) error {
	const year5000 = 1e11 // anything later was meant as milliseconds
	if unix, err := strconv.ParseFloat(text, 64); err == nil && unix > 0 && unix < year5000 {
		*f = instantFlag(time.UnixMicro(int64(unix * 1e6)))
		return nil
	}
	instant, err := time.Parse(time.RFC3339, text)
	*f = instantFlag(instant)
	if err != nil {
		return errors.New("want a time with its zone, such as 2030-01-31T12:00:00Z, or seconds since 1970")
	}
	return nil
}
