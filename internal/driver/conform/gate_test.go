package conform

import (
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/results"
)

const persists = "SET $a v EX 100 ; PERSIST $a ; TTL $a => -1"

func withSwitches(t *testing.T, names ...string) *target.Target {
	t.Helper()
	return targettest.Open(t, oddities.Start(t, names...), shared)
}

func alike(t *testing.T, n int, lines string) (cases []plan.Case) {
	t.Helper()
	for i := range n {
		cases = append(cases, own(t, "alike/"+strconv.Itoa(i), lines)...)
	}
	return cases
}

// gate runs cases under a known-failures file with this text.
func gate(t *testing.T, server *target.Target, cases []plan.Case, text string) *results.Conform {
	t.Helper()
	return check(t, server, suite.Config{Cases: cases, Known: knownFrom(t, fileWith(t, text), cases)})
}

func written(t *testing.T, server *target.Target, cases []plan.Case) string {
	t.Helper()
	text, err := os.ReadFile(writeKnown(t, server, suite.Config{Cases: cases}))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// spoiling has STRLEN reply 1 whenever spoils says so. It is told how many there have been.
func spoiling(t *testing.T, spoils func(nth int64) bool) *target.Target {
	t.Helper()
	var seen atomic.Int64
	return targettest.Open(t, proxy(t, embedded(t), on("STRLEN", func(client net.Conn, args []string) []string {
		if spoils(seen.Add(1)) {
			return answering(":1\r\n")(client, args)
		}
		return args
	})), shared)
}

func TestAnEntryWithAQuestionMarkMayPassOrFail(t *testing.T) {
	t.Parallel()
	if run := gate(t, embedded(t), mixedCases(t)[:3], "?a/{good,bad},gone\n? b/*  why"); outcome(run) != results.Held || run.Cases[2].Reason != "why" {
		t.Errorf("the run is %+v", run)
	}
}

func TestAfterOneWriteAFaultThatComesAndGoesKeepsTheGateGreen(t *testing.T) {
	t.Parallel()
	for _, oneIn := range []string{"2", "7", "30", "100"} {
		t.Run(oneIn, func(t *testing.T) {
			t.Parallel()
			server, cases := withSwitches(t, "persist-fails-sometimes="+oneIn), alike(t, 3, persists)
			text, met := written(t, server, cases), 0
			for met < 2 {
				run := gate(t, server, cases, text)
				if met += len(idsWith(run, results.VerdictKnownFailure)); outcome(run) != results.Held {
					t.Fatalf("%q fail and %v are stale under:\n%s", idsWith(run, results.VerdictFail), run.Stale, text)
				}
			}
		})
	}
}

func TestAWritingRunMarksAFailureThatPassesLater(t *testing.T) {
	t.Parallel()
	server := spoiling(t, func(nth int64) bool { return nth <= 2 })
	cases := slices.Concat(own(t, "a/spell", "wait 210ms ; STRLEN $a => 0"), own(t, "a/steady", "PING => 1"))
	if text := written(t, server, cases); !strings.Contains(text, "\na/steady  The reply is wrong: PING\n?a/spell  The reply is wrong: STRLEN\n") {
		t.Errorf("the file is:\n%s", text)
	}
}

func TestOnlyAFaultThatAWritingRunCouldMissIsPutDownToChance(t *testing.T) {
	t.Parallel()
	const sameSymptom = "?other  The reply is wrong: STRLEN"
	for name, c := range map[string]struct {
		spoils func(nth int64) bool
		cases  int
		known  string
		want   results.Outcome
	}{
		"once":                     {func(n int64) bool { return n == 1 }, 1, "", results.Held},
		"always":                   {func(int64) bool { return true }, 1, "", results.Failed},
		"always, as a listed one":  {func(int64) bool { return true }, 1, sameSymptom, results.Failed},
		"often":                    {func(n int64) bool { return n%4 == 1 }, 1, "", results.Failed},
		"often, as a listed one":   {func(n int64) bool { return n%4 == 1 }, 1, sameSymptom, results.Held},
		"in some case of each run": {func(n int64) bool { return n%20 == 1 }, 20, "", results.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if run := gate(t, spoiling(t, c.spoils), alike(t, c.cases, "STRLEN $a => 0"), c.known); outcome(run) != c.want {
				t.Errorf("the outcome is %v, want %v: %+v", outcome(run), c.want, run.Cases)
			}
		})
	}
}

