package scorecard

import (
	"math/rand/v2"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/internal/workbench"
)

const (
	errNoMemory = leftOut("INFO has no used_memory that grows with the keys")
	// errBehindPace spoils a round, since late writes would make expired keys look few.
	errBehindPace = leftOut("the server or the machine could not keep up with the flow of keys")
)

// needCount leaves out a server whose DBSIZE does not follow its keys. It comes after a check that they are there.
func (t *trial) needCount(keys int) {
	if t.size() != keys {
		t.leaveOut("DBSIZE does not count the keys as they come and go, so their reclaim cannot be seen")
	}
}

// hasFreed reports whether half of what the keys took is back. Tables that have not shrunk may keep the rest.
func (t *trial) hasFreed(empty, full float64) bool {
	if full <= empty {
		t.entrant.run.Warnings.Addf("%s, so a key counts as reclaimed once DBSIZE leaves it out", errNoMemory)
		return true
	}
	return t.used() <= (empty+full)/2
}

// massExpiry gives keys one deadline. In a hash, each field gets it.
type massExpiry struct {
	keys  int
	shape shape
}

// deadWindow is the time after the deadline over which dead memory is averaged.
const deadWindow = 10 * time.Second

func (s massExpiry) play(t *trial) {
	keys := stretch{}.next(t.count(s.keys), s.shape)
	t.beginWithRoom(keys.len(), s.shape)
	deadline, empty, full := s.load(t, keys)
	t.Sleep(time.Until(deadline))

	// The last few keys can take much longer, since a cycle skips a table that is nearly empty.
	reader, left, last := t.newReader(), 1.0, time.Duration(0)
	var deadShare float64
	finished := func() bool {
		now := time.Since(deadline)
		deadShare += left * float64(min(now, deadWindow)-min(last, deadWindow)) / float64(deadWindow)
		left, last = float64(t.size())/float64(keys.len()), now
		return left <= 0.01 && t.hasFreed(empty, full)
	}
	done := t.watch(reader, patience, finished)
	if !done && left < 0.99 {
		done = t.watch(reader, longestWork-patience, finished)
	}
	share, _ := t.found(keys)
	t.check(share == 0, "it served %s of the keys after their deadline", printable.Percent(share))
	t.check(done || left > 0.01, "it no longer counts the expired keys, but still holds their memory")
	t.record(standing.DeadMemory, t.scenario.name, deadMemory(deadShare*(full-empty), full > empty))
	t.check(left < 0.99, "it had reclaimed under 1%% of the expired keys after %v", patience)
	t.record(standing.ReclaimTime, t.scenario.name, figure{value: last.Seconds(), atLeast: !done})
	t.record(standing.WorstPause, t.scenario.name, t.pause(reader))
}

func deadMemory(bytes float64, known bool) figure {
	if !known {
		return figure{lacking: errNoMemory}
	}
	return figure{value: bytes / mebibyte}
}

// load returns the deadline, and the memory in use without the keys and with them.
func (s massExpiry) load(t *trial, keys stretch) (deadline time.Time, empty, full float64) {
	lead, known := t.entrant.leads[t.scenario.name]
	if empty = t.used(); !known {
		const parts = 20
		start, part := time.Now(), stretch{s.shape, 0, keys.len() / parts}
		s.write(t, part, start.Add(time.Hour))
		lead = time.Since(start)*parts*3/2 + 2*workbench.Calm
		t.checkAllThere(part)
		t.needCount(part.len())
	}
	var counted int
	var share float64
	deadline = t.LoadAhead(&lead, t.clear, func(deadline time.Time) {
		s.write(t, keys, deadline)
		share, _ = t.found(keys)
		counted, full = t.size(), t.used()
	})
	t.check(share == 1 && counted == keys.len(), "it lost keys before their deadline, though it had room")
	t.entrant.leads[t.scenario.name] = lead
	return deadline, empty, full
}

// write sends each key's time to live, since the server's clock may not be ours.
func (s massExpiry) write(t *trial, keys stretch, deadline time.Time) {
	ttl := func() string { return strconv.FormatInt(max(time.Until(deadline).Milliseconds(), 1), 10) }
	if s.shape.fields == 0 {
		t.send(keys.len(), keys.bytes(), func(i int) []string { return []string{"SET", t.Key(i), keys.value(i, 0), "PX", ttl()} })
		return
	}
	t.send(2*keys.len(), keys.bytes()/2, func(i int) []string {
		if i%2 == 0 {
			return t.hset(s.shape, i/2, 0, s.shape.fields)
		}
		words := []string{"HPEXPIRE", t.Key(i / 2), ttl(), "FIELDS", strconv.Itoa(s.shape.fields)}
		for field := range s.shape.fields {
			words = append(words, fieldName(field))
		}
		return words
	})
}

// steadyFlow writes keys with short TTLs at a steady rate, among some with long ones.
type steadyFlow struct {
	workbench.Flow
	longKeys int
}

func (s steadyFlow) play(t *trial) {
	flow := workbench.Flow{Rate: t.count(s.Rate * 5), TTL: t.span(s.TTL), Length: t.span(s.Length)}
	flow.Rate = min(flow.Rate, s.Rate) // a shorter flow needs less shrinking
	most := int(float64(flow.Rate) * flow.Length.Seconds())
	long := stretch{smallString, 100 * most, 100 * most} // beyond the flow's numbers
	if s.longKeys > 0 {
		long.end += t.count(s.longKeys)
	}
	t.beginWithRoom(most+long.len(), smallString)
	empty := t.used()
	t.write(long)
	t.Depth = 0

	var dead []float64
	var keyBytes float64
	state := flow.Start(rand.New(rand.NewPCG(t.contest.Seed, 0)))
	state.Play(&t.Bench, time.Now(), smallString.valueSize, func(now time.Duration, resident int) {
		t.check(state.Lost == 0, "it lost a key before its deadline, though it had room")
		t.check(state.Served == 0, "it served a key after its deadline")
		if resident == 0 && state.Expired == 0 && len(state.Deadlines) > 0 && now < flow.TTL*2/3 {
			t.needCount(long.len() + len(state.Deadlines))
		}
		if keyBytes == 0 && now >= flow.TTL*2/3 { // when the first keys are about to expire
			keyBytes = (t.used() - empty) / float64(max(resident, 1))
		}
		if flow.Steady(now) {
			dead = append(dead, float64(state.Dead(resident-long.len())))
		}
	})
	resident, taken := t.size(), t.used()-empty
	if resident == 0 {
		t.needCount(1)
	}
	if ticks := int(flow.Length / workbench.FlowTick); len(dead) < ticks/10 {
		t.OK(errBehindPace)
	}
	if long.len() > 0 {
		t.checkAllThere(long)
	}
	t.check(keyBytes <= 0 || taken <= 2*keyBytes*float64(resident)+mebibyte, "it no longer counts the expired keys, but still holds their memory")
	// By Little's law, the mean wait is the mean number that wait over the rate at which they come.
	mean := stat.Mean(dead, nil)
	keepsAll := float64(state.Dead(resident-long.len())) > 0.9*float64(state.Expired)
	t.record(standing.DeadMemory, t.scenario.name, deadMemory(mean*taken/float64(resident), taken > 0))
	t.record(standing.ReclaimTime, t.scenario.name, figure{value: mean / float64(flow.Rate), atLeast: keepsAll})
}
