//go:build linux

// Command benchload measures bench load beside redis-benchmark and
// valkey-benchmark, on one Redis 8.8 over loopback. CPU and memory are those of
// the whole process, start-up, preload and clean-up included.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/target"
)

func main() {
	log.SetFlags(0)
	var r rig
	flag.StringVar(&r.bench, "bench", "./bench", "the bench binary")
	flag.StringVar(&r.servers, "servers", ".servers", "the folder that make servers fills")
	flag.IntVar(&r.rounds, "rounds", 5, "runs of each program, interleaved; the median is shown")
	flag.DurationVar(&r.duration, "duration", 3*time.Second, "of each run")
	only := flag.String("only", "cpu,paced,stall,memory", "the parts to run")
	flag.Parse()
	if err := r.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
	if r.missed {
		os.Exit(1)
	}
}

func (r *rig) run(names []string) (err error) {
	spec, err := target.Parse("spawn:'" + filepath.Join(r.servers, "redis-8.8", "bin", "redis-server") + "'")
	if err != nil {
		return err
	}
	if r.server, err = target.Open(context.Background(), spec, target.Options{}); err != nil {
		return err
	}
	defer r.server.Close()
	if err := r.preloadPeers(); err != nil {
		return err
	}
	parts := map[string]func() error{"cpu": r.flatOut, "paced": r.paced, "stall": r.stall, "memory": r.memory}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("-only takes %v", slices.Sorted(maps.Keys(parts)))
		}
		if err := parts[name](); err != nil {
			return err
		}
	}
	return nil
}

// report prints a figure beside its target.
func (r *rig) report(what string, value, least, most float64, detail string) {
	verdict, goal := "held", fmt.Sprintf("at most %v", most)
	if least > 0 {
		goal = fmt.Sprintf("%v to %v", least, most)
	}
	if value > most || least > 0 && value < least {
		verdict, r.missed = "MISSED", true
	}
	fmt.Printf("%-46s %8.3f  %-6s (%s)  %s\n", what, value, verdict, goal, detail)
}
