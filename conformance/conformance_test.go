package conformance_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/conformance"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestTheReferencePasses(t *testing.T) {
	conformance.Run(t, "reference", conformance.Options{Run: []string{"^oom/refused/set"}, Strict: true, FailOnSkip: true, Timeout: time.Minute})
}

func TestAnACLUserPassesWhereTheRoomIsUnknownWithAPrefixAndShared(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, targettest.SpawnArg(testenv.Redis(t)), target.Options{Timeout: time.Minute})
	conn, err := server.Deployment.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, command := range []string{
		"SET theirs v", "ACL SETUSER gate on >pw ~gate:* +@all -info", "CONFIG SET maxmemory-policy allkeys-lru",
	} {
		if _, err := conn.Call(t.Context(), strings.Fields(command)...); err != nil {
			t.Fatal(err)
		}
	}
	conformance.Run(t, "redis://gate:pw@"+server.Addr(), conformance.Options{
		Run: []string{"^ttl/rounds-down"}, KeyPrefix: "gate:", Shared: true, FailOnSkip: true, Timeout: time.Minute,
	})
}

const cases = `
case good
rule PING answers.
PING => PONG

case bad
rule PING counts.
PING => 1

case worse
rule PING counts on.
PING => 2

case withheld
rule The server has a setting that it has not.
config nonesuch 1
PING => PONG

case later
rule A later version counts.
since 99.0
PING => 1

case undecided
rule PING counts within a nanosecond.
slack 1ns
PING => 1
`

type scenario struct {
	server, known  string
	options        conformance.Options
	writes, passes bool
	prints         string
}

func only(id string) conformance.Options { return conformance.Options{Run: []string{id}} }

var scenarios = map[string]scenario{
	"pass":           {options: only("good"), passes: true, prints: "--- PASS: TestScenario/good"},
	"failure":        {options: only("bad"), prints: "got:      PONG"},
	"one cause":      {options: only("bad|worse"), prints: "--- FAIL: TestScenario/worse"},
	"written":        {options: only("bad"), writes: true, passes: true, prints: "known failure: The reply is wrong: PING"},
	"undecided":      {options: only("undecided"), prints: "inconclusive: "},
	"skip":           {options: only("withheld"), passes: true, prints: "--- SKIP: TestScenario/withheld"},
	"fail on skip":   {options: conformance.Options{Run: []string{"withheld"}, FailOnSkip: true}, prints: "--- FAIL: TestScenario/withheld"},
	"beyond profile": {options: conformance.Options{Run: []string{"later"}, FailOnSkip: true}, passes: true, prints: "required from"},
	"profile":        {options: conformance.Options{Run: []string{"later"}, Profile: "99.0"}, prints: "--- FAIL: TestScenario/later"},
	"known failure":  {options: only("bad"), known: "bad not yet", passes: true, prints: "known failure: not yet"},
	"stale entry":    {options: only("good"), known: "good", prints: "stale known failure good"},
	"bad pattern":    {options: only("nonesuch"), prints: "no case's id matches"},
	"no server":      {options: only("good"), server: "spawn:./no-such-server", prints: "no-such-server"},
}

// A test that is meant to fail has to run in a process of its own.
func TestRunFailsTheTestExactlyWhenTheGateFails(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestScenario$", "-test.v")
			child.Env = append(os.Environ(), "SCENARIO="+name, "GORACE=atexit_sleep_ms=0")
			if out, err := child.CombinedOutput(); (err == nil) != s.passes || !strings.Contains(string(out), s.prints) {
				t.Errorf("it ended with %v, want a pass: %v, and %q in:\n%s", err, s.passes, s.prints, out)
			}
		})
	}
}

func TestACauseIsExplainedOnceWhicheverCasesAreShown(t *testing.T) {
	for filter, want := range map[string]string{"": "bad", "/worse": "worse"} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestScenario$"+filter)
		child.Env = append(os.Environ(), "SCENARIO=one cause", "GORACE=atexit_sleep_ms=0")
		out, _ := child.CombinedOutput()
		if text := string(out); strings.Count(text, "FAIL: TestScenario/") != 1 || !strings.Contains(text, "TestScenario/"+want) || !strings.Contains(text, "cause 1 of 1 (reply)") {
			t.Errorf("with -run %q it printed:\n%s", filter, text)
		}
	}
}

func TestScenario(t *testing.T) {
	s, chosen := scenarios[os.Getenv("SCENARIO")]
	if !chosen {
		t.Skip("it runs in a child process")
	}
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	s.options.Cases, s.options.KnownFailures, s.options.Timeout = []string{write(cases)}, write(s.known), time.Minute
	if s.writes {
		s.options.WriteKnownFailures, s.options.Out = s.options.KnownFailures, write("")
		defer func() {
			if runs, err := results.ReadFile(s.options.Out); err != nil || len(runs) != 1 {
				t.Errorf("the result file has %d runs (%v)", len(runs), err)
			}
		}()
	}
	conformance.Run(t, cmp.Or(s.server, "reference"), s.options)
}
