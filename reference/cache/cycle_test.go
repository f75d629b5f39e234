package cache

import (
	"testing"
	"time"
)

func TestAKeyIsReadableInItsDeadlinesMillisecond(t *testing.T) {
	r := record(1, defaults)
	r.Insert(0, 0, 1, t0)
	r.SetDeadline(0, t0+10)
	if !r.Lookup(0, t0+10) || r.Lookup(0, t0+11) || r.Contains(0) || r.Stats().Expired != 1 {
		t.Errorf("want a hit at the deadline, then a miss that reclaims the key; stats are %+v", r.Stats())
	}
}

// storm has 10,000 keys in two databases, of which so many in 100 are due at t0.
func storm(percent ID, tune func(*Config)) *recorder {
	r := record(1, tune)
	for id := range ID(10_000) {
		r.Insert(id, int(id/5000)*7, 1, t0-1)
		if r.SetDeadline(id, t0+60_000); id%100 < percent {
			r.SetDeadline(id, t0)
		}
	}
	return r
}

func TestACycleRepeatsOnlyWhileManyAreStale(t *testing.T) {
	for _, row := range []struct {
		percent            ID
		setting, low, high int
	}{{100, 0, 10_000, 10_000}, {80, 0, 8000, 8000}, {2, 0, 0, 10}, {20, 50, 1, 30}} {
		r := storm(row.percent, func(c *Config) { c.StalePercent = row.setting })
		r.SlowCycle(t0, 10, nil)
		if got := int(r.Stats().ExpiredActive); got < row.low || got > row.high || got != len(r.expired) {
			t.Errorf("one cycle reclaimed %d, want %+v", got, row)
		}
	}
}

func TestTheCursorReachesEveryStaleKey(t *testing.T) {
	r := storm(1, defaults)
	for range 5000 / 20 {
		r.SlowCycle(t0, 10, nil)
	}
	if len(r.expired) != 100 {
		t.Errorf("reclaimed %d of 100 in one sweep", len(r.expired))
	}
	if got := r.DB(0).AverageTTL; got != 60_000 {
		t.Errorf("average TTL = %d, want 60000", got)
	}
}

func TestCyclesKeepToTheirBudgets(t *testing.T) {
	watch := func(examined, _ int) time.Duration { return time.Duration(examined) * 10 * time.Microsecond }
	r := storm(100, defaults)
	step := func(name string, low, high int, cycle func()) {
		r.expired = nil
		if cycle(); len(r.expired) < low || len(r.expired) > high {
			t.Errorf("%s reclaimed %d, want %d to %d", name, len(r.expired), low, high)
		}
	}
	step("a fast cycle with none cut before", 0, 0, func() { r.FastCycle(t0, watch) })
	step("25 ms", 2500, 2900, func() { r.SlowCycle(t0, 10, watch) })
	step("a fast cycle", 100, 400, func() { r.FastCycle(t0, watch) })
	step("another 1 ms later", 0, 0, func() { r.FastCycle(t0+1, watch) })
	step("another 2 ms later", 100, 400, func() { r.FastCycle(t0+2, watch) })
	r.reconfigure(func(c *Config) { c.Effort = 10 })
	step("43 ms at effort 10", 4300, 5400, func() { r.SlowCycle(t0+3, 10, watch) })
	if !r.Behind() || r.Stats().CyclesCut != 4 {
		t.Errorf("Behind = %v after %d cut cycles, want true after 4", r.Behind(), r.Stats().CyclesCut)
	}
}

func TestOneMechanismAlone(t *testing.T) {
	for expiry, want := range map[Expiry]int{LazyOnly: 1, ActiveOnly: 0} {
		r := storm(100, func(c *Config) { c.Expiry = expiry })
		if r.Lookup(0, t0+1) || len(r.expired) != want {
			t.Errorf("mode %d: a lookup served a stale key, or reclaimed %d and not %d", expiry, len(r.expired), want)
		}
		if r.SlowCycle(t0+1, 10, nil); (r.Len() == 0) != (expiry == ActiveOnly) {
			t.Errorf("mode %d: %d keys after a cycle", expiry, r.Len())
		}
	}
}

func TestDynamicHzDoublesWithClients(t *testing.T) {
	for _, row := range []struct {
		hz            int
		dynamic       bool
		clients, want int
	}{{1, true, 451, 4}, {1, false, 451, 1}, {10, true, 2009, 10}, {10, true, 2010, 20}, {10, true, 1e6, 500}, {0, true, 0, 1}, {501, true, 0, 500}} {
		if got := record(1, func(c *Config) { c.Hz, c.DynamicHz = row.hz, row.dynamic }).Hz(row.clients); got != row.want {
			t.Errorf("Hz = %d, want %+v", got, row)
		}
	}
}
