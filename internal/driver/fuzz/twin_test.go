package fuzz

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestMain(m *testing.M) { oddities.TestMain(m) }

func twinnedNumber(i uint64) uint64 { return (i+1)*twinnedOneIn - 1 }

func TestTheWholeTableOfRedisAndEveryUpsetIsDrawn(t *testing.T) {
	t.Parallel()
	f := fuzzerOn(targettest.Spawn(t, testenv.Server(t, testenv.Redis88)))
	if err := f.surveyTable(t.Context()); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for i := range uint64(150) {
		s := f.generate(1, twinnedNumber(i), usualTick)
		for _, c := range s.commands() {
			seen[c.name] = true
		}
		for _, u := range s.upsets() {
			seen[string(u)] = true
		}
	}
	for _, u := range append(serverUpsets, keyExpires, fieldExpires, deadlineWatch, fullMemory, settingChange) {
		if !seen[string(u)] {
			t.Errorf("no sequence has %s; left out: %v", u, f.report.LeftOut)
		}
	}
	for _, c := range f.table.calls {
		if !seen[c.Words[0]] {
			t.Errorf("no sequence has %s", c.Words[0])
		}
	}
	if len(f.table.calls) < 250 || len(f.table.settings) != len(neutralSettings) {
		t.Errorf("Redis takes only %d calls and %d settings", len(f.table.calls), len(f.table.settings))
	}

	// The parser refuses a step on a server that is down, or that the case has not declared.
	random := rand.New(rand.NewPCG(1, 1))
	for i := range uint64(10) {
		s := f.generate(1, twinnedNumber(i), usualTick)
		test, err := f.expectOfTwin(t.Context(), s.with(slices.DeleteFunc(s.actions, func(action) bool { return random.IntN(2) == 0 })))
		test.ID, test.Rule = "fuzz/test", "A rule."
		parsed, parseErr := casefile.Parse("file", strings.NewReader(test.String()))
		if err != nil || parseErr != nil || parsed[0].String() != test.String() {
			t.Fatalf("a part of sequence %d does not read back: %v, %v", i, err, parseErr)
		}
	}
}

// sent returns an action with the table's call that has that word, on the keys a and b.
func sent(name, withWord string) action {
	all := calls.Of(name)
	call := all[slices.IndexFunc(all, func(c calls.Call) bool { return slices.Contains(c.Words, withWord) })]
	return action{commands: []command{commandOf(&call, twinKeys[:len(call.Keys)])}}
}

func twinnedOf(actions ...action) sequence { return sequence{twinned: true, actions: actions} }

func wantReplayToFail(t *testing.T, server *target.Target, found results.Divergence) {
	t.Helper()
	findings := []results.Divergence{found}
	if err := Save(t.TempDir(), findings); err != nil {
		t.Fatal(err)
	}
	if verdict := replay(t, server, findings[0].File); verdict != results.VerdictFail {
		t.Errorf("the saved case gets a %s:\n%s", verdict, found.Case)
	}
}

func TestAFieldThatComesBackAfterAFailoverIsFoundAndShrunk(t *testing.T) {
	t.Parallel()
	redis, key := targettest.Spawn(t, testenv.Server(t, testenv.Redis88)), casefile.Variable("a")
	found := findingOf(t, redis, twinnedOf(
		action{upset: failover}, action{upset: cycleStops}, sent("HSET", "HSET"), changeSetting("hz", "100"),
		expireField(key, calls.DoomedField), sent("HEXPIRE", "HEXPIRE"),
	))
	if found.Expected != "[-2]" || found.Got != "[1]" || strings.Contains(found.Case, "REPLICAOF") || strings.Contains(found.Case, "hz") {
		t.Errorf("want the revived field, without the failover and the setting; got %s in:\n%s", found.Got, found.Case)
	}
}

func TestAWriteThatLosesItsDeadlineIsFoundThoughItsTwinDoesTheSame(t *testing.T) {
	t.Parallel()
	faulty := targettest.Open(t, oddities.Start(t, "keepttl-is-ignored"), target.Options{Dedicated: true})
	dated := action{commands: []command{look("SET <key> v PXAT 4102444800000", casefile.Variable("a"))}}
	found := findingOf(t, faulty, twinnedOf(dated, everything().watched(sent("SET", "KEEPTTL"))))
	if found.Expected != "4102444800000" || found.Got != "-1" {
		t.Errorf("expected %s and got %s in:\n%s", found.Expected, found.Got, found.Case)
	}
	wantReplayToFail(t, faulty, found)
}

func TestWhatARestartLosesIsFound(t *testing.T) {
	t.Parallel()
	redis := targettest.Spawn(t, testenv.Server(t, testenv.Redis70))
	unlogged := action{commands: requestsAsCommands([][]string{{"EVAL", "redis.set_repl(redis.REPL_NONE) return redis.call('SET', KEYS[1], 'v')", "1", "$a"}}, casefile.Variable("a"))}
	found := findingOf(t, redis, twinnedOf(unlogged, action{upset: aofRestart}, sent("GET", "GET")))
	if found.Got != "none" || !strings.Contains(found.Case, "stop\nstart\n") {
		t.Errorf("want a key that the restart lost; got %s in:\n%s", found.Got, found.Case)
	}
	wantReplayToFail(t, redis, found)
}

func TestACommandThatAnswersByChanceIsLeftOutAndNoMismatch(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	f := fuzzerOn(targettest.Tampered(t, func(args []string, reply resp.Value) resp.Value {
		if args[0] == "STRLEN" {
			reply.Int = asked.Add(1)
		}
		return reply
	}))
	s := twinnedOf(expireKey(casefile.Variable("a")), sent("STRLEN", "STRLEN"))
	if err := f.investigate(t.Context(), failure{testCase: testCase{sequence: s}}); err != nil || len(f.report.Divergences) > 0 || !f.lacks["STRLEN"] {
		t.Errorf("got %+v, %v; want STRLEN left out", f.report, err)
	}
}
