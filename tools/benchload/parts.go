//go:build linux

package main

import (
	"fmt"
	"syscall"
	"time"
)

const pacedRate = 10_000

func cpu(u usage) float64 { return u.microsPerRequest }
func p50(u usage) float64 { return *u.load.Latency.P50 }

// flatOut gives each peer as many requests as bench has just sent.
func (r *rig) flatOut() error {
	for _, goal := range []struct {
		pipeline int
		ratio    float64
	}{{1, 0.9}, {16, 0.8}, {64, 0.8}} {
		var last usage
		runs, err := r.interleave(
			func() (_ usage, err error) {
				last, err = r.ours("--pipeline %d", goal.pipeline)
				return last, err
			},
			func() (usage, error) { return r.peer("redis-8.8", "-P %d -n %d", goal.pipeline, last.requests) },
			func() (usage, error) { return r.peer("valkey-9.1", "-P %d -n %d", goal.pipeline, last.requests) },
		)
		if err != nil {
			return err
		}
		ours, redis, valkey := median(runs[0], cpu), median(runs[1], cpu), median(runs[2], cpu)
		r.report(fmt.Sprintf("CPU against the cheaper peer, pipeline %d", goal.pipeline), ours/min(redis, valkey), 0, goal.ratio,
			fmt.Sprintf("us a request: bench %.3f, redis-benchmark %.3f, valkey-benchmark %.3f", ours, redis, valkey))
	}
	return nil
}

// paced takes one connection flat out as the round trip with no pacing and no queue.
func (r *rig) paced() error {
	runs, err := r.interleave(
		func() (usage, error) { return r.ours("--rate %d", pacedRate) },
		func() (usage, error) {
			return r.peer("valkey-9.1", "--rps %d -n %.0f", pacedRate, pacedRate*r.duration.Seconds())
		},
		func() (usage, error) { return r.ours("--connections 1 --duration 1s") },
	)
	if err != nil {
		return err
	}
	ours, valkey := median(runs[0], cpu), median(runs[1], cpu)
	r.report("CPU against valkey-benchmark --rps 10000", ours/valkey, 0, 1, fmt.Sprintf("us a request: bench %.1f, valkey-benchmark %.1f", ours, valkey))
	paced, bare := median(runs[0], p50), median(runs[2], p50)
	r.report("ms that pacing adds to the median", paced-bare, 0, 0.2, fmt.Sprintf("p50 ms: paced %.3f, one connection flat out %.3f", paced, bare))
	return nil
}

func (r *rig) stall() error {
	signal := func(after time.Duration, s syscall.Signal) {
		time.AfterFunc(after, func() { _ = syscall.Kill(r.server.PID(), s) }) // with no stall, the target is missed
	}
	signal(2*time.Second, syscall.SIGSTOP)
	signal(3*time.Second, syscall.SIGCONT)
	used, err := r.ours("--rate %d --duration 5s", pacedRate)
	if err != nil {
		return err
	}
	l := used.load
	r.report("p99 ms through a 1 s stall in 5 s", *l.Latency.P99, 900, 1100,
		fmt.Sprintf("p90 %.0f ms; due %d, completed %d, server counted %d", *l.Latency.P90, l.Due, l.Completed, used.requests))
	return nil
}

func (r *rig) memory() error {
	var peaks []float64
	for _, flags := range []string{"", "--pipeline 64", "--rate 100000000", "--duration 30s"} {
		used, err := r.ours("--connections 1000 %s", flags)
		if err != nil {
			return err
		}
		peaks = append(peaks, used.peakMB)
		r.report("MB at 1,000 connections "+flags, used.peakMB, 0, 100, fmt.Sprintf("unsent %d", used.load.Unsent))
	}
	const growth = 10
	r.report("MB more with a backlog", peaks[2]-peaks[0], 0, growth, "")
	r.report("MB more for 30 s", peaks[3]-peaks[0], 0, growth, "")
	return nil
}
