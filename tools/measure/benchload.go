//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// measureLoad runs bench load beside redis-benchmark and valkey-benchmark, and beside
// the floor, on Redis 8.8 over loopback. CPU and memory are those of the whole process,
// start-up, preload and clean-up included.
func measureLoad(ctx context.Context) (err error) {
	var r loadRig
	flag.IntVar(&r.rounds, "rounds", 5, "runs of each program, in turns; the median is shown")
	flag.DurationVar(&r.duration, "duration", 3*time.Second, "of each run that has no set number of requests")
	only := flag.String("only", "cpu,paced,stall,memory,tls,cluster,scripts,verbatim,large,rueidis", "the parts to run")
	parseFlags()
	if r.server, err = spawn(ctx, program("redis-8.8", "server")); err != nil {
		return err
	}
	defer r.server.Close()
	if err := preloadPeers(ctx, r.server, loadKeys, loadValueSize); err != nil {
		return err
	}
	if r.folder, err = os.MkdirTemp("", "benchload-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.folder)
	parts := map[string]func(context.Context) error{
		"cpu": r.flatOut, "paced": r.paced, "stall": r.stall, "memory": r.memory,
		"tls": r.overTLS, "cluster": r.inCluster, "scripts": r.withScripts, "verbatim": r.verbatim, "large": r.withLargeValues, "rueidis": r.withRueidis,
	}
	for name := range strings.SplitSeq(*only, ",") {
		if parts[name] == nil {
			return fmt.Errorf("-only takes %v", slices.Sorted(maps.Keys(parts)))
		}
		if err := parts[name](ctx); err != nil {
			return err
		}
	}
	if r.missed {
		return errors.New("a target was missed")
	}
	return nil
}

const pacedRate = 10_000

// flatOut gives each contender about 3 s of requests. A number keeps the share of start-up the same on a busy machine. One of the two bounds must hold.
func (r *loadRig) flatOut(ctx context.Context) error {
	const mostOfPeer, mostOfFloor = 0.5, 1.1
	for _, depth := range []struct {
		pipeline int
		requests int64
	}{{1, 400_000}, {16, 4_000_000}, {64, 10_000_000}} {
		pipeline, requests := depth.pipeline, depth.requests
		runs, err := inTurns(r.rounds,
			func() (usage, error) {
				return r.ours(ctx, "--pipeline %d --requests %d --duration 1h", pipeline, requests)
			},
			func() (usage, error) { return r.floor(ctx, pipeline, requests) },
			func() (usage, error) { return r.peer(ctx, "redis-8.8", requests, "-P %d", pipeline) },
			func() (usage, error) { return r.peer(ctx, "valkey-9.1", requests, "-P %d", pipeline) },
		)
		if err != nil {
			return err
		}
		micros := func(contender int) float64 { return median(runs[contender], usage.microsPerRequest) }
		ours, floor, redis, valkey := micros(0), micros(1), micros(2), micros(3)
		ofPeer, ofFloor := ours/min(redis, valkey), ours/floor
		goal := fmt.Sprintf("at most %v, or %v of the floor", mostOfPeer, mostOfFloor)
		r.judge(fmt.Sprintf("CPU against the cheaper peer, pipeline %d", pipeline), ofPeer, ofPeer <= mostOfPeer || ofFloor <= mostOfFloor, goal,
			fmt.Sprintf("%.3f of the floor; us a request: bench %.3f, floor %.3f, redis-benchmark %.3f, valkey-benchmark %.3f", ofFloor, ours, floor, redis, valkey))
	}
	return nil
}

// paced takes one connection flat out as the round trip with no pacing and no queue.
func (r *loadRig) paced(ctx context.Context) error {
	runs, err := inTurns(r.rounds,
		func() (usage, error) { return r.ours(ctx, "--rate %d", pacedRate) },
		func() (usage, error) {
			return r.peer(ctx, "valkey-9.1", int64(pacedRate*r.duration.Seconds()), "--rps %d", pacedRate)
		},
		func() (usage, error) { return r.ours(ctx, "--connections 1 --duration 1s") },
	)
	if err != nil {
		return err
	}
	ours, valkey := median(runs[0], usage.microsPerRequest), median(runs[1], usage.microsPerRequest)
	r.report("CPU against valkey-benchmark --rps 10000", ours/valkey, 0, 1, fmt.Sprintf("us a request: bench %.1f, valkey-benchmark %.1f", ours, valkey))
	paced, bare := median(runs[0], usage.p50), median(runs[2], usage.p50)
	r.report("ms that pacing adds to the median", paced-bare, 0, 0.2, fmt.Sprintf("p50 ms: paced %.3f, one connection flat out %.3f", paced, bare))
	return nil
}

func (r *loadRig) stall(ctx context.Context) error {
	// If the server does not stall, the figure misses its goal.
	time.AfterFunc(2*time.Second, func() { _ = r.server.Program.Process().Pause() })
	time.AfterFunc(3*time.Second, func() { _ = r.server.Program.Process().Resume() })
	used, err := r.ours(ctx, "--rate %d --duration 5s", pacedRate)
	if err != nil {
		return err
	}
	l := used.load
	r.report("p99 ms through a 1 s stall in 5 s", *l.Latency.P99, 900, 1100,
		fmt.Sprintf("p90 %.0f ms; due %d, completed %d, server counted %d", *l.Latency.P90, l.Due, l.Completed, used.requests))
	return nil
}

func (r *loadRig) memory(ctx context.Context) error {
	var peaks []float64
	for _, flags := range []string{"", "--pipeline 64", "--rate 100000000", "--duration 30s"} {
		used, err := r.ours(ctx, "--connections 1000 %s", flags)
		if err != nil {
			return err
		}
		peakMB := peakBytes(used.process) / 1e6
		peaks = append(peaks, peakMB)
		r.report("MB at 1,000 connections "+flags, peakMB, 0, 100, fmt.Sprintf("unsent %d", used.load.Unsent))
	}
	const growth = 10
	r.report("MB more with a backlog", peaks[2]-peaks[0], 0, growth, "")
	r.report("MB more for 30 s", peaks[3]-peaks[0], 0, growth, "")
	return nil
}
