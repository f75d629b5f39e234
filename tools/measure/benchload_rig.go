//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/tools/internal/tool"
	"github.com/evictbench/evictbench/workloads"
)

// loadRig runs load generators against one server.
type loadRig struct {
	rounds   int
	duration time.Duration
	server   *target.Target
	folder   string // for the files of a run
	missed   bool
}

// The shape of bench's default workload, which the peers get too.
const (
	loadKeys        = 10_000
	loadValueSize   = 100
	loadConnections = 50

	onlyGETs = "--shared --read-ratio 1"
)

// usage is what one contender took.
type usage struct {
	cpu      time.Duration
	requests int64
	// For bench.
	process tool.Process
	load    *results.Load
}

func (u usage) microsPerRequest() float64 { return float64(u.cpu.Microseconds()) / float64(u.requests) }
func (u usage) p50() float64              { return *u.load.Latency.P50 }

// cpuOf takes the who of getrusage.
func cpuOf(who int) time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(who, &used) // it fails only for a wrong who
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// peerKey is a name as redis-benchmark makes it.
func peerKey(number int) string { return fmt.Sprintf("key:%012d", number) }

func preloadPeers(ctx context.Context, server *target.Target, keys, valueSize int) error {
	set := []string{"MSET"}
	for key := range keys {
		set = append(set, peerKey(key), workloads.Value(uint64(key), valueSize))
	}
	return server.Deployment.Send(ctx, set...)
}

// countingHits takes a run's requests to be the GETs that the server counted.
func (r *loadRig) countingHits(ctx context.Context, run func() (usage, error)) (usage, error) {
	hits := func() (int64, error) {
		info, err := r.server.Deployment.Info(ctx, "stats")
		hits, _ := info.Int("keyspace_hits")
		return hits, err
	}
	before, errBefore := hits()
	used, err := run()
	after, errAfter := hits()
	used.requests = after - before
	return used, cmp.Or(errBefore, err, errAfter)
}

// load runs bench load. Of two values for a flag, the later wins.
func (r *loadRig) load(ctx context.Context, args string) (usage, error) {
	run, process, err := tool.Measure(ctx, strings.Fields(fmt.Sprintf("load --connections %d --duration %v %s", loadConnections, r.duration, args))...)
	if err != nil {
		return usage{}, err
	}
	if run.Load.Errors > 0 {
		return usage{}, fmt.Errorf("requests failed in bench load %s: %v", args, run.Load.ErrorClasses)
	}
	return usage{process.CPU(), run.Load.Completed, process, run.Load}, nil
}

// benchmark runs that of a release, such as redis-8.8. Of two values for a flag, the later wins.
func benchmark(ctx context.Context, release string, server *target.Target, requests int64, args string) (usage, error) {
	common := fmt.Sprintf("-q -c %d -d %d -r %d -n %d ", loadConnections, loadValueSize, loadKeys, requests)
	process, err := runClient(ctx, nil, program(release, "benchmark"), server, common+args)
	if err != nil {
		return usage{}, err
	}
	return usage{cpu: process.CPU(), requests: requests}, nil
}

// ours sends GETs to the rig's server with bench load.
func (r *loadRig) ours(ctx context.Context, format string, args ...any) (usage, error) {
	return r.countingHits(ctx, func() (usage, error) {
		return r.load(ctx, r.server.Addr()+" "+onlyGETs+" "+fmt.Sprintf(format, args...))
	})
}

// peer does so with a release's benchmark.
func (r *loadRig) peer(ctx context.Context, release string, requests int64, format string, args ...any) (usage, error) {
	return r.countingHits(ctx, func() (usage, error) {
		return benchmark(ctx, release, r.server, requests, "-t get "+fmt.Sprintf(format, args...))
	})
}

// report prints a figure beside its target. A least of 0 is no bound.
func (r *loadRig) report(what string, value, least, most float64, detail string) {
	goal := fmt.Sprintf("at most %v", most)
	if least > 0 {
		goal = fmt.Sprintf("%v to %v", least, most)
	}
	tooLow := least > 0 && value < least
	r.judge(what, value, !tooLow && value <= most, goal, detail)
}

func (r *loadRig) judge(what string, value float64, held bool, goal, detail string) {
	verdict := "held"
	if !held {
		verdict, r.missed = "MISSED", true
	}
	fmt.Printf("%-46s %8.3f  %-6s (%s)  %s\n", what, value, verdict, goal, detail)
}
