package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// runLoad runs a short test, and returns what it stored and the error that sets its exit code.
func runLoad(t *testing.T, args ...string) ([]results.Run, error) {
	t.Helper()
	out, cmd := filepath.Join(t.TempDir(), "load.json"), newLoadCommand()
	cmd.SetArgs(append([]string{"--out", out, "--duration", "100ms", "--rate", "1000", "--keys", "100", "--connections", "2"}, args...))
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	runs, _ := results.ReadFile(out) // a refused test stores nothing
	return runs, err
}

func TestLoadExitCodes(t *testing.T) {
	t.Parallel()
	full := targettest.SpawnArg(testenv.Redis(t), "--maxmemory", "1")
	for want, commands := range map[int][][]string{
		exitHeld:       {{"--slo", "errors<50%,p50<10s"}, {full}},
		exitGateFailed: {{"--slo", "p50<1us"}, {"--slo", "hit_ratio>0%", "--read-ratio", "0"}, {full, "--read-ratio", "0"}},
	} {
		for _, args := range commands {
			if runs, err := runLoad(t, args...); exitCode(err) != want || len(runs) != 1 {
				t.Errorf("load %q: %v with %d runs, want exit %d with one", args, err, len(runs), want)
			}
		}
	}
}

func TestLoadNamesTheFlagAtFault(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--rate -1": "--rate must", "--rate NaN": "--rate must", "--duration 0s": "--duration must", "--warmup -1s": "--warmup must",
		"--connections 0": "--connections must", "--pipeline 0": "--pipeline must", "--threads 3": "one for each thread",
		"--connections 50000 --pipeline 64": "times --pipeline", "--repeat 0": "--repeat must", "--keys 0": "above 0",
		"--read-ratio 90": "between 0 and 1", "--workload nope": "the presets are", "--find-max-rate": "needs --slo",
		"--arrivals trace": "needs --trace", "--speed 2": "--speed needs", "--shard 1/2 --repeat 2": "no --repeat",
		"--start-at 2001-01-01T00:00:00Z": "is past", "--metrics-addr 9100": "--metrics-addr",
		"--requests 0": "--requests must", "--reconnect-every 0": "--reconnect-every must", "--requests 999999999999": "over 168h",
		"--requests 5 --find-max-rate": "no --requests",
		"--literal":                    "needs a trace", "--key-prefix app:*": "--key-prefix is", "--value-size 500000000 --pipeline 100": "at most 4 GiB",
	} {
		if runs, err := runLoad(t, strings.Fields(args)...); exitCode(err) != exitUsage || !strings.Contains(err.Error(), want) || runs != nil {
			t.Errorf("load %s: %v, want wrong usage with %q and no result", args, err, want)
		}
	}
}

func TestRepeatsAreInterleavedAndEachStartsEmpty(t *testing.T) {
	t.Parallel()
	runs, err := runLoad(t, "a=reference", "b="+targettest.SpawnArg(testenv.Redis(t)), "--repeat", "2", "--workload", "uniform")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, run := range runs {
		if names = append(names, run.Target.Name); run.Load.Misses < 20 {
			t.Errorf("run %d missed %d times, so it did not start empty", len(names), run.Load.Misses)
		}
	}
	if want := []string{"a", "b", "a", "b"}; !slices.Equal(names, want) {
		t.Errorf("runs are of %q, want %q", names, want)
	}
}

func TestRunsThatDifferInRequestsReconnectsOrKeptKeysAreNotComparable(t *testing.T) {
	t.Parallel()
	plain, err := runLoad(t)
	if err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{"--requests 10": "requests", "--reconnect-every 10": "reconnects", "--keep-keys": "keys"} {
		runs, err := runLoad(t, strings.Fields(args)...)
		if err != nil {
			t.Fatal(err)
		}
		if differences := table.Differences(&plain[0], &runs[0]); len(differences) != 1 || differences[0].First.Name != want {
			t.Errorf("a run with %s differs in %v, want %s", args, differences, want)
		}
	}
}

func TestARefusedLoadOverwritesNothing(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "kept")
	const older = "an older log\n"
	if err := os.WriteFile(file, []byte(older), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := runLoad(t, "--start-at", "1", "--hdr-log", file)
	if kept, _ := os.ReadFile(file); exitCode(err) != exitUsage || string(kept) != older {
		t.Errorf("load gave %v, and the file holds %q; want wrong usage and no change", err, kept)
	}
}

func TestATraceFromAPipeIsReplayedOnEveryTarget(t *testing.T) {
	t.Parallel()
	out, cmd := filepath.Join(t.TempDir(), "load.json"), newLoadCommand()
	cmd.SetArgs([]string{"a=reference", "b=reference", "--trace", "-", "--requests", "3", "--connections", "1", "--quiet", "--out", out})
	cmd.SetIn(strings.NewReader("x\ny\nx\nx\n"))
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	runs, err := results.ReadFile(out)
	if err != nil || len(runs) != 2 {
		t.Fatalf("%d runs, %v; want two", len(runs), err)
	}
	for _, run := range runs {
		if l := run.Load; l.Hits != 1 || l.Misses != 2 {
			t.Errorf("%s had %d hits and %d misses, want 1 and 2", run.Target.Name, l.Hits, l.Misses)
		}
	}
}
