package conform

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func startFailure(t *testing.T, oddity string, args ...string) string {
	t.Helper()
	parsed, err := spec.Parse(oddities.SpawnArg([]string{oddity}, oddities.Reference, append(args, "--port", "{port}")...))
	if err != nil {
		t.Fatal(err)
	}
	server, err := target.Open(t.Context(), parsed, dedicated)
	if err == nil {
		server.Close()
		t.Fatal("it has started")
	}
	return err.Error()
}

func caseNamed(run *results.Conform, id string) results.Case {
	if i := slices.IndexFunc(run.Cases, func(c results.Case) bool { return c.ID == id }); i >= 0 {
		return run.Cases[i]
	}
	return results.Case{ID: id}
}

func TestAStartThatFailsShowsTheServersError(t *testing.T) {
	t.Parallel()
	if got := startFailure(t, "fails-to-start"); !strings.HasSuffix(got, "without listening: flag provided but not defined: -limit") {
		t.Errorf("got %s", got)
	}
}

func TestAServerThatAnswersPingWhileItLoadsIsWaitedFor(t *testing.T) {
	t.Parallel()
	cases := exactly(t, "copies/aof", "copies/rdb", "replica/lagging/set-ex")
	wantAll(t, check(t, spawnOdd(t, "loads-after-pong", testenv.Redis88), suite.Config{Cases: cases, Copies: copies.Kinds}), results.VerdictPass, "")
	for _, options := range []target.Options{shared, dedicated} {
		wantVerdict(t, checkOne(t, runningWith(t, "loads-after-pong=500ms", options), "SET $a v => OK"), results.VerdictPass, "")
	}
}

func TestTheCaseOfACopyThatWasNotCheckedDoesNotPass(t *testing.T) {
	t.Parallel()
	// The server logs HEXPIRE under a name that it no longer has, in more cases than are searched for.
	server := spawn(t, testenv.Redis88, "--rename-command", "HPEXPIREAT", "")
	config := suite.Config{Cases: slices.Concat(alike(t, 6, "HSET $a f v ; HEXPIRE $a 9000 FIELDS 1 f => [1]"), exactly(t, "copies/aof")), Copies: []copies.Kind{copies.AOF}, Unshrunk: true}
	wantVerdict(t, caseNamed(check(t, server, config), "copies/aof"), results.VerdictInconclusive, "the others were not checked")

	config.Cases, config.FailFast = slices.Concat(exactly(t, "copies/aof"), own(t, "wrong", "DBSIZE => 7")), true
	if run := check(t, server, config); caseNamed(run, "copies/aof").Verdict != "" || run.NotRun != 1 {
		t.Errorf("a run that stopped early has %+v", run.Cases)
	}
}

func TestAReplicaThatDidNotLagPassesNoCaseThatNeedsIt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no process can be paused")
	}
	// Redis 6.2 has the fault that these cases look for.
	config := suite.Config{Cases: exactly(t, "replica/lagging/set-ex", "copies/replica"), Copies: []copies.Kind{copies.Replica}}
	for _, c := range check(t, spawnOdd(t, "shrugs-off-pause", testenv.Redis62), config).Cases {
		if c.Verdict != results.VerdictFail {
			wantVerdict(t, c, results.VerdictInconclusive, " lag")
		}
	}
}

func TestACrashFromATimerIsOneCauseAndHidesNoOtherFault(t *testing.T) {
	t.Parallel()
	const staysUp = "active/server-stays-up"
	cases := slices.Concat(exactly(t, staysUp), own(t, "long", "SET $a v ; wait 900ms ; EXISTS $a => 1"), own(t, "persists", persists), own(t, "alone", "DBSIZE => 0"))
	run := check(t, spawnOdd(t, "crashes-by-timer", oddities.Reference), suite.Config{Cases: cases, FailOnSkip: true})
	if got := fmt.Sprint(run.Causes); len(run.Causes) != 1 || !strings.Contains(got, "crashes by itself") || !slices.Equal(run.Causes[0].Cases, []string{staysUp}) {
		t.Errorf("the causes are %s", got)
	}
	wantVerdict(t, caseNamed(run, staysUp), results.VerdictFail, "output:   panic: a timer went off")

	run = check(t, spawnOdd(t, "crashes-by-timer,persist-keeps-ttl", oddities.Reference), suite.Config{Cases: cases, FailOnSkip: true, Known: knownFrom(t, fileWith(t, staysUp), cases)})
	for _, c := range run.Cases {
		if results.FailsGate(run, c) != (c.ID == "persists") || c.ID == "long" && c.Verdict != results.VerdictSkip {
			t.Errorf("%s is a %s: %s", c.ID, c.Verdict, c.Explain())
		}
	}
}

func TestACrashLongAfterOneCommandIsTracedToItsCase(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(own(t, "innocent", "SET $a v => OK"), own(t, "guilty", "SADD $a v => 1"), own(t, "later", "DBSIZE ; wait 900ms ; GET $a => nil"))
	wantOnlyGuilty(t, check(t, spawnOdd(t, "crashes-by-timer=SADD", oddities.Reference), suite.Config{Cases: cases}), "step:     waiting", "\nSADD ")
}
