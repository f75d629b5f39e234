package scorecard

import (
	"fmt"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

// requests is a mix of reads and writes, from the load generator.
type requests struct {
	keys  int
	limit int64 // 0 leaves room for all the keys
}

const requestMix = `
groups:
  - name: k
    keys: %d
    value_size: %d
    ttl: 1h
    preload: true
    commands:
      GET $key: 80
      SET $key $value EX $ttl: 20
`

func (s requests) play(t *trial) {
	keys := t.count(s.keys)
	if s.limit == 0 {
		t.beginWithRoom(keys, smallString)
	} else {
		keys = int(int64(s.keys) * t.beginAtLimit(s.limit, lru) / s.limit)
	}
	w, err := workloads.Parse(t.scenario.name, strings.NewReader(fmt.Sprintf(requestMix, keys, smallString.valueSize)), workloads.Overrides{})
	t.OK(err)
	t.load(w, true, t.span(300*time.Millisecond)) // and tables finish growing
	if s.limit == 0 {
		t.record(standing.ProcessMemory, t.scenario.name, t.residentEach(keys))
	}
	var sent results.Counts
	cpu := t.cpuEach(func() int {
		sent = t.load(w, false, t.span(time.Second))
		return int(sent.Succeeded)
	})
	missed := float64(sent.Misses) / float64(max(sent.Hits+sent.Misses, 1))
	if s.limit == 0 {
		t.check(sent.Misses == 0, "%s of the reads missed, though it had room", printable.Percent(missed))
	} else {
		t.check(sent.Misses > 0, "it holds more data than fits in its limit")
		t.check(missed < 0.9, "%s of the reads missed, where about half of the keys fit", printable.Percent(missed))
	}
	if t.Err != nil { // which takes the figure of a server that has lost keys with it
		clear(t.figures)
	}
	t.record(standing.RequestCPU, t.scenario.name, cpu)
}

func (t *trial) load(w *workloads.Workload, preload bool, length time.Duration) results.Counts {
	if !t.OK() {
		return results.Counts{}
	}
	l, err := t.contest.Load(t.Ctx, t.Target, w, preload, length)
	if !t.OK(err) {
		return results.Counts{}
	}
	if l.Lost > 0 {
		t.OK(fmt.Errorf("%d requests got no reply", l.Lost))
	}
	for _, sent := range []*results.Counts{l.Preload, &l.Counts} {
		if sent != nil {
			refused := sent.ErrorClasses["OOM"]
			t.check(sent.Errors == refused, "it answered requests with errors")
			t.checkRefusals(int(refused), int(sent.Sent-sent.Hits-sent.Misses))
		}
	}
	return l.Counts
}

// evictions writes new keys into a full server, and then halves its limit.
type evictions struct {
	limit  int64
	writes int
}

func (s evictions) play(t *trial) {
	limit := t.beginAtLimit(s.limit, lru)
	keys := stretch{}.next(smallString.overflow(limit), smallString)
	t.write(keys)
	before := t.heldWithin(limit, keys)
	more := keys.next(int(int64(s.writes)*limit/s.limit), smallString)
	cpu := t.cpuEach(func() int {
		t.write(more)
		return before + more.len() - t.size()
	})
	// Even random eviction keeps nine in ten of these.
	latest, _ := t.found(stretch{smallString, more.end - more.len()/10, more.end})
	t.check(latest >= 0.5, "it dropped %s of the latest writes, where it was to evict for them", printable.Percent(1-latest))
	keys.end = more.end
	t.heldWithin(limit, keys)
	t.record(standing.EvictionCPU, t.scenario.name, cpu)
	if t.wantsPhase(halvedLimit) {
		s.halve(t, limit/2, keys)
	}
}

func (evictions) halve(t *trial, limit int64, keys stretch) {
	t.needLimitSetting()
	reader, before := t.newReader(), t.size()
	cpu := t.cpuEach(func() int {
		t.lowerLimit(reader, limit)
		return before - t.size()
	})
	after := t.heldWithin(limit, keys)
	t.check(after >= before/10, "it kept %s of its keys in half of the memory", printable.Percent(float64(after)/float64(max(before, 1))))
	t.record(standing.EvictionCPU, halvedLimit, cpu)
	t.record(standing.WorstPause, halvedLimit, t.pause(reader))
}
