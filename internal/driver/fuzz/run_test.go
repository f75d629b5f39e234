package fuzz

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func fuzzerOn(server *target.Target) *fuzzer {
	f := &fuzzer{lane: lane{repertoire: *everything(), target: server}, unjudged: map[string]int{}}
	f.lacks = map[string]bool{}
	return f
}

func mustRun(t *testing.T, server *target.Target, config Config) results.Run {
	t.Helper()
	config.Seed, config.Mismatches = 1, max(config.Mismatches, 1)
	run, err := Run(t.Context(), server, config)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func wantNoMismatch(t *testing.T, server *target.Target, config Config) results.Run {
	t.Helper()
	run := mustRun(t, server, config)
	for _, d := range run.Fuzz.Divergences {
		t.Errorf("%s: got %s, in:\n%s", d.Step, d.Got, d.Case)
	}
	if run.Fuzz.Commands < config.Commands {
		t.Errorf("%d commands matched, want %d; warnings: %q", run.Fuzz.Commands, config.Commands, run.Warnings)
	}
	return run
}

func leftOut(run results.Run, feature string) bool {
	return slices.ContainsFunc(run.Fuzz.LeftOut, func(o results.Omission) bool { return o.Feature == feature })
}

func TestRealServersMatch(t *testing.T) {
	t.Parallel()
	for _, version := range []string{testenv.Redis70, testenv.Redis88, testenv.Valkey91} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			run := wantNoMismatch(t, targettest.Spawn(t, testenv.Server(t, version)), Config{Commands: 3000, Strict: version == testenv.Redis88})
			if run.Fuzz.Waits == 0 || leftOut(run, featureLimit) || leftOut(run, "HEXPIRE") != (version == testenv.Redis70) {
				t.Errorf("%d waits, and left out %v", run.Fuzz.Waits, run.Fuzz.LeftOut)
			}
		})
	}
}

func TestAServerWithFewCommandsIsFuzzedWithThose(t *testing.T) {
	t.Parallel()
	young := targettest.Open(t, oddities.SpawnArg([]string{"few-commands", "not-found"}, oddities.Reference), target.Options{})
	run := wantNoMismatch(t, young, Config{Commands: 2500})
	unjudged := slices.ContainsFunc(run.Warnings, func(text string) bool { return strings.Contains(text, "not judged") })
	if unjudged || !leftOut(run, "GETEX") || !leftOut(run, featureDates) || leftOut(run, "SET") {
		t.Errorf("got the warnings %q, and left out %v", run.Warnings, run.Fuzz.LeftOut)
	}
}

func TestAnOptionThatIsRefusedIsLeftOutAndItsCommandIsNot(t *testing.T) {
	t.Parallel()
	f := fuzzerOn(targettest.Tampered(t, func(args []string, reply resp.Value) resp.Value {
		if slices.Contains(args, "KEEPTTL") {
			return resp.Value{Kind: resp.Error, Text: "ERR syntax error"}
		}
		return reply
	}))
	s := sequenceOf("SET <key> v")
	plain := s.actions[0].commands[0]
	s.actions[0].commands[0] = plain.with(append(plain.parts, part{words: []word{{Word: casefile.Literal("KEEPTTL")}}, optional: true}))
	if err := f.investigate(t.Context(), failure{testCase: testCase{sequence: s}}); err != nil {
		t.Fatal(err)
	}
	if f.allows(s.actions[0].commands[0]) || !f.allows(plain) {
		t.Errorf("left out %v, want SET KEEPTTL alone", f.lacks)
	}
}

func TestAClusterMatches(t *testing.T) {
	t.Parallel()
	cluster := targettest.StartCluster(t, testenv.Redis(t))
	run := wantNoMismatch(t, targettest.Open(t, cluster.Primaries[0].Addr(), target.Options{}), Config{Commands: 1500})
	want := []string{"no eviction was checked: needs --dedicated: it changes settings"}
	if !leftOut(run, "SELECT") || !slices.Equal(run.Warnings, want) {
		t.Errorf("left out %v, with warnings %q; want SELECT left out, and the warnings %q", run.Fuzz.LeftOut, run.Warnings, want)
	}
}

func TestAServerThatStallsIsNoMismatch(t *testing.T) {
	t.Parallel()
	server := targettest.Spawn(t, testenv.Server(t, testenv.Redis88), "--enable-debug-command", "yes")
	staller := targettest.Dial(t, server)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			_, _ = staller.Do(ctx, "DEBUG", "SLEEP", "0.2") // longer than a tick
			time.Sleep(40 * time.Millisecond)
		}
	}()
	defer func() { stop(); <-stopped }()
	f := fuzzerOn(server)
	var timed []sequence
	for number := uint64(0); len(timed) < 8; number++ {
		if s := f.generate(1, number, usualTick); s.hasWord(shortTime) && !s.hasDirective(casefile.Config) {
			timed = append(timed, s)
		}
	}
	if failed, err := f.firstFailure(t.Context(), timed, checks{}); failed != nil || err != nil {
		t.Errorf("got %+v, %v; want a pass or no verdict", failed, err)
	}
}

