//go:build linux

// Command simspeed measures the whole `bench simulate` process: its speed on
// plain text, and how its time and memory grow. Run it from the top of the
// checkout, with `make bench-simulate`.
package main

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	ormBusy         = "../shared/traces/orm-busy.txt.zst"
	ormBusyRequests = 5_000_000
	manyKeys        = 10_000_000
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "simspeed:", err)
		os.Exit(1)
	}
}

func run() error {
	bench := flag.String("bench", "./bench", "the `program` to measure")
	flag.Parse()
	dir, err := os.MkdirTemp("", "simspeed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	once, tenfold, wide := filepath.Join(dir, "once.txt"), filepath.Join(dir, "tenfold.txt"), filepath.Join(dir, "wide.txt")
	if err := cmp.Or(write(once, ormBusyTimes(1)), write(tenfold, ormBusyTimes(10)), write(wide, eachKeyTwice)); err != nil {
		return err
	}
	fmt.Println("| Input | Flags | Wall (s) | CPU (s) | Million requests a CPU second | Peak memory (MiB) |")
	fmt.Println("|---|---|--:|--:|--:|--:|")
	for _, j := range []job{
		{"orm-busy: 5M requests", once, ormBusyRequests, 7, "--policy allkeys-lru --max-keys 10000"},
		{"ten times over: 50M", tenfold, 10 * ormBusyRequests, 1, "--policy allkeys-lru --max-keys 10000"},
		{"orm-busy: 5M requests", once, ormBusyRequests, 3, "--policy optimal --max-keys 10000"},
		{"ten times over: 50M", tenfold, 10 * ormBusyRequests, 1, "--policy optimal --max-keys 10000"},
		{"10M keys, twice each", wide, 2 * manyKeys, 1, "--policy allkeys-lru --maxmemory 1gb"},
		{"orm-busy: 5M requests", once, ormBusyRequests, 1, "--server redis-8.8"},
	} {
		if err := j.report(*bench); err != nil {
			return err
		}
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

// eachKeyTwice names the keys in order, and then in a scattered order.
func eachKeyTwice(w io.Writer) error {
	var line []byte
	for _, stride := range []int64{1, 6_180_341} {
		for i := range int64(manyKeys) {
			line = append(strconv.AppendInt(append(line[:0], "user:"...), i*stride%manyKeys, 10), '\n')
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
	}
	return nil
}

type job struct {
	name, trace    string
	requests, runs int
	flags          string
}

type cost struct {
	wall, cpu time.Duration
	peakKiB   int64
}

// report prints the run with the median CPU time.
func (j job) report(bench string) error {
	var costs []cost
	for range j.runs {
		cmd := exec.Command(bench, append([]string{"simulate", "--trace", j.trace}, strings.Fields(j.flags)...)...)
		cmd.Stderr = os.Stderr
		began := time.Now()
		if err := cmd.Run(); err != nil {
			return err
		}
		state := cmd.ProcessState
		costs = append(costs, cost{time.Since(began), state.UserTime() + state.SystemTime(), int64(state.SysUsage().(*syscall.Rusage).Maxrss)}) //nolint:unconvert // 32 bits on some machines
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	c := costs[len(costs)/2]
	fmt.Printf("| %s | `%s` | %.2f | %.2f | %.1f | %d |\n",
		j.name, j.flags, c.wall.Seconds(), c.cpu.Seconds(), float64(j.requests)/1e6/c.cpu.Seconds(), c.peakKiB>>10)
	return nil
}
