//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/evictbench/evictbench/tools/internal/tool"
)

const (
	ormBusy         = "../shared/traces/orm-busy.txt.zst"
	ormBusyRequests = 5_000_000
)

// measureSimulator measures the whole `bench simulate` process: its speed on
// plain text, and how its time and memory grow.
func measureSimulator(ctx context.Context) error {
	parseFlags()
	dir, err := os.MkdirTemp("", "simspeed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	once, tenfold := filepath.Join(dir, "once.txt"), filepath.Join(dir, "tenfold.txt")
	if err := cmp.Or(write(once, ormBusyTimes(1)), write(tenfold, ormBusyTimes(10))); err != nil {
		return err
	}
	fmt.Println("| Input | Flags | Wall (s) | CPU (s) | Million requests a CPU second | Peak memory (MiB) |")
	fmt.Println("|---|---|--:|--:|--:|--:|")
	for _, j := range []struct {
		name, trace string
		requests    float64
		runs        int
		flags       string
	}{
		{"orm-busy: 5M requests", once, ormBusyRequests, 7, "--policy allkeys-lru --max-keys 10000"},
		{"ten times over: 50M", tenfold, 10 * ormBusyRequests, 1, "--policy allkeys-lru --max-keys 10000"},
		{"orm-busy: 5M requests", once, ormBusyRequests, 3, "--policy optimal --max-keys 10000"},
		{"ten times over: 50M", tenfold, 10 * ormBusyRequests, 1, "--policy optimal --max-keys 10000"},
		{"orm-busy: 5M requests", once, ormBusyRequests, 1, "--server redis-8.8"},
	} {
		args := append([]string{"simulate", "--trace", j.trace}, strings.Fields(j.flags)...)
		runs, err := inTurns(j.runs, func() (tool.Process, error) { return tool.Run(ctx, nil, tool.Bench, args...) })
		if err != nil {
			return err
		}
		slices.SortFunc(runs[0], func(a, b tool.Process) int { return cmp.Compare(a.CPU(), b.CPU()) })
		middle := runs[0][j.runs/2]
		cpu := middle.CPU().Seconds()
		fmt.Printf("| %s | `%s` | %.2f | %.2f | %.1f | %.0f |\n", j.name, j.flags, middle.Wall.Seconds(), cpu, j.requests/1e6/cpu, peakBytes(middle)/(1<<20))
	}
	return nil
}

func write(path string, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(content(buffered), buffered.Flush(), file.Close())
}

func ormBusyTimes(times int) func(io.Writer) error {
	return func(w io.Writer) error {
		for range times {
			file, err := os.Open(ormBusy)
			if err != nil {
				return err
			}
			text, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
			if err == nil {
				_, err = text.WriteTo(w)
			}
			if err := cmp.Or(err, file.Close()); err != nil {
				return err
			}
		}
		return nil
	}
}
