package scorecard

import (
	"time"

	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
)

// version must rise with any change to a scenario, or to how its figures are taken.
const version = 1

const (
	mebibyte = 1 << 20
	keySize  = 16

	lru = "allkeys-lru"
	lfu = "allkeys-lfu"
)

// The shapes of the keys.
var (
	smallString = shape{valueSize: 100}
	largeString = shape{valueSize: 4000}
	smallHash   = shape{fields: 10, valueSize: 20}
	largeHash   = shape{fields: 1000, valueSize: 100}
	// shiftedString is what takes the place of smallString, in other size classes of the allocator.
	shiftedString = shape{valueSize: 1000}
)

// A scenario is one procedure, and the rows that it gives.
type scenario struct {
	name string
	rows []results.ScorecardRow
	play func(*trial)
}

func rowsOf(name string, measures ...standing.Measure) (rows []results.ScorecardRow) {
	for _, m := range measures {
		rows = append(rows, m.Row(name))
	}
	return rows
}

func newScenario(name string, play func(*trial), measures ...standing.Measure) scenario {
	return scenario{name, rowsOf(name, measures...), play}
}

// and adds the rows of a later phase, which saves loading the same keys again.
func (s scenario) and(name string, measures ...standing.Measure) scenario {
	s.rows = append(s.rows, rowsOf(name, measures...)...)
	return s
}

// The rows of later phases.
const (
	shiftedSizes = "shifted-sizes"
	halvedLimit  = "halved-limit"
)

func scenarios() []scenario {
	const fullLimit, hitLimit, cpuLimit = 256 * mebibyte, 24 * mebibyte, 128 * mebibyte
	held, process, reclaim, dead, pause := standing.KeysHeld, standing.ProcessMemory, standing.ReclaimTime, standing.DeadMemory, standing.WorstPause
	flow := workbench.Flow{Rate: 40_000, TTL: time.Second, Length: 5 * time.Second}
	all := []scenario{
		newScenario("with-room", requests{keys: 1_000_000}.play, standing.RequestCPU, process),
		newScenario("at-limit", requests{keys: 1_000_000, limit: 96 * mebibyte}.play, standing.RequestCPU),
		newScenario("new-keys", evictions{limit: cpuLimit, writes: 400_000}.play, standing.EvictionCPU).and(halvedLimit, standing.EvictionCPU, pause),
		newScenario("mass-expiry", massExpiry{keys: 2_000_000, shape: smallString}.play, reclaim, dead, pause),
		newScenario("steady-flow", steadyFlow{Flow: flow}.play, reclaim, dead),
		newScenario("hidden-ttls", steadyFlow{Flow: flow, longKeys: 100_000}.play, reclaim, dead),
		newScenario("hash-fields", massExpiry{keys: 20_000, shape: shape{fields: 10, valueSize: 100}}.play, reclaim, dead),
		newScenario("huge-key-expires", hugeKey{fields: 1_000_000}.expire, pause),
		newScenario("huge-key-evicted", hugeKey{fields: 1_000_000}.evict, pause),
		newScenario("small-strings", filling{fullLimit, smallString, &shiftedString}.play, held, process).and(shiftedSizes, held, process),
		newScenario("large-strings", filling{fullLimit, largeString, nil}.play, held, process),
		newScenario("small-hashes", filling{fullLimit, smallHash, nil}.play, held, process),
		newScenario("large-hashes", filling{fullLimit, largeHash, nil}.play, held, process),
	}
	for _, preset := range []string{"cache-aside", "session-store", "twitter-4"} {
		all = append(all,
			newScenario(preset+"-lru", hits{preset, lru, hitLimit}.play, standing.HitRatio),
			newScenario(preset+"-lfu", hits{preset, lfu, hitLimit}.play, standing.HitRatio))
	}
	return all
}
