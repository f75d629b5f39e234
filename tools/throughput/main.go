// Command throughput compares two servers under redis-benchmark: GET and SET, at
// pipeline 1 and 16. The servers take turns in short rounds, so that both meet
// the same noise, and a ratio is the median of the rounds' ratios.
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"github.com/evictbench/evictbench/internal/target"
)

type options struct {
	benchmark, subject, peer string
	rounds, requests, keys   int
	goal                     float64
}

func main() {
	var o options
	flag.StringVar(&o.benchmark, "benchmark", "redis-benchmark", "the redis-benchmark `program`")
	flag.StringVar(&o.subject, "subject", "./bench serve --addr 127.0.0.1:{port}", "the `command` that starts the server to measure")
	flag.StringVar(&o.peer, "peer", "redis-server", "the `command` that starts the server to compare it with")
	flag.IntVar(&o.rounds, "rounds", 21, "rounds for each figure")
	flag.IntVar(&o.requests, "requests", 50_000, "requests in a round at pipeline 1; ten times as many at 16")
	flag.IntVar(&o.keys, "keys", 100_000, "keys to spread the requests over")
	flag.Float64Var(&o.goal, "goal", 0.9, "fail below this ratio")
	flag.Parse()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "throughput:", err)
		os.Exit(1)
	}
}

func (o *options) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var addrs [2]string
	for i, command := range []string{o.subject, o.peer} {
		spec, err := target.Parse("spawn:" + command)
		if err != nil {
			return err
		}
		server, err := target.Open(ctx, spec, target.Options{})
		if err != nil {
			return err
		}
		defer server.Close()
		addrs[i] = server.Addr()
		if _, err := o.measure(ctx, addrs[i], "SET", 16); err != nil {
			return err
		}
	}
	fmt.Println("| Command | Pipeline | Subject, ops/s | Peer, ops/s | Ratio | Lowest and highest round |\n|---|--:|--:|--:|--:|--:|")
	worst := o.goal
	for _, pipeline := range []int{1, 16} {
		for _, command := range []string{"SET", "GET"} {
			ratio, err := o.compare(ctx, addrs, command, pipeline)
			if err != nil {
				return err
			}
			worst = min(worst, ratio)
		}
	}
	if worst < o.goal {
		return fmt.Errorf("a ratio of %.2f is below the goal of %.2f", worst, o.goal)
	}
	return nil
}

// compare prints a row of the table, and returns its ratio.
func (o *options) compare(ctx context.Context, addrs [2]string, command string, pipeline int) (float64, error) {
	var rates [2][]float64
	var ratios []float64
	for round := range max(o.rounds, 1) {
		for _, i := range []int{round % 2, 1 - round%2} {
			rate, err := o.measure(ctx, addrs[i], command, pipeline)
			if err != nil {
				return 0, err
			}
			rates[i] = append(rates[i], rate)
		}
		ratios = append(ratios, rates[0][round]/rates[1][round])
	}
	fmt.Printf("| %s | %d | %.0f | %.0f | %.2f | %.2f to %.2f |\n",
		command, pipeline, median(rates[0]), median(rates[1]), median(ratios), slices.Min(ratios), slices.Max(ratios))
	return median(ratios), nil
}

func (o *options) measure(ctx context.Context, addr, command string, pipeline int) (float64, error) {
	host, port, _ := net.SplitHostPort(addr)
	out, err := exec.CommandContext(ctx, o.benchmark, "-h", host, "-p", port, "-t", command, "--csv",
		"-P", strconv.Itoa(pipeline), "-n", strconv.Itoa(o.requests*min(pipeline, 10)), "-r", strconv.Itoa(o.keys)).Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", o.benchmark, err)
	}
	rows, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 2 || len(rows[1]) < 2 {
		return 0, fmt.Errorf("%s printed %q, not a header and one row", o.benchmark, out)
	}
	return strconv.ParseFloat(rows[1][1], 64)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
