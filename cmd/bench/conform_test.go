package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func TestConformTakesAServerFromFailingToGated(t *testing.T) {
	t.Parallel()
	old, known := targettest.SpawnArg(testenv.Server(t, testenv.Redis62)), filepath.Join(t.TempDir(), "known")
	gate := func(code int, want, server string, flags ...string) {
		t.Helper()
		p := startBench(t, append([]string{"conform", server, "--timeout", "1m", "--run", "^expire/expire/overflow-wraps"}, flags...)...).wantExit(t, code)
		if got := p.stdout.String() + p.stderr.String(); !strings.Contains(got, want) {
			t.Errorf("%q printed no %q:\n%s", flags, want, got)
		}
	}
	gate(exitGateFailed, "paste into redis-cli", old)
	gate(exitGateFailed, `<testsuites tests="1" failures="1"`, old, "--format", "junit")
	gate(exitUsage, "no such file", old, "--known-failures", known)
	gate(exitHeld, "known failures", old, "--write-known-failures", known)
	gate(exitHeld, "known failures", old, "--known-failures", known)
	gate(exitGateFailed, "it passes now", spec.Reference, "--known-failures", known)
	gate(exitGateFailed, "bench: reference: 1 stale in the known failures", spec.Reference, "--known-failures", known, "--format", "badge")
	gate(exitHeld, "passed", spec.Reference, "--write-known-failures", known)
	gate(exitHeld, "passed", spec.Reference, "--known-failures", known)

	running := targettest.Open(t, spec.Reference, target.Options{}).Addr()
	gate(exitHeld, "needs --dedicated", running, "--run", "^oom/zero")
	gate(exitGateFailed, "skipped under --fail-on-skip (oom/zero-is-no-limit: needs --dedicated", running, "--run", "^oom/zero", "--fail-on-skip", "--format", "csv")
	gate(exitHeld, "passed", running, "--run", "^oom/zero", "--fail-on-skip", "--dedicated")
}

func TestConformListsWithoutConnecting(t *testing.T) {
	t.Parallel()
	p := startBench(t, "conform", "spawn:./no-such-server", "--list", "--run", "^oom/multi/get$", "--format", "json").wantExit(t, exitHeld)
	var listed []struct {
		ID, Rule  string
		Since     []string
		Dedicated bool
	}
	if err := json.Unmarshal(p.stdout.Bytes(), &listed); err != nil || len(listed) != 1 {
		t.Fatalf("%v: %s", err, &p.stdout)
	}
	if c := listed[0]; c.ID != "oom/multi/get" || c.Rule == "" || len(c.Since) != 2 || !c.Dedicated {
		t.Errorf("got %+v", c)
	}
}

func TestTheManualNamesOnlyFlagsThatExist(t *testing.T) {
	t.Parallel()
	flags := newConformCommand().Flags()
	for _, flag := range regexp.MustCompile("[ `]--([a-z-]+)").FindAllStringSubmatch(readFromRoot(t, "docs/gate-a-server.md"), -1) {
		ofTheServer := slices.Contains([]string{"port", "dir", "memory", "evict"}, flag[1])
		if !ofTheServer && flags.Lookup(flag[1]) == nil {
			t.Errorf("the manual names --%s, which bench conform lacks", flag[1])
		}
	}
}
