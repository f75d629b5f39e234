package play

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/evictbench/evictbench/conformance/cases"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
)

// overtaken rehearses a case on a virtual clock, with each command taking delay,
// and reports whether a mismatch at its end would be put down to timing.
func overtaken(t *testing.T, c plan.Case, server *stage.Stage, delay time.Duration) (excused bool) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		s := session.New(t.Context(), server, nil, session.Subject{})
		s.Clock.Start()
		queuing := false
		for _, step := range c.Steps {
			if step.Eventually || step.Op == casefile.Receive {
				s.Clock.Outwait(judge.FullPatience)
			}
			switch step.Op {
			case casefile.Wait:
				s.Clock.Planned += step.Duration
				time.Sleep(step.Duration + judge.ClockGrain)
			case casefile.Command:
				sent, reply := s.Clock.Elapsed(), resp.Value{Kind: resp.Simple}
				if queuing {
					reply.Text = "QUEUED"
				}
				queuing = step.Name() == "MULTI" || queuing && step.Name() != "EXEC"
				time.Sleep(delay)
				transcript{s: s}.answered(step.Name(), s.Expand(step.Args), sent, reply)
			case casefile.Events, casefile.Count, casefile.Figure, casefile.Logged, casefile.Receive:
				s.Clock.Observe(nil)
			}
		}
		excused = s.Clock.Overtaken
	})
	return excused
}

func TestNoBuiltinCaseIsExcusedOnAFastMachine(t *testing.T) {
	server := stage.New(targettest.Open(t, spec.Reference, target.Options{}), stage.Facts{})
	builtin, err := plan.ReadFolder(cases.Files, "cases")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range builtin {
		if overtaken(t, c, server, time.Millisecond) {
			t.Errorf("%s uses a key too near its deadline, so it could never fail", c.ID)
		}
	}
}

func TestOnlyADeadlineThatMayHavePassedExcusesAMismatch(t *testing.T) {
	server := stage.New(targettest.Open(t, spec.Reference, target.Options{}), stage.Facts{})
	for steps, want := range map[string]bool{ // each command takes 60 ms
		"SET $a v PX 100 ; GET $a":                              true,
		"SET $a v PX 200 ; GET $a":                              false,
		"SET $a v PX 200 ; wait 100ms ; GET $a":                 true,
		"SET $a v PX 100 ; wait 100ms ; GET $a":                 false,
		"SET $a v PX 100 ; GET $b":                              false,
		"SET $a v PX 100 ; DBSIZE":                              true,
		"SET $a v PX 100 ; PING":                                false,
		"SET $a v PX 100 ; eventually DBSIZE":                   false,
		"SET $a v PX 150 ; RENAME $a $b ; GET $b":               true,
		"SET $a v PXAT $nowms+100 ; GET $a":                     true,
		"RESTORE $a $nowms+100 x ABSTTL ; GET $a":               true,
		"PSETEX $a 100 v ; GET $a":                              true,
		"HPEXPIRE $a 100 FIELDS 1 f ; HGET $a f":                true,
		"EXPIRE $a 100 ; GET $a":                                false,
		"MULTI ; SET $a v PX 200 ; PING ; PING ; EXEC ; GET $a": false,
		"MULTI ; SET $a v PX 100 ; EXEC ; GET $a":               true,
	} {
		if got := overtaken(t, parse(t, steps+" => 1"), server, 60*time.Millisecond); got != want {
			t.Errorf("%s is excused: %v, want %v", steps, got, want)
		}
	}
}

// parse makes a user's case of lines that are separated by " ; ".
func parse(t *testing.T, lines string) plan.Case {
	t.Helper()
	parsed, err := casefile.Parse("", strings.NewReader("case c\nrule A rule.\n"+strings.ReplaceAll(lines, " ; ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return plan.Case{Case: parsed[0]}
}