func TestAPlainRunFailsForARareFaultAndAGateWarnsOfIt(t *testing.T) {
	t.Parallel()
	once, cases := func(n int64) bool { return n == 1 }, own(t, "rare", "STRLEN $a => 0")
	wantVerdict(t, check(t, spoiling(t, once), suite.Config{Cases: cases}).Cases[0], results.VerdictFail, "")
	run, err := Run(t.Context(), spoiling(t, once), suite.Config{Cases: cases, Known: knownFrom(t, fileWith(t, ""), cases)})
	if err != nil || !run.Conform.Cases[0].Intermittent || !strings.Contains(strings.Join(run.Warnings, ""), "too rare to be taken for new: rare (STRLEN") {
		t.Errorf("the warnings are %q (%v)", run.Warnings, err)
	}
}

func TestAGateThatFailsFastGoesOnAfterARareFault(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(own(t, "rare", "STRLEN $a => 0"), own(t, "new", "WATCH $a ; PING => error ERR")) // in a later batch
	run := check(t, spoiling(t, func(n int64) bool { return n == 1 }), suite.Config{Cases: cases, FailFast: true, Known: knownFrom(t, fileWith(t, ""), cases)})
	if failed := idsWith(run, results.VerdictFail); !slices.Equal(failed, []string{"new"}) {
		t.Errorf("%q fail", failed)
	}
}

func TestAnEntryThatFailsOnlyInAReplayIsNotStale(t *testing.T) {
	t.Parallel()
	var lastBatch atomic.Bool
	addr := proxy(t, embedded(t), func(client net.Conn, args []string) []string {
		if args[0] == "WATCH" {
			lastBatch.Store(true)
		} else if args[0] == "STRLEN" && lastBatch.Load() {
			return answering(":1\r\n")(client, args)
		}
		return args
	})
	cases := slices.Concat(own(t, "spell", "STRLEN $a => 0"), own(t, "later", "WATCH $a => OK"))
	if run := gate(t, targettest.Open(t, addr, shared), cases, "spell"); outcome(run) != results.Held || !run.Cases[0].Intermittent {
		t.Errorf("the run is %+v", run)
	}
}

func TestAPassThatCameTooLateMakesNoEntryStale(t *testing.T) {
	t.Parallel()
	if run := gate(t, embedded(t), own(t, "late", "slack 1ns ; PING => PONG"), "late"); outcome(run) != results.Held {
		t.Errorf("%v are stale", run.Stale)
	}
}

func TestEachCaseOfACauseIsStaleOnceItIsMended(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(alike(t, 2, persists), own(t, "alike/set", "SET $a v EX 100 ; SET $a v ; TTL $a => -1"))
	path := fileWith(t, "# ours\nalike/{0,1,set}  until 2.0\n")
	config := suite.Config{Cases: cases, Known: knownFrom(t, path, cases)}
	mended := withSwitches(t, "persist-keeps-ttl")
	if stale := check(t, mended, config).Stale; len(stale) != 1 || stale[0].Entry != "alike/set" {
		t.Errorf("%v are stale", stale)
	}
	_, err := RunAndRecord(t.Context(), mended, config, path)
	if text, _ := os.ReadFile(path); err != nil || string(text) != "# ours\nalike/{0,1}  until 2.0\n" {
		t.Errorf("the file is %q (%v)", text, err)
	}
}

