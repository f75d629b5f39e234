//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// keys is the number of keys in bench's default workload, which the peers get too.
const keys = 10_000

type rig struct {
	bench, servers string
	rounds         int
	duration       time.Duration

	server *target.Target
	missed bool
}

// usage is what one process took. Its requests are the GETs that the server counted.
type usage struct {
	microsPerRequest float64
	requests         int64
	peakMB           float64
	load             *results.Load // for bench
}

func (r *rig) preloadPeers() error {
	conn, err := r.server.Dial(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	set := []string{"MSET"}
	for key := range keys {
		set = append(set, fmt.Sprintf("key:%012d", key), strings.Repeat("x", 100))
	}
	_, err = conn.Call(context.Background(), set...)
	return err
}

func (r *rig) hits() (int64, error) {
	info, err := r.server.Info(context.Background(), "stats")
	hits, _ := info.Int("keyspace_hits")
	return hits, err
}

func (r *rig) execute(program, args string) (usage, []byte, error) {
	before, err := r.hits()
	if err != nil {
		return usage{}, nil, err
	}
	cmd := exec.Command(program, strings.Fields(args)...)
	output, err := cmd.Output()
	if err != nil {
		return usage{}, nil, fmt.Errorf("%s %s: %w", program, args, err)
	}
	after, err := r.hits()
	state := cmd.ProcessState
	return usage{
		microsPerRequest: float64((state.UserTime() + state.SystemTime()).Microseconds()) / float64(after-before),
		requests:         after - before,
		peakMB:           float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6,
	}, output, err
}

// ours runs bench load with the given flags. Of two values for a flag, the later wins.
func (r *rig) ours(format string, args ...any) (usage, error) {
	used, output, err := r.execute(r.bench, fmt.Sprintf(
		"load %s --shared --format json --connections 50 --threads 1 --read-ratio 1 --value-size 100 --duration %v ",
		r.server.Addr(), r.duration)+fmt.Sprintf(format, args...))
	if err != nil {
		return usage{}, err
	}
	var file struct{ Runs []results.Run }
	if err := json.Unmarshal(output, &file); err != nil {
		return usage{}, err
	}
	used.load = file.Runs[0].Load
	return used, nil
}

// peer runs the benchmark of a server, such as redis-8.8.
func (r *rig) peer(server, format string, args ...any) (usage, error) {
	product, _, _ := strings.Cut(server, "-")
	host, port, _ := net.SplitHostPort(r.server.Addr())
	used, _, err := r.execute(filepath.Join(r.servers, server, "bin", product+"-benchmark"),
		fmt.Sprintf("-h %s -p %s -q -t get -c 50 -d 100 -r %d ", host, port, keys)+fmt.Sprintf(format, args...))
	return used, err
}

// interleave runs the programs in turn, round after round, and returns each one's runs.
func (r *rig) interleave(programs ...func() (usage, error)) ([][]usage, error) {
	runs := make([][]usage, len(programs))
	for range r.rounds {
		for i, program := range programs {
			used, err := program()
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], used)
		}
	}
	return runs, nil
}

func median(runs []usage, of func(usage) float64) float64 {
	var values []float64
	for _, run := range runs {
		values = append(values, of(run))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
