package conform

import (
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/known"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/results"
)

func knownFrom(t *testing.T, path string, cases []plan.Case) known.Failures {
	t.Helper()
	known, err := known.Read(path, idsOf(cases))
	if err != nil {
		t.Fatal(err)
	}
	return known
}

func mixedCases(t *testing.T) []plan.Case {
	t.Helper()
	return slices.Concat(own(t, "a/good", "PING => PONG"), own(t, "a/bad", "PING => 1"), own(t, "b/bad", "PING => 2"),
		own(t, "b/future", "since 99.0 ; PING => 3"), own(t, "c/undecided", "slack 1ns ; PING => 4"))
}

func TestAnEntryIsStaleOnlyIfItPassesOrNamesNothing(t *testing.T) {
	t.Parallel()
	server, cases := embedded(t), mixedCases(t)
	for entry, want := range map[string]string{
		"a/bad": "", "a/*": "", "b/future": "", "c/undecided": "",
		"a/good": "passes now", "*/good": "passes now", "a/gone": "names no case", "a": "names no case", "z/*": "names no case",
	} {
		stale := check(t, server, suite.Config{Cases: cases, Known: knownFrom(t, fileWith(t, entry), cases)}).Stale
		if (len(stale) == 0) != (want == "") || want != "" && !strings.Contains(stale[0].Reason, want) {
			t.Errorf("%s is stale for %v, want %q", entry, stale, want)
		}
	}
	if stale := check(t, server, suite.Config{Cases: cases[1:], Known: knownFrom(t, fileWith(t, "a/good"), cases)}).Stale; stale != nil {
		t.Errorf("a case that was left out is stale: %v", stale)
	}
}

func TestKnownFailuresAreReadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	cases := mixedCases(t)
	known := knownFrom(t, fileWith(t, "\ufeff# ours\r\n\r\n  a/bad\t# not yet \r\nb/* later\r\nc/undecided"), cases)
	run := check(t, embedded(t), suite.Config{Cases: cases, Known: known})
	wantVerdict(t, run.Cases[0], results.VerdictPass, "")
	for i, reason := range map[int]string{1: "not yet", 2: "later", 4: "no reason given"} {
		if c := run.Cases[i]; c.Verdict != results.VerdictKnownFailure || c.Reason != reason {
			t.Errorf("%s is a %s for %q, want a known failure for %q", c.ID, c.Verdict, c.Reason, reason)
		}
	}
}

func TestUpdatingKeepsCommentsDropsStaleEntriesAndAddsFailures(t *testing.T) {
	t.Parallel()
	cases, path := mixedCases(t)[:3], fileWith(t, "# ours\na/good fixed\na/bad our reason\n")
	known := knownFrom(t, path, cases)
	run := check(t, embedded(t), suite.Config{Cases: cases, Known: known})
	if err := known.Update(path, run, nil); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if want := "# ours\na/bad our reason\nb/bad  The reply is wrong: PING\n"; string(text) != want || err != nil {
		t.Errorf("the file is %q (%v), want %q", text, err, want)
	}
	if failed := idsWith(run, results.VerdictFail); failed != nil || run.Stale != nil {
		t.Errorf("by the new file, %q fail and %v are stale", failed, run.Stale)
	}
}

func TestLuckDoesNotMakeAKnownFailureStale(t *testing.T) {
	t.Parallel()
	var reads atomic.Int64
	addr := proxy(t, embedded(t), on("GET", func(client net.Conn, args []string) []string {
		if reads.Add(1) > 3 {
			return answering(":1\r\n")(client, args)
		}
		return args
	}))
	cases := own(t, "racy", "repeat 2 ; GET $a => nil")
	run := check(t, targettest.Open(t, addr, shared), suite.Config{Cases: cases, Known: knownFrom(t, fileWith(t, "racy"), cases)})
	wantVerdict(t, run.Cases[0], results.VerdictKnownFailure, "")
}