// The ACL makes the server itself report any key outside the prefix, and any command that is not for a shared server.
func TestASharedServerLosesNothing(t *testing.T) {
	t.Parallel()
	owner := targettest.Spawn(t, testenv.Server(t, testenv.Redis88))
	admin := targettest.Dial(t, owner)
	targettest.Call(t, admin, "SET", "theirs", "v")
	targettest.Call(t, admin, "ACL", "SETUSER", "guest", "on", ">secret", "~mine:*", "+@all", "-@dangerous", "-config", "+info", "+restore")
	guest := targettest.Open(t, "redis://guest:secret@"+owner.Addr(), target.Options{Prefix: "mine:"})

	run := wantNoMismatch(t, guest, Config{Commands: 6000, Strict: true})
	if !leftOut(run, featureLimit) || !leftOut(run, "FLUSHALL") || leftOut(run, featureScript) {
		t.Errorf("left out %v; want the limit and FLUSHALL, but not scripts", run.Fuzz.LeftOut)
	}
	if denied := targettest.Call(t, admin, "ACL", "LOG"); len(denied.Elems) > 0 {
		t.Errorf("the server denied %v", denied)
	}
	info, err := admin.Info(t.Context(), "keyspace")
	if keyspace := info.Keyspace(); err != nil || len(keyspace) != 1 || keyspace[0].Keys != 1 {
		t.Errorf("the server holds %v (%v), want the one key that it had", keyspace, err)
	}
}

func replay(t *testing.T, server *target.Target, file string) results.Verdict {
	t.Helper()
	cases, err := plan.ReadPath(file)
	if err != nil {
		t.Fatal(err)
	}
	run, err := suite.Run(t.Context(), server, suite.Config{Cases: cases, Profile: exactVersion})
	if err != nil {
		t.Fatal(err)
	}
	return run.Cases[0].Verdict
}

func TestFindsATTLBugOfMiniredisAndSavesACaseThatReplays(t *testing.T) {
	t.Parallel()
	faulty := targettest.Open(t, miniredis.RunT(t).Addr(), target.Options{Dedicated: true})
	run := mustRun(t, faulty, Config{Commands: 100_000, Mismatches: 2})
	found := run.Fuzz.Divergences
	if err := Save(t.TempDir(), found); err != nil {
		t.Fatal(err)
	}
	known := slices.IndexFunc(found, func(d results.Divergence) bool {
		return d.Topic == results.TopicExpiry && slices.Contains([]string{"COPY", "RPOPLPUSH", "LMOVE", farTime}, d.Suspect)
	})
	if known < 0 || known > 1 || run.Outcome() != results.Failed || !leftOut(run, featureWait) {
		t.Fatalf("want a failed run that lists a known TTL bug at the top, and leaves out waits; got %+v", run.Fuzz)
	}
	if lines := strings.Count(found[known].Case, "=>"); lines > 6 {
		t.Errorf("the case has %d steps, want at most 6:\n%s", lines, found[known].Case)
	}
	healthy := targettest.Open(t, spec.Reference, target.Options{})
	for _, d := range found {
		if there, here := replay(t, faulty, d.File), replay(t, healthy, d.File); there != results.VerdictFail || here != results.VerdictPass {
			t.Errorf("a %s on miniredis and a %s on the reference, want a fail and a pass:\n%s", there, here, d.Case)
		}
	}
}

func TestAMismatchThatDoesNotComeAgainIsInconclusive(t *testing.T) {
	t.Parallel()
	f := fuzzerOn(targettest.Open(t, spec.Reference, target.Options{}))
	once := failure{testCase: testCase{sequence: sequence{actions: f.lookAt(casefile.Variable("a"), "GET <key>")}}}
	if err := f.investigate(t.Context(), once); err != nil || f.report.Inconclusive != 1 || len(f.report.Divergences) > 0 {
		t.Errorf("got %+v, %v; want one inconclusive sequence", f.report, err)
	}
}

func TestAnInterruptedRunKeepsItsCount(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	config := Config{Commands: 1 << 40, Mismatches: 1, Progress: func(float64) { interrupt() }}
	run, err := Run(ctx, targettest.Open(t, spec.Reference, target.Options{}), config)
	if !errors.Is(err, context.Canceled) || run.Fuzz.Commands == 0 {
		t.Errorf("got %d commands and %v, want some and a cancellation", run.Fuzz.Commands, err)
	}
}

func TestACacheIsFuzzedOnlyWithRoomForTheRun(t *testing.T) {
	t.Parallel()
	for limit, fits := range map[string]bool{"3mb": false, "9mb": true} {
		owner := targettest.Spawn(t, testenv.Server(t, testenv.Redis88), "--maxmemory", limit, "--maxmemory-policy", "allkeys-lru")
		admin := targettest.Dial(t, owner)
		targettest.Call(t, admin, "SET", "theirs", "v")
		_, err := Run(t.Context(), targettest.Open(t, owner.Addr(), target.Options{}), Config{Commands: 3000, Mismatches: 1})
		if (err == nil) != fits || err != nil && !strings.HasPrefix(err.Error(), "needs --shared") {
			t.Errorf("under %s got %v, want it to run: %v", limit, err, fits)
		}
		if kept := targettest.Call(t, admin, "EXISTS", "theirs"); kept.Int != 1 {
			t.Errorf("under %s their key was evicted", limit)
		}
	}
}
