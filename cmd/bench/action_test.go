package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func readFromRoot(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// actionlint reads an action's inputs where a workflow uses it, and its steps only as those of a workflow.
func TestTheActionAndItsExampleAreValid(t *testing.T) {
	t.Parallel()
	action := readFromRoot(t, "action.yml")
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFromRoot(t, "docs/gate-a-server.md"))[1]
	_, steps, _ := strings.Cut(action, "  steps:\n")
	asWorkflow := `on:
  workflow_call:
    inputs:
      target: {type: string}
      known-failures: {type: string}
      args: {type: string}
      folder: {type: string}
jobs:
  action:
    runs-on: ubuntu-latest
    steps:
` + steps

	repository := t.TempDir()
	for path, text := range map[string]string{
		".git/HEAD": "", "action.yml": action, ".github/workflows/steps.yml": asWorkflow,
		".github/workflows/example.yml": regexp.MustCompile(`uses: \S+/evictbench@\S+`).ReplaceAllString(example, "uses: ./"),
	} {
		path = filepath.Join(repository, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	lint := exec.CommandContext(t.Context(), testenv.Program(t, "actionlint"))
	lint.Dir = repository
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

func TestTheActionFailsWithTheGateAndStillWritesItsReports(t *testing.T) {
	t.Parallel()
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(readFromRoot(t, "action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	self := startBench(t, "version").wantExit(t, exitHeld)
	if err := errors.Join(os.Symlink(self.Path, filepath.Join(folder, "bench")), os.WriteFile(filepath.Join(folder, "known file"), []byte("expire/*"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for known, want := range map[string]int{"": exitGateFailed, "known file": exitHeld} {
		step := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
		step.Dir = folder
		step.Env = append(self.Environ(), "PATH="+folder+string(os.PathListSeparator)+os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=summary", "FOLDER=out put",
			"TARGET="+targettest.SpawnArg(testenv.Server(t, testenv.Redis62)), "KNOWN_FAILURES="+known, "ARGS=--run '^expire/expire/overflow-\\w|no such $(case)'\n--timeout 1m")
		if out, _ := step.CombinedOutput(); step.ProcessState.ExitCode() != want {
			t.Fatalf("with %q, the exit code is %d, want %d:\n%s", known, step.ProcessState.ExitCode(), want, out)
		}
		for file, text := range map[string]string{"summary": "Not implemented", "out put/badge.svg": "3 wrong", "out put/junit.xml": "overflow-wraps"} {
			if got, err := os.ReadFile(filepath.Join(folder, file)); !strings.Contains(string(got), text) {
				t.Errorf("%s lacks %q (%v):\n%s", file, text, err, got)
			}
		}
	}
}
