package fuzz

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/every"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestEveryKeyCommandOfTheReferenceIsFuzzed(t *testing.T) {
	fuzzed, g := map[*commands.Command]bool{}, everything().newGenerator(1, 1, usualTick)
	for _, f := range g.usable {
		for range 20 {
			c := g.command(f)
			fuzzed[commands.Find(c.texts())] = true
		}
	}
	reference := targettest.Dial(t, targettest.Open(t, spec.Reference, target.Options{}))
	checked := 0
	for _, name := range targettest.Call(t, reference, "COMMAND", "LIST").Elems {
		command := commands.Lookup(name.Text)
		if command.Keys == (commands.Layout{}) || !command.Is(commands.Reads|commands.Writes) || command.Is(commands.Script) {
			continue
		}
		if checked++; !fuzzed[command] {
			t.Errorf("the fuzzer never sends %s: add it to forms_rare.go", command.Name)
		}
	}
	if checked < 140 {
		t.Errorf("the reference lists only %d commands that name a key", checked)
	}
}

func TestEachBugThatIsAvoidedIsOnTheListOfARelease(t *testing.T) {
	for _, bug := range knownBugs {
		if !slices.ContainsFunc(bugs.All(), func(list bugs.Release) bool { _, listed := list.Entry(bug.caseID); return listed }) {
			t.Errorf("no list has %s, so %s is never left out", bug.caseID, bug.input)
		}
	}
}

func TestEachRuleOfEveryCommandHasItsUpset(t *testing.T) {
	avoidable := lists.Map(bugsOfCommands(), func(bug knownBug) string { return bug.caseID })
	for _, c := range every.Cases() {
		neverMet := strings.HasPrefix(c.ID, every.Area+"writable/") // no sequence writes to a replica
		if !slices.Contains(avoidable, c.ID) && !neverMet {
			t.Fatalf("the fuzzer cannot steer clear of %s: add its rule to upsetsOfRules", c.ID)
		}
	}
}

// findingOf plays a sequence with all the checks that the target allows, and returns what the fuzzer makes of it.
func findingOf(t *testing.T, server *target.Target, s sequence) results.Divergence {
	t.Helper()
	f := fuzzerOn(server)
	f.exact = false
	if err := f.chooseChecks(t.Context()); err != nil {
		t.Fatal(err)
	}
	failed, err := f.firstFailure(t.Context(), []sequence{s}, f.checks)
	if failed == nil {
		t.Fatalf("no failure (%v), with %v left out", err, f.report.LeftOut)
	}
	if err := f.investigate(t.Context(), *failed); err != nil || len(f.report.Divergences) != 1 {
		t.Fatalf("got %+v, %v and the warnings %q; want one finding", f.report.Divergences, err, f.warnings)
	}
	return f.report.Divergences[0]
}

func TestACountThatTheDataContradictsIsFound(t *testing.T) {
	t.Parallel()
	severalKeys := regexp.MustCompile(`keys=([2-9]|\d\d+),expires=0`)
	miscounting := targettest.Tampered(t, func(_ []string, reply resp.Value) resp.Value {
		reply.Text = severalKeys.ReplaceAllString(reply.Text, "keys=$1,expires=1")
		return reply
	})
	s := sequenceOf("SET <key> v", "GET <key>")
	s.actions = append(s.actions, action{commands: []command{look("SET <key> v", casefile.Variable("b"))}})
	found := findingOf(t, miscounting, s)
	if !strings.HasPrefix(found.Expected, "2 keys, 0 with a deadline") || !strings.HasSuffix(found.Case, "audit\n") || strings.Contains(found.Case, "GET") {
		t.Errorf("want the count, in a case of two writes and an audit; got %s in:\n%s", found.Expected, found.Case)
	}
}

func TestAReplicaThatDiffersIsFound(t *testing.T) {
	t.Parallel()
	valkey := targettest.Spawn(t, testenv.Server(t, testenv.Valkey91))
	s := sequenceOf("HSETEX <key> EX 100 EX 100 FIELDS 1 x v", "TYPE <key>")
	s.actions[0].unjudged, s.actions[1].unjudged = true, true
	found := findingOf(t, valkey, s)
	if !strings.Contains(found.Case, copies.Replica.String()) || strings.Contains(found.Case, "TYPE") {
		t.Errorf("want HSETEX alone, and the replica; got:\n%s", found.Case)
	}
}

func TestACrashIsFoundAndTheServerComesBack(t *testing.T) {
	t.Parallel()
	old := targettest.Spawn(t, testenv.Server(t, testenv.Redis70), "--enable-debug-command", "yes")
	s := sequenceOf("SET <key> v", "DEBUG SEGFAULT")
	s.actions[1].unjudged = true
	found := findingOf(t, old, s)
	if !found.Dedicated || !slices.ContainsFunc(found.Output, func(line string) bool { return strings.Contains(line, "signal: 11") }) {
		t.Errorf("want a case for dedicated targets, with the server's last words; got %+v", found)
	}
	if pong := targettest.Call(t, targettest.Dial(t, old), "PING"); pong.Text != "PONG" {
		t.Errorf("afterwards the server answers %v", pong)
	}
}
