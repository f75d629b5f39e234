package conform

import (
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// runningWith takes switches that are separated by commas.
func runningWith(t *testing.T, switches string, options target.Options) *target.Target {
	t.Helper()
	return targettest.Open(t, oddities.Start(t, strings.Split(switches, ",")...), options)
}

// accepting returns known failures that are those deviations, and nothing else.
func accepting(t *testing.T, cases []plan.Case, deviations []string) suite.Config {
	t.Helper()
	return suite.Config{Cases: cases, Known: knownFrom(t, fileWith(t, strings.Join(deviations, "\n")), cases)}
}

// helped makes a case that stands for a built-in one, whose rule names no command.
func helped(t *testing.T, steps string) []plan.Case {
	t.Helper()
	cases := own(t, "helped", steps)
	cases[0].Trusted = true
	return cases
}

func TestAnOddProtocolIsOnlyItsDeviationsAndHidesNoFault(t *testing.T) {
	t.Parallel()
	cases := builtin(t, `^(clears/set|expire/in-a-pipeline|expire/(p?expire)/not-an-integer|ttl/(zero-while-alive|rounds-.*)|multi/deadlines-inside)$`,
		`^(command/get/compact/keeps-the-deadline|value/name/empty|expired/del|oom/multi/write|blocking/blpop/.*expired.*)$`)
	for switches, want := range map[string]string{
		"ttl-whole-seconds":                           "ttl-whole-seconds",
		"ttl-truncates":                               "ttl-truncates",
		"ttl-rounds-up":                               "ttl-rounds-up",
		"no-pipelining":                               "no-pipelining",
		"closes-after-error,refuses-info":             "closes-after-error missing/info",
		"closes-after-error,no-pipelining,no-echo":    "closes-after-error no-pipelining missing/echo",
		"not-found,no-echo,no-pexpire":                "missing/echo missing/pexpire",
		"not-found=FEHLER NAME gibt es nicht,no-pttl": "missing/pttl",
		"not-found=+no such command,no-echo":          "missing/echo",
		"one-error,no-echo,no-pexpire":                "missing/echo missing/pexpire",
		"one-error,lacks=COMMAND+ECHO+PEXPIRE":        "missing/echo missing/pexpire",
	} {
		t.Run(switches, func(t *testing.T) {
			t.Parallel()
			server := runningWith(t, switches, dedicated)
			first := check(t, server, suite.Config{Cases: cases})
			found := deviationIDs(first)
			if got := strings.ReplaceAll(strings.Join(found, " "), "deviation/", ""); got != want {
				t.Errorf("the deviations are %q, want %q", got, want)
			}
			config := accepting(t, cases, found)
			gated := check(t, server, config)
			if wantNoFailure(t, gated, len(cases)-2); gated.Stale != nil {
				t.Errorf("%v is stale", gated.Stale)
			}
			faulty := check(t, runningWith(t, switches+",set-keeps-ttl", dedicated), config)
			if failed := idsWith(faulty, results.VerdictFail); !slices.Contains(failed, "clears/set") {
				t.Errorf("with a fault on top, %q fail", failed)
			}
		})
	}
}

func TestTheSameCasesMeetAnotherRoundingAtAnyMoment(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(builtin(t, "^(value/name/empty|multi/deadlines-inside|ttl/zero-while-alive)$"), own(t, "plain", "SET $a v EX 100 ; TTL $a => 100"))
	for _, id := range []string{deviation.TTLTruncates, deviation.TTLWholeSeconds} {
		server := runningWith(t, strings.TrimPrefix(id, "deviation/"), dedicated)
		for range 5 {
			run := check(t, server, suite.Config{Cases: cases})
			if found := deviationIDs(run); !slices.Equal(found, []string{id}) {
				t.Fatalf("%s is found as %q", id, found)
			}
			for _, got := range run.Cases {
				if got.Verdict != results.VerdictInconclusive && (got.Verdict != results.VerdictFail || got.Deviation != id) {
					t.Fatalf("%s is a %s, and does not meet %s", got.ID, got.Verdict, id)
				}
			}
		}
	}
}

func TestASubstituteJudgesRightAndWrongAndShowsInTheTrail(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ switches, steps, right, wrong, sent string }{
		{"no-echo", "ECHO v => save $x ; SET $a $x ; GET $a", `"v"`, `"w"`, "SET"},
		{"no-pexpire", "SET $a v ; PEXPIRE $a 100567 => 1 ; PTTL $a", "pttl 100567", "-1", "v PX 100567"},
		{"no-pexpire", "RPUSH $a x ; PEXPIRE $a 1 => 1 ; wait 2ms ; LLEN $a", "0", "1", "PEXPIREAT"},
		{"no-pexpire", "SET $a v ; MULTI ; PEXPIRE $a 100000 ; TTL $a ; EXEC", "[1 ttl 100]", "[1 -1]", "a 100\n"},
		{"lacks=PEXPIRE+PEXPIREAT", "RPUSH $a x ; PEXPIRE $a 1 => 1 ; wait 2ms ; LLEN $a", "0", "1", "BLPOP"},
		{"lacks=PEXPIRE+PEXPIREAT", "RPUSH $a x ; PEXPIRE $a 100567 => 1 ; PTTL $a", "pttl 100567", "pttl 200000", "a 102\n"},
		{"no-pttl", "SET $a v EX 100 ; PTTL $a", "pttl 100000", "pttl 200000", "\nTTL"},
		{"lacks=TTL", "SET $a v EX 100 ; TTL $a", "ttl 100", "ttl 200", "PTTL"},
		{"no-exists", "RPUSH $a x ; EXISTS $a $b", "1", "0", "TYPE"},
		{"lacks=EXISTS+TYPE", "RPUSH $a x ; SET $b v ; EXISTS $a $b $c", "2", "1", "GET"},
		{"lacks=MSET+MGET", "MSET $a 1 $b 2 => OK ; RPUSH $c x ; MGET $b $c", `["2" nil]`, `["1" nil]`, "b 2\n"},
		{"lacks=HLEN", "HSET $a f 1 g 2 ; HLEN $a", "2", "4", "HGETALL"},
		{"plain-set", "SET $a v EX 100 => OK ; TTL $a", "ttl 100", "-1", "SETEX"},
		{"plain-set,lacks=PSETEX", "SET $a v PX 100567 => OK ; PTTL $a", "pttl 100567", "-1", "PEXPIRE"},
		{"closes-after-error,no-echo", "WATCH $a ; ECHO v => save $x ; @2 SET $a $x ; MULTI ; GET $a ; EXEC", "nil", `["v"]`, "WATCH"},
	} {
		t.Run(row.switches, func(t *testing.T) {
			t.Parallel()
			server := runningWith(t, row.switches, shared)
			play := func(want string) results.Case {
				return check(t, server, suite.Config{Cases: helped(t, row.steps+" => "+want)}).Cases[0]
			}
			wantVerdict(t, play(row.right), results.VerdictPass, "")
			wrong := play(row.wrong)
			if wantVerdict(t, wrong, results.VerdictFail, ""); wrong.Mismatch == nil {
				return
			}
			if trail := strings.Join(wrong.Mismatch.Commands, "\n"); !strings.Contains(trail, row.sent) {
				t.Errorf("the trail lacks %q:\n%s", row.sent, trail)
			}
			c := targettest.Dial(t, runningWith(t, row.switches, shared))
			for _, line := range wrong.Mismatch.Commands {
				if reply, err := c.Do(t.Context(), strings.Fields(line)...); line[0] != '#' && (err != nil || strings.Contains(reply.Text, "unknown command")) {
					t.Errorf("pasted, %s gives %v, %v", line, reply, err)
				}
			}
		})
	}
}

