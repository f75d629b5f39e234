// Command alarms tests bench compare on a real server. It counts the alarms in
// comparisons of the server with itself, and with itself slowed down.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/target"
)

type trials struct {
	bench, program       string
	same, slowed, repeat int
	duration             time.Duration
	slowdown             float64

	// backToBack puts all old runs before the new, as with a stored baseline.
	backToBack bool

	dir string
	// stalled is a twin of server, to be slowed down.
	server, stalled *target.Target
}

func main() {
	var t trials
	flag.StringVar(&t.bench, "bench", "./bench", "the bench `program`")
	flag.StringVar(&t.program, "server", "redis-server", "the `program` of Redis 7 or later")
	flag.IntVar(&t.same, "same", 20, "comparisons of the server with itself")
	flag.IntVar(&t.slowed, "slowed", 5, "comparisons with the server slowed down")
	flag.IntVar(&t.repeat, "repeat", 10, "runs on each side")
	flag.DurationVar(&t.duration, "duration", 200*time.Millisecond, "the length of a run")
	flag.Float64Var(&t.slowdown, "slowdown", 0.3, "the share of its time that the slowed server loses")
	flag.BoolVar(&t.backToBack, "back-to-back", false, "measure one side after the other, and not in turns")
	flag.Parse()
	if err := t.run(); err != nil {
		fmt.Fprintln(os.Stderr, "alarms:", err)
		os.Exit(1)
	}
}

func (t *trials) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	spec, err := target.Parse("spawn:" + t.program + " --enable-debug-command yes")
	if err != nil {
		return err
	}
	if t.server, err = target.Open(ctx, spec, target.Options{}); err != nil {
		return err
	}
	defer t.server.Close()
	if t.stalled, err = target.Open(ctx, spec, target.Options{}); err != nil {
		return err
	}
	defer t.stalled.Close()
	if t.dir, err = os.MkdirTemp("", "alarms-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.dir)

	fmt.Println("| New side | Comparisons | Regression (exit 1) | Could not tell (3) | Held (0) | Change in throughput |\n|---|--:|--:|--:|--:|--:|")
	falseAlarms, err := t.tally(ctx, "The same server", t.same, 0)
	if err != nil {
		return err
	}
	caught, err := t.tally(ctx, fmt.Sprintf("Stalled for %.0f%% of its time", 100*t.slowdown), t.slowed, t.slowdown)
	if err == nil && (falseAlarms*20 > t.same || caught < t.slowed) {
		err = errors.New("over 1 alarm in 20 was false, or a slowdown was missed")
	}
	return err
}

// tally prints a row, and returns the number of alarms.
func (t *trials) tally(ctx context.Context, title string, comparisons int, slowdown float64) (int, error) {
	if comparisons < 1 {
		return 0, nil
	}
	exits, changes := map[int]int{}, []float64{}
	for range comparisons {
		older, newer, err := t.measure(ctx, slowdown)
		if err != nil {
			return 0, err
		}
		exit, change, err := t.compare(ctx, older, newer)
		if err != nil {
			return 0, err
		}
		exits[exit]++
		changes = append(changes, change)
	}
	fmt.Printf("| %s | %d | %d | %d | %d | %+.0f%% to %+.0f%% |\n", title, comparisons, exits[1], exits[3], exits[0], slices.Min(changes), slices.Max(changes))
	return exits[1], nil
}

// measure returns the result files of the two sides.
func (t *trials) measure(ctx context.Context, slowdown float64) (older, newer string, err error) {
	older, newer = filepath.Join(t.dir, "old.json"), filepath.Join(t.dir, "new.json")
	oldTarget, newTarget := "old="+t.server.Addr(), "new="+t.server.Addr()
	if slowdown > 0 {
		newTarget = "new=" + t.stalled.Addr()
	}
	if !t.backToBack {
		return newer, newer, t.load(ctx, newer, slowdown, oldTarget, newTarget)
	}
	return older, newer, errors.Join(t.load(ctx, older, 0, oldTarget), t.load(ctx, newer, slowdown, newTarget))
}

func (t *trials) load(ctx context.Context, out string, slowdown float64, targets ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	running, finished := context.WithCancel(ctx)
	if slowdown > 0 {
		group.Go(func() error { return t.stall(ctx, running, slowdown) })
	}
	group.Go(func() error {
		defer finished()
		// With a pipeline, the server sets the pace and not the client.
		args := []string{
			"load", "--shared", "--keys", "1000", "--connections", "16", "--pipeline", "16",
			"--repeat", strconv.Itoa(t.repeat), "--duration", t.duration.String(), "--out", out,
		}
		output, err := exec.CommandContext(ctx, t.bench, append(args, targets...)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("bench load: %w: %s", err, output)
		}
		return nil
	})
	return group.Wait()
}

// stall keeps the server asleep for a share of the time, in naps of 2 ms, while running lasts.
func (t *trials) stall(ctx, running context.Context, share float64) error {
	const nap = 2 * time.Millisecond
	conn, err := t.stalled.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for due := time.Now(); running.Err() == nil; time.Sleep(time.Until(due)) {
		reply, err := conn.Do(ctx, "DEBUG", "SLEEP", fmt.Sprint(nap.Seconds()))
		if err != nil {
			return err
		} else if reply.Text != "OK" {
			return fmt.Errorf("DEBUG SLEEP gave %s", reply)
		}
		due = due.Add(time.Duration(float64(nap) / share))
	}
	return nil
}

// compare returns the gate's exit code, and the change in throughput in percent.
func (t *trials) compare(ctx context.Context, older, newer string) (exit int, change float64, err error) {
	var output bytes.Buffer
	gate := exec.CommandContext(ctx, t.bench, "compare", older, newer, "--old-target", "old", "--new-target", "new", "--format", "json")
	gate.Stdout, gate.Stderr = &output, os.Stderr
	ran := gate.Run()
	var comparison struct {
		Checks []struct {
			Figure string
			Change float64
		}
	}
	if err := json.Unmarshal(output.Bytes(), &comparison); err != nil {
		return 0, 0, fmt.Errorf("bench compare: %w", errors.Join(ran, err))
	}
	for _, check := range comparison.Checks {
		if check.Figure == "throughput" {
			return gate.ProcessState.ExitCode(), check.Change, nil
		}
	}
	return 0, 0, fmt.Errorf("bench compare did not judge throughput: %s", &output)
}
