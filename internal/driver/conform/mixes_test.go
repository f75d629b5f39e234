package conform

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

var (
	mixes    = flag.Int("mixes", 3, "how many mixes of oddities to try")
	firstMix = flag.Int("first-mix", 1, "the seed of the first")
	mixCases = flag.Int("mix-cases", 30, "how many cases each draws")
	wideMix  = flag.Bool("wide-mixes", false, "also draw the slow cases, and a real Redis with its copies")
)

// mix is a server with some harmless oddities, and the cases to hold it to.
type mix struct {
	switches []string
	backend  string
	options  []string
	running  bool
	fault    oddities.Switch
	config   suite.Config
}

func drawMix(t *testing.T, seed uint64) mix {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	m := mix{backend: oddities.Reference, config: suite.Config{FailOnSkip: true, Seed: seed}}
	harmless := oddities.Switches(oddities.Harmless)
	for _, i := range random.Perm(len(harmless))[:2+random.IntN(len(harmless)/2)] {
		m.switches = append(m.switches, harmless[i].Name)
	}
	faults := oddities.Switches(oddities.Fault)
	m.fault = faults[random.IntN(len(faults))]
	switch seed % 3 { // how it gets its limit
	case 0:
		m.running = random.IntN(2) == 0
	case 1:
		m.options, m.config.Given.Maxmemory = []string{"--maxmemory", "{maxmemory:mb}mb", "--maxmemory-policy", "{policy}"}, 8<<20
	case 2:
		m.running = random.IntN(2) == 0
		m.options, m.config.Given = []string{"--maxmemory", "8mb"}, supply.Given{Maxmemory: 8 << 20, Policy: supply.NoEviction}
	}
	var buggy bugs.Release
	if *wideMix && random.IntN(2) == 0 {
		m.backend, m.config.Copies = testenv.Redis88, copies.Kinds
		buggy, _ = bugs.Of("redis", "8.8.0")
	}
	drawable := lists.Without(allCases, func(c plan.Case) bool {
		p := plan.New(0, c)
		_, fails := buggy.Entry(c.ID)
		return fails || !*wideMix && (p.Measures() || p.IsAtScale())
	})
	ids := []string{m.fault.CaughtBy, "oom/refused/append", "ttl/zero-while-alive"}
	for range *mixCases {
		ids = append(ids, drawable[random.IntN(len(drawable))].ID)
	}
	m.config.Cases = lists.Without(allCases, func(c plan.Case) bool { return !slices.Contains(ids, c.ID) })
	return m
}

func (m mix) start(t *testing.T, more ...string) *target.Target {
	t.Helper()
	server := spawnOdd(t, strings.Join(slices.Concat(m.switches, more), ","), m.backend, m.options...)
	if m.running {
		return targettest.Open(t, server.Addr(), dedicated)
	}
	return server
}

// For more: go test ./internal/driver/conform -run AnyMix -mixes 100 -mix-cases 200 -wide-mixes
func TestAnyMixOfOdditiesIsGreenOnceAcceptedAndHidesNoFault(t *testing.T) {
	t.Parallel()
	for seed := *firstMix; seed < *firstMix+*mixes; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			m := drawMix(t, uint64(seed))
			t.Logf("%s before %s %s, running: %v", strings.Join(m.switches, ","), m.backend, m.options, m.running)
			m.config.Known = knownFrom(t, writeKnown(t, m.start(t), m.config), m.config.Cases)

			run := check(t, m.start(t), m.config)
			for _, c := range run.Cases {
				if c.Mismatch != nil || results.FailsGate(run, c) {
					t.Errorf("%s is a %s:\n%s", c.ID, c.Verdict, c.Explain())
				}
			}
			if wantNoFailure(t, run, len(run.Cases)/4); run.Stale != nil || run.NotRun > 0 {
				t.Errorf("%v is stale, and %d cases were not run", run.Stale, run.NotRun)
			}

			m.config.Cases = exactly(t, m.fault.CaughtBy)
			wantVerdict(t, check(t, m.start(t, m.fault.Name), m.config).Cases[0], results.VerdictFail, "")
		})
	}
}