func TestACaseGetsNoSubstituteThatItCouldTellApart(t *testing.T) {
	t.Parallel()
	cases := builtin(t, "^(expire/pexpire/sets|command/get/is-tracked|ttl/pttl-keeps-milliseconds)$")
	server := runningWith(t, "plain-set,lacks=PEXPIRE+PEXPIREAT+PSETEX", dedicated)
	for _, c := range check(t, server, accepting(t, cases, []string{deviation.Missing("PEXPIRE"), deviation.Missing("SET PX")})).Cases {
		if wantVerdict(t, c, results.VerdictSkip, "the server lacks"); !c.Waived {
			t.Errorf("the skip of %s is not waived", c.ID)
		}
	}
}

func TestAServerIsEmptiedWithWhateverItHas(t *testing.T) {
	t.Parallel()
	// Each of these runs alone, and counts keys.
	cases := slices.Concat(helped(t, "DBSIZE => 0 ; SET $a v ; SELECT $otherdb ; SET $a v"), helped(t, "SELECT $otherdb ; DBSIZE => 0 ; SELECT $db ; DBSIZE => 0"))
	for _, lacks := range []string{"FLUSHALL", "FLUSHALL+FLUSHDB", "FLUSHALL+FLUSHDB+SCAN", "FLUSHALL+FLUSHDB+SCAN+KEYS"} {
		switches := []string{"not-found", "no-pipelining", "lacks=" + lacks}
		for _, where := range []string{oddities.SpawnArg(switches, oddities.Reference), oddities.Start(t, switches...)} {
			for _, c := range check(t, targettest.Open(t, where, dedicated), suite.Config{Cases: cases}).Cases {
				if c.Verdict != results.VerdictPass {
					t.Errorf("without %s, on %s: %s", lacks, where, c.Explain())
				}
			}
		}
	}
}

func TestACaseThatNeedsAPipelineIsSkippedWithoutOne(t *testing.T) {
	t.Parallel()
	cases := builtin(t, "^(tracking/replies-off/expiry|restart/migrate/moves|cluster/slot-move/migrate|replica/lagging/set-ex)$")
	server := targettest.Open(t, oddities.SpawnArg([]string{"no-pipelining"}, testenv.Server(t, testenv.Redis88)), dedicated)
	for _, c := range check(t, server, accepting(t, cases, []string{deviation.NoPipelining})).Cases {
		if results.Area(c) == "replica" {
			wantVerdict(t, c, results.VerdictPass, "")
		} else if wantVerdict(t, c, results.VerdictSkip, "takes no pipeline"); !c.Waived {
			t.Errorf("the skip of %s is not waived", c.ID)
		}
	}
}