func TestARaceIsOneCauseThatNamesAllItsCommands(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(
		own(t, "a/ping/rule", "PING => error ERR"), own(t, "a/echo-twice/rule", "ECHO x => error ERR"), own(t, "a/strlen/rule", "STRLEN $a => 0"),
	)
	run := check(t, spoiling(t, func(n int64) bool { return n%5 == 0 }), suite.Config{Cases: cases})
	if len(run.Causes) != 1 || run.Causes[0].Summary != "What should be refused is accepted: ECHO, PING, STRLEN" || run.Causes[0].Cases[2] != "a/strlen/rule" {
		t.Errorf("the causes are %+v", run.Causes)
	}
}

func TestARaceIsKnownForEachCommandOfItsRuleAndNoOther(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(
		own(t, "a/ping/rule", "PING => PONG"), own(t, "a/echo/rule", "ECHO x => error ERR"), own(t, "a/type/rule", "TYPE $a => 1"), own(t, "a/echo/other", "ECHO x => error ERR"),
	)
	run := gate(t, embedded(t), cases, "?a/ping/rule  What should be refused is accepted: PING")
	if failed := idsWith(run, results.VerdictFail); !slices.Equal(failed, []string{"a/type/rule", "a/echo/other"}) {
		t.Errorf("%q fail", failed)
	}
}

func TestAKeyThatDoesNotExpireIsOneCauseHoweverItIsMet(t *testing.T) {
	t.Parallel()
	const expired = "SET $a v PX 20 ; wait 30ms ; "
	run := check(t, targettest.Open(t, oddities.Start(t, "expires-late-sometimes=1"), dedicated), suite.Config{Cases: slices.Concat(
		own(t, "read", expired+"GET $a => nil"), own(t, "written", expired+"APPEND $a x => 1"), own(t, "typed", expired+"LPUSH $a x => 1"),
		own(t, "listed", expired+"KEYS $a => []"), own(t, "queued", expired+"MULTI ; GET $a ; PING ; EXEC => [nil PONG]"),
		own(t, "expired/aftermath", expired+"APPEND $a x ; TTL $a => -1"),
	)})
	if len(run.Causes) != 1 || len(run.Causes[0].Cases) != 6 || run.Causes[0].Gravity != results.GravityData {
		t.Errorf("the causes are %+v", run.Causes)
	}
}

func TestActingOnAnExpiredKeyRanksWithLostDataAndASpellingDoesNot(t *testing.T) {
	t.Parallel()
	addr := proxy(t, embedded(t), func(client net.Conn, args []string) []string {
		switch {
		case args[0] == "SET" && slices.Contains(args, "NX"):
			return answering("$-1\r\n")(client, args)
		case args[0] == "ZSCORE":
			return answering("$4\r\n-Inf\r\n")(client, args)
		}
		return args
	})
	run := check(t, targettest.Open(t, addr, shared), suite.Config{Cases: slices.Concat(
		own(t, "spelling", `ZADD $a -inf m ; ZSCORE $a m => "-inf"`),
		own(t, "missing", "SET $a w NX => OK"),
		own(t, "expired", "SET $a v PX 20 ; wait 30ms ; SET $a w NX => OK"),
	)})
	var got []string
	for _, cause := range run.Causes {
		got = append(got, string(cause.Gravity)+" "+strings.Join(cause.Cases, " "))
	}
	want := []string{string(results.GravityData) + " expired", string(results.GravityReply) + " missing", string(results.GravityWording) + " spelling"}
	if !slices.Equal(got, want) {
		t.Errorf("the causes are %q, want %q", got, want)
	}
}

func TestAKeyThatOutlivesATTLOfZeroIsMetHoweverSlowTheMachine(t *testing.T) {
	t.Parallel()
	run := gate(t, targettest.Open(t, oddities.Start(t, "zero-ttl-lingers"), shared), builtin(t, `^expire/p?expire/zero-deletes$`), "")
	if failed := results.CasesWith(run, results.VerdictFail); len(failed) != 2 {
		t.Errorf("got %+v, want both cases to fail", run.Cases)
	}
}
