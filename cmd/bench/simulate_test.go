package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/results"
)

func runSimulate(t *testing.T, stdin, flags string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(t.Output())
	root.SetArgs(strings.Fields("simulate " + flags))
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestSimulateReadsStandardInputAsOftenAsItNeeds(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for policies, wantHits := range map[string]int64{"exact-lru": 0, "optimal": 3, "optimal,allkeys-lru --goal-hit-ratio 0.5": 3} {
		out, err := runSimulate(t, strings.Repeat("a\nb\nc\n", 3), "--trace - --max-keys 2 --format json --policy "+policies)
		var file struct{ Runs []results.Run }
		if err != nil || json.Unmarshal([]byte(out), &file) != nil {
			t.Fatalf("--policy %s: %v, with %q", policies, err, out)
		}
		if p := file.Runs[0].Simulation.Points[0]; p.Requests != 9 || p.Hits != wantHits || p.MaxMemory != nil || *p.MaxKeys != 2 {
			t.Errorf("--policy %s gives %+v, want %d hits in 9", policies, p.Point, wantHits)
		}
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("a temporary file is left: %v", left)
	}
}

func TestSimulateShowsAGridButListsEveryPointInCSV(t *testing.T) {
	const flags = "--requests 2000 --maxmemory 900kb,1mb --format "
	table, err := runSimulate(t, "", flags+"markdown")
	if err != nil || strings.Contains(table, "optimal, 1mb") || !strings.Contains(table, "| optimal ") || !strings.Contains(table, "maxmemory-policy ") {
		t.Errorf("%v, with the page:\n%s", err, table)
	}
	if csv, err := runSimulate(t, "", flags+"csv"); err != nil || !strings.Contains(csv, `"optimal, 1mb"`) {
		t.Errorf("%v, with the CSV:\n%s", err, csv)
	}
}

func TestSimulateNamesWhatIsWrongWithItsFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--maxmemory 1.5gb":    "1.5gb",
		"--maxmemory 1mb,,2mb": "no number",
		"--max-keys 10,000":    "a comma starts the next count",
		"--max-keys -1":        "not a count",
		"--policy lru":         "allkeys-lru",
		"--goal-hit-ratio 95":  "such as 0.95",
		"--rate 0":             "--rate",
		"--rate -1":            "rate",
		"--literal":            "needs --trace",
		"--warmup -1s":         "--warmup",
		"--trace no-such-file": "no-such-file",
		"--workload nonesuch":  "presets",
	} {
		if _, err := runSimulate(t, "", flags); exitCode(err) != exitUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives exit code %d and %v, want 2 and %q", flags, exitCode(err), err, want)
		}
	}
}
