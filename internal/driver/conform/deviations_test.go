package conform

import (
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func deviationIDs(run *results.Conform) (ids []string) {
	for _, d := range run.Deviations {
		ids = append(ids, d.ID)
	}
	return ids
}

func outcome(run *results.Conform) results.Outcome { return (&results.Run{Conform: run}).Outcome() }

// writeKnown does what --write-known-failures does, and returns the file.
func writeKnown(t *testing.T, server *target.Target, config suite.Config) string {
	t.Helper()
	path := fileWith(t, "")
	if _, err := RunAndRecord(t.Context(), server, config, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKvrocksHasFewCausesWithItsRealBugsFirstAndThenStaysGreen(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Kvrocks, "--port", "{port}", "--bind", "127.0.0.1", "--dir", "{dir}")
	startsServers := func(c plan.Case) bool { return c.NeedsSpawn() || strings.HasPrefix(c.ID, "every/replica/") }
	config := suite.Config{Cases: slices.DeleteFunc(slices.Clone(allCases), startsServers), FailOnSkip: true, Seed: 1}
	run := check(t, server, config)
	var grouped []string
	for _, cause := range run.Causes {
		grouped = append(grouped, cause.Cases...)
	}
	if failed := idsWith(run, results.VerdictFail); len(run.Causes) > 40 || !slices.Equal(slices.Sorted(slices.Values(grouped)), slices.Sorted(slices.Values(failed))) {
		t.Errorf("%d causes have %d of the %d failures, want at most 40 with each once", len(run.Causes), len(grouped), len(failed))
	}
	places := map[int]bool{}
	for _, id := range []string{"expire/expireat/zero-deletes", "keeps/smove-onto-itself", "forgets/hdel"} {
		place := slices.IndexFunc(run.Causes, func(c results.Cause) bool { return slices.Contains(c.Cases, id) })
		if place < 0 || place >= 10 || places[place] {
			t.Errorf("%s is in cause %d, want one of its own among the first ten", id, place+1)
		}
		places[place] = true
	}
	for _, id := range []string{"ttl-truncates", "error-prefix", "kind-of-null", "one-database", "lazy-dbsize", "missing/touch"} {
		if !slices.Contains(deviationIDs(run), "deviation/"+id) {
			t.Errorf("%s is not among %q", id, deviationIDs(run))
		}
	}

	config.Known = knownFrom(t, writeKnown(t, server, config), config.Cases)
	gated := check(t, server, config)
	if outcome(gated) == results.Failed {
		t.Errorf("by its own known failures, %q fail and %v are stale", idsWith(gated, results.VerdictFail), gated.Stale)
	}
	if before, after := results.ScoreOf(run.Cases), results.ScoreOf(gated.Cases); after.Right < before.Right+100 || after.Wrong < 80 || after.NotImplemented < 80 {
		t.Errorf("the score went from %+v to %+v", before, after)
	}
}

func TestAnAcceptedDeviationIsAllowedForAndHidesNoFault(t *testing.T) {
	t.Parallel()
	for id, change := range map[string]func(command []string, reply resp.Value) resp.Value{
		"deviation/error-prefix": func(_ []string, reply resp.Value) resp.Value {
			if reply.Err() != nil {
				reply.Text = "Err " + reply.Text
			}
			return reply
		},
		"deviation/status-for-string": func(command []string, reply resp.Value) resp.Value {
			if command[0] == "GET" && !reply.Nil {
				reply.Kind = resp.Simple
			}
			return reply
		},
		"deviation/kind-of-null": func(_ []string, reply resp.Value) resp.Value {
			if reply.Nil {
				reply.Kind = resp.Array
			}
			return reply
		},
	} {
		const steps = `GET $a => nil-bulk ; SET $a v EX 100 ; GET $a => "v" ; INCR $a => error ERR ; `
		cases := slices.Concat(builtin(t, "^ttl/clock-moves$"), own(t, "right", steps+"TTL $a => ttl 100"), own(t, "wrong", steps+"TTL $a => -1"))
		server := targettest.Tampered(t, change)

		run := check(t, server, suite.Config{Cases: cases})
		if right := run.Cases[1]; right.Verdict != results.VerdictFail || right.Deviation != id || !slices.Equal(deviationIDs(run), []string{id}) {
			t.Errorf("unaccepted, %s gives %+v and the deviations %q", id, right, deviationIDs(run))
		}
		if len(run.Causes) != 2 || run.Causes[0].Gravity != results.GravityData || run.Causes[1].Gravity != results.GravityWording {
			t.Errorf("%s has the causes %+v", id, run.Causes)
		}

		known := knownFrom(t, fileWith(t, id), cases)
		run = check(t, server, suite.Config{Cases: cases, Known: known})
		wantVerdict(t, run.Cases[1], results.VerdictPass, "")
		wantVerdict(t, run.Cases[2], results.VerdictFail, "expected: -1")
		if stale := check(t, embedded(t), suite.Config{Cases: cases, Known: known}).Stale; len(stale) != 1 || run.Stale != nil {
			t.Errorf("%s is stale for %v on the reference, and for %v where it holds", id, stale, run.Stale)
		}
	}
}

func TestRealServersHaveNoDeviation(t *testing.T) {
	t.Parallel()
	for _, version := range []string{testenv.Redis62, testenv.Redis88, testenv.Valkey91} {
		if run := check(t, spawn(t, version), suite.Config{Cases: builtin(t, "^ttl/rounds")}); run.Deviations != nil {
			t.Errorf("%s has %+v", version, run.Deviations)
		}
	}
}

func TestACaseDoesNotFailForAHelperThatTheServerLacks(t *testing.T) {
	t.Parallel()
	lacking := func(names ...string) *target.Target {
		return targettest.Open(t, proxy(t, embedded(t), func(client net.Conn, args []string) []string {
			if slices.Contains(names, args[0]) {
				return answering("-Error command "+args[0]+" not supported\r\n")(client, args)
			}
			return args
		}), shared)
	}
	trusted := func(id, steps string) []plan.Case {
		cases := own(t, id, steps)
		cases[0].Trusted = true
		return cases
	}
	cases := slices.Concat(
		trusted("a/right", "SET $a v EX 100 ; PTTL $a => pttl 100000"), trusted("a/wrong", "SET $a v ; PTTL $a => pttl 100000"),
		trusted("a/pttl", "PTTL $a => -2"), trusted("a/helped", "STRLEN $a => 0"), own(t, "a/pasted", "wait 1ms ; GET $a => 1"),
	)
	server := lacking("PTTL", "STRLEN", "BLPOP")
	run := check(t, server, suite.Config{Cases: cases})
	wantVerdict(t, run.Cases[0], results.VerdictPass, "")
	wantVerdict(t, run.Cases[1], results.VerdictFail, "step:     TTL")
	wantVerdict(t, run.Cases[2], results.VerdictFail, "not supported")
	wantVerdict(t, run.Cases[3], results.VerdictSkip, "the server lacks STRLEN")
	wantVerdict(t, run.Cases[4], results.VerdictFail, "# wait 1ms")
	if got, want := results.ScoreOf(run.Cases), (results.Score{Right: 1, Wrong: 2, NotImplemented: 2}); got != want {
		t.Errorf("the score is %+v, want %+v", got, want)
	}

	config := suite.Config{Cases: cases, FailOnSkip: true}
	path := writeKnown(t, server, config)
	config.Known = knownFrom(t, path, cases)
	if text, _ := os.ReadFile(path); outcome(check(t, server, config)) != results.Held || strings.Contains(string(text), "a/pttl") {
		t.Errorf("the gate does not hold by the deviations alone:\n%s", text)
	}
	if stale := check(t, lacking("PTTL"), config).Stale; len(stale) != 1 || stale[0].Entry != "deviation/missing/strlen" {
		t.Errorf("once the server has STRLEN, %v is stale", stale)
	}
}

func TestAKnownFailureWaivesASkip(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, embedded(t).Addr(), shared)
	config := suite.Config{Cases: builtin(t, "^oom/zero-is-no-limit$"), FailOnSkip: true}
	if outcome(check(t, server, config)) != results.Failed {
		t.Error("the skip did not fail the gate")
	}
	config.Known = knownFrom(t, writeKnown(t, server, config), config.Cases)
	if run := check(t, server, config); outcome(run) != results.Held || !run.Cases[0].Waived {
		t.Errorf("got %+v, want a waived skip", run)
	}
}

func TestAFailedCaseLeavesNoTransactionOpen(t *testing.T) {
	t.Parallel()
	var discards atomic.Int64
	server := targettest.Open(t, proxy(t, embedded(t), on("DISCARD", func(_ net.Conn, args []string) []string {
		discards.Add(1)
		return args
	})), shared)
	wantVerdict(t, checkOne(t, server, "MULTI ; GET $a => nil"), results.VerdictFail, "QUEUED")
	if discards.Load() != 1 {
		t.Errorf("DISCARD was sent %d times", discards.Load())
	}
}
