package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/testenv"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "results", "testdata", "schema1", name)
}

// edited returns a copy of a fixture, with the first old replaced.
func edited(t *testing.T, name, old, replacement string) string {
	t.Helper()
	content, err := os.ReadFile(fixture(t, name))
	if err != nil || !strings.Contains(string(content), old) {
		t.Fatalf("%s lacks %s (%v)", name, old, err)
	}
	path := filepath.Join(t.TempDir(), "edited.json")
	if err := os.WriteFile(path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReportAndCompareExitCodes(t *testing.T) {
	conform, load := fixture(t, "conform.json"), fixture(t, "load.json")
	broken := edited(t, "conform.json", `"verdict": "pass"`, `"verdict": "fail"`)
	newer := edited(t, "conform.json", `"schema": 1`, `"schema": 2`)
	for _, c := range []struct {
		args []string
		exit int
		says string
	}{
		{[]string{"report", conform, load}, exitHeld, "To repeat"},
		{[]string{"report", conform, newer}, exitUsage, "edited.json: the file has schema 2"},
		{[]string{"report", "absent.json"}, exitUsage, "absent.json"},
		{[]string{"report", conform, "--plot", "charts.svg"}, exitUsage, "no chart to draw"},
		{[]string{"compare", conform, conform}, exitHeld, "No regression"},
		{[]string{"compare", conform, broken}, exitGateFailed, "REGRESSION: 1 worse"},
		{[]string{"compare", broken, conform}, exitHeld, "better"},
		{[]string{"compare", load, load}, exitUnfinished, "too few runs to tell (2 old, 2 new)"},
		{[]string{"compare", conform, newer}, exitUsage, "use a newer bench"},
		{[]string{"compare", load, load, "--threshold", "0.1"}, exitUsage, "write 0.1% or 10%"},
		{[]string{"compare", load, load, "--only", "speed"}, exitUsage, "want one of conform"},
	} {
		p := startBench(t, c.args...).wantExit(t, c.exit)
		if output := p.stdout.String() + p.stderr.String(); !strings.Contains(output, c.says) {
			t.Errorf("bench %q does not say %q:\n%s", c.args, c.says, output)
		}
	}
}

func TestReportJoinsFilesAndDrawsTheirCharts(t *testing.T) {
	p := startBench(t, "report", fixture(t, "conform.json"), fixture(t, "load.json"), "--out", "both.json", "--plot", "charts.svg").wantExit(t, exitHeld)
	if joined := printed(t, "report", filepath.Join(p.Dir, "both.json")); joined != p.stdout.String() {
		t.Errorf("the joined file gives\n%s\nand its parts\n%s", joined, &p.stdout)
	}
	if picture, err := os.ReadFile(filepath.Join(p.Dir, "charts.svg")); err != nil || !strings.Contains(string(picture), "Latency by percentile") {
		t.Errorf("the picture lacks the latency by percentile (%v)", err)
	}
}
