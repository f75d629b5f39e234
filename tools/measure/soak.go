//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

// gate is one server under the known failures that one run has written for it.
type gate struct {
	label string
	args  []string // of bench conform
	known string
	lines int
	// greenQuiet and greenBusy count the runs of each half that exited with 0.
	greenQuiet, greenBusy int
	// seconds are those of the writing run, and then of each other.
	seconds []float64
}

// soak does what a user does: it writes each server's known failures once, and then runs the gate
// many times, the second half of them beside a busy loop on every core. Each must exit with 0.
func soak(ctx context.Context) error {
	runs := flag.Int("runs", 20, "gate runs on each target")
	jobs := flag.Int("jobs", 4, "targets at a time")
	only := flag.String("run", "", "run only the cases whose id matches this `regexp`")
	servers := addSoakFlags()
	parseFlags()
	folder, err := os.MkdirTemp("", "soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	defer servers.stop()
	gates, err := servers.gates(ctx, folder)
	if err != nil {
		return err
	}
	if len(gates) == 0 || *runs < 2 || *jobs < 1 {
		return errors.New("usage: measure soak [-runs N] [-jobs N] [-run REGEXP] [-running TARGET] [-oddities NAMES] [TARGET]..., with at least 2 runs")
	}
	for i, g := range gates {
		g.known, g.args = filepath.Join(folder, strconv.Itoa(i)), append(g.args, "--fail-on-skip", "--run", *only)
	}
	each := func(work func(g *gate) error) error {
		var group errgroup.Group
		group.SetLimit(*jobs)
		for _, g := range gates {
			group.Go(func() error { return work(g) })
		}
		return group.Wait()
	}
	quiet := *runs / 2
	if err := each(func(g *gate) error { return g.write(ctx) }); err != nil {
		return err
	}
	if err := each(func(g *gate) error { return g.run(ctx, 1, quiet, &g.greenQuiet) }); err != nil {
		return err
	}
	defer keepCoresBusy(ctx)()
	if err := each(func(g *gate) error { return g.run(ctx, quiet+1, *runs, &g.greenBusy) }); err != nil {
		return err
	}
	return reportSoak(gates, quiet, *runs-quiet)
}

func keepCoresBusy(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	for range runtime.NumCPU() {
		go func() {
			for ctx.Err() == nil { //nolint:revive // a busy loop
			}
		}()
	}
	return stop
}

// write leaves a gate with no file, and so with no green run, if the writing run does not finish.
func (g *gate) write(ctx context.Context) error {
	run, process, err := tool.Measure(ctx, slices.Concat([]string{"conform", "--write-known-failures", g.known}, g.args)...)
	g.label, g.seconds = strings.TrimSpace(strings.Replace(g.label, ownName, run.Target.Name, 1)), []float64{process.Wall.Seconds()}
	if err != nil {
		log.Printf("%s, the writing run: %v", g.label, err)
		return ctx.Err()
	}
	text, err := os.ReadFile(g.known)
	g.lines = strings.Count(string(text), "\n")
	return err
}

// run runs the gate once with each seed, counts the green runs, and explains the others.
func (g *gate) run(ctx context.Context, firstSeed, lastSeed int, green *int) error {
	for seed := firstSeed; seed <= lastSeed && ctx.Err() == nil; seed++ {
		run, process, err := tool.Measure(ctx, slices.Concat([]string{"conform", "--known-failures", g.known, "--seed", strconv.Itoa(seed)}, g.args)...)
		g.seconds = append(g.seconds, process.Wall.Seconds())
		switch {
		case err != nil:
			log.Printf("%s, seed %d: %v", g.label, seed, err)
		case process.Success():
			*green++
		default:
			log.Printf("%s, seed %d: exit code %d; stale: %v; warnings: %q", g.label, seed, process.ExitCode(), run.Conform.Stale, run.Warnings)
			for _, c := range run.Conform.Cases {
				if results.FailsGate(run.Conform, c) || c.Verdict == results.VerdictInconclusive {
					log.Printf("  %s %s: %s", c.Verdict, c.ID, results.Summary(c))
				}
			}
		}
	}
	return ctx.Err()
}

func reportSoak(gates []*gate, quiet, busy int) error {
	width := slices.Max(lists.Map(gates, func(g *gate) int { return len(g.label) }))
	red := 0
	for _, g := range gates {
		fmt.Printf("%-*s  %3d lines in %3.0f s; green in %d of %d quiet runs and %d of %d busy; median %.0f s, longest %.0f s\n",
			width, g.label, g.lines, g.seconds[0], g.greenQuiet, quiet, g.greenBusy, busy, lists.Median(g.seconds[1:]), slices.Max(g.seconds[1:]))
		red += quiet + busy - g.greenQuiet - g.greenBusy
	}
	if red > 0 {
		return fmt.Errorf("%d runs were not green", red)
	}
	return nil
}
