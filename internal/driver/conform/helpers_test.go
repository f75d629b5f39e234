package conform

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// A minute for a reply outlasts any stall of a busy machine.
var (
	shared    = target.Options{Timeout: time.Minute}
	dedicated = target.Options{Timeout: time.Minute, Dedicated: true}
)

var allCases = func() []plan.Case {
	if oddities.IsServer() { // it is started hundreds of times
		return nil
	}
	return Builtin()
}()

func spawn(t *testing.T, version string, args ...string) *target.Target {
	t.Helper()
	return targettest.Open(t, targettest.SpawnArg(testenv.Server(t, version), args...), dedicated)
}

func embedded(t *testing.T) *target.Target {
	t.Helper()
	return targettest.Open(t, spec.Reference, dedicated)
}

func builtin(t *testing.T, patterns ...string) []plan.Case {
	t.Helper()
	cases, err := selectCases(allCases, patterns, nil)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// own makes a user's case of lines that are separated by " ; ".
func own(t *testing.T, id, lines string) []plan.Case {
	t.Helper()
	cases, err := plan.ReadPath(fileWith(t, "case "+id+"\nrule A rule.\n"+strings.ReplaceAll(lines, " ; ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func check(t *testing.T, server *target.Target, config suite.Config) *results.Conform {
	t.Helper()
	run, err := Run(t.Context(), server, config)
	if err != nil {
		t.Fatal(err)
	}
	return run.Conform
}

func checkOne(t *testing.T, server *target.Target, lines string) results.Case {
	t.Helper()
	return check(t, server, suite.Config{Cases: own(t, "own", lines)}).Cases[0]
}

func idsWith(run *results.Conform, verdict results.Verdict) (ids []string) {
	for _, c := range run.Cases {
		if c.Verdict == verdict {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func wantVerdict(t *testing.T, c results.Case, verdict results.Verdict, explanation string) {
	t.Helper()
	if c.Verdict != verdict || !strings.Contains(c.Explain(), explanation) {
		t.Errorf("%s is a %s, want a %s with %q:\n%s", c.ID, c.Verdict, verdict, explanation, c.Explain())
	}
}

// wantNoFailure lets a few cases be undecided, as a very busy machine may leave them.
func wantNoFailure(t *testing.T, run *results.Conform, leastPassed int) {
	t.Helper()
	for _, c := range run.Cases {
		if c.Verdict == results.VerdictFail {
			t.Errorf("%s failed:\n%s", c.ID, c.Explain())
		}
	}
	passed, undecided := idsWith(run, results.VerdictPass), idsWith(run, results.VerdictInconclusive)
	if len(passed)+len(undecided) < leastPassed || len(undecided) > len(run.Cases)/50+1 {
		t.Errorf("%d cases passed, want at least %d; undecided: %q", len(passed), leastPassed, undecided)
	}
}

type tamper = targettest.Tamper

var proxy, on, answering = targettest.Proxy, targettest.On, targettest.Answering

// holding makes a server that takes any value of a setting, and uses its own.
func holding(setting, value string) tamper {
	return on("CONFIG", func(_ net.Conn, args []string) []string {
		if len(args) == 4 && args[2] == setting {
			args[3] = value
		}
		return args
	})
}
