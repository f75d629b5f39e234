//go:build unix

package main

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestTheScorecardOfASpawnedAndARunningServer(t *testing.T) {
	t.Setenv(scaleVariable, "0.002")
	running := targettest.Spawn(t, testenv.Redis(t), "--maxmemory", "1gb", "--maxmemory-policy", "volatile-ttl")
	conn := targettest.Dial(t, running)
	before, path := settingsOf(t, conn), filepath.Join(t.TempDir(), "card.json")
	p := startBench(t, "run", "--rows", "request-cpu|keys-held/large-strings", "--dedicated", "--timeout", "1m", "--out", path,
		"a="+targettest.SpawnArg(testenv.Redis(t)), "b="+running.Addr()).wantExit(t, exitHeld)
	if after, keys := settingsOf(t, conn), targettest.Call(t, conn, "DBSIZE").Int; after != before || keys != 0 {
		t.Errorf("it leaves %d keys and the settings %s, which were %s", keys, after, before)
	}
	runs, err := results.ReadFile(path)
	if err != nil || len(runs) != 2 {
		t.Fatalf("it stores %+v, %v; want a run a target", runs, err)
	}
	for _, run := range runs {
		for _, row := range run.Scorecard.Rows {
			if row.Value == nil || *row.Value <= 0 || *row.Low > *row.Value || *row.High < *row.Value || row.Verdict == nil {
				t.Errorf("%s has the row %+v, want a figure in its interval, and a verdict", run.Target.Name, row)
			}
		}
	}
	const verdict = `(leads by|the same|cannot tell)`
	for format, want := range map[string]string{
		"table": `request-cpu/at-limit +│ lower +│ .*` + verdict,
		"junit": `(?s)<testcase name="request-cpu/with-room" classname="b.scorecard">.*` + verdict,
		"html":  `(?s)<h2>Conclusions</h2>\s*<div class="pictures">.*<svg.*(Choose it for|No server has a lead).*<table>.*` + verdict,
	} {
		if got := startBench(t, "report", path, "--format", format).wantExit(t, exitHeld).stdout.String(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("the %s does not match %s:\n%s", format, want, got)
		}
	}
	if !regexp.MustCompile(verdict).Match(p.stdout.Bytes()) {
		t.Errorf("the run prints no verdict:\n%s", &p.stdout)
	}
	startBench(t, "run", "--rows", "no-such-row").wantExit(t, exitUsage)
}
