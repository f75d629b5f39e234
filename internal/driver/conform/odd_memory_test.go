package conform

import (
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// spawnOdd takes switches that are separated by commas, and a version of a real server or oddities.Reference.
func spawnOdd(t *testing.T, switches, backend string, args ...string) *target.Target {
	t.Helper()
	if backend == oddities.Reference {
		args = append(args, "--port", "{port}")
	} else {
		backend = testenv.Server(t, backend)
	}
	return targettest.Open(t, oddities.SpawnArg(strings.Split(switches, ","), backend, args...), dedicated)
}

func wantAll(t *testing.T, run *results.Conform, verdict results.Verdict, explanation string) {
	t.Helper()
	for _, c := range run.Cases {
		wantVerdict(t, c, verdict, explanation)
	}
	if run.NotRun > 0 {
		t.Errorf("%d cases were not run", run.NotRun)
	}
}

var overTheLimit = []string{"oom/refused/append", "oom/zero-is-no-limit", "memory/noeviction/resumes-after-del"}

func TestALimitIsGivenInAUnitAndNeverAsZero(t *testing.T) {
	t.Parallel()
	for limit, want := range map[string]int64{"{maxmemory:mb}mb": 6 << 20, "{maxmemory:kb}kb": 5500 << 10} {
		server := spawnOdd(t, "limit-needs-unit", testenv.Redis88, "--maxmemory", limit)
		cases := exactly(t, "memory/noeviction/refuses-at-the-limit", "oom/refused/append", "replica/lagging/rewritten-key", "copies/rdb")
		run := check(t, server, suite.Config{Cases: cases, Copies: []copies.Kind{copies.RDB}, Given: supply.Given{Maxmemory: 5500 << 10}})
		wantAll(t, run, results.VerdictPass, "")
		if run.Eviction.Maxmemory != want {
			t.Errorf("%s was filled as %d, want %d", limit, run.Eviction.Maxmemory, want)
		}
	}
	inBytes := suite.Config{Cases: exactly(t, "restart/rdb/over-the-limit", "stats/memory-stats/keys")}
	wantAll(t, check(t, spawnOdd(t, "limit-needs-unit", testenv.Redis88, "--maxmemory", "{maxmemory:mb}mb"), inBytes), results.VerdictSkip, "")
	if got := startFailure(t, "limit-needs-unit", "--maxmemory", "{maxmemory:gb}"); !strings.Contains(got, "there is no {maxmemory:gb}") {
		t.Errorf("another unit gives %s", got)
	}
}

func TestACaseOverTheLimitRunsOnlyOnAServerThatIsSeenToBeFull(t *testing.T) {
	t.Parallel()
	config := suite.Config{Cases: exactly(t, overTheLimit...), Given: supply.Given{Maxmemory: fixedLimit, Policy: supply.NoEviction}}
	fixed := []string{"--maxmemory", "5mb"}
	wantAll(t, check(t, spawnOdd(t, "stretch-stores-nothing", testenv.Redis88, fixed...), config), results.VerdictPass, "")
	wantAll(t, check(t, spawnOdd(t, "stretch-stores-nothing=SETRANGE+SETBIT", oddities.Reference, fixed...), config), results.VerdictPass, "")

	config.Cases = exactly(t, append(overTheLimit, "oom/allowed/get")...)
	neverFull := spawnOdd(t, "stretch-stores-nothing=SETRANGE+SETBIT", testenv.Redis88, fixed...)
	wantAll(t, check(t, neverFull, config), results.VerdictSkip, "cannot be taken over its limit: SETRANGE stores nothing")

	config.Cases = exactly(t, overTheLimit[0])
	wantAll(t, check(t, spawnOdd(t, "", oddities.Reference), config), results.VerdictFail, "error OOM")
}

func TestACaseWaitsForAServerThatActsFullAfterAFlush(t *testing.T) {
	t.Parallel()
	after := own(t, "after", "SET $a v => OK ; wait 400ms ; SET $b v => OK ; EXISTS $a $b => 2")
	for _, c := range []struct {
		oddity, policy string
		ids            []string
	}{
		{"slow-memory=0+300", "noeviction", overTheLimit},
		{"slow-memory=300+900", "allkeys-lru", anyPolicy[:1]},
	} {
		for _, kind := range []string{"spawned", "running"} {
			t.Run(c.oddity+"/"+kind, func(t *testing.T) {
				t.Parallel()
				server := spawnOdd(t, c.oddity, oddities.Reference, "--maxmemory", "5mb", "--maxmemory-policy", c.policy)
				config := suite.Config{Cases: slices.Concat(exactly(t, c.ids...), after), Given: supply.Given{Maxmemory: fixedLimit, Policy: c.policy}}
				if kind == "running" {
					server = targettest.Open(t, server.Addr(), dedicated)
				}
				wantAll(t, check(t, server, config), results.VerdictPass, "")
			})
		}
	}
}
