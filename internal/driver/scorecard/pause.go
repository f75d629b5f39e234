package scorecard

import (
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/internal/workbench"
)

const (
	// patience is how long a server may take to begin its work, and longestWork to finish it.
	patience    = 10 * time.Second
	longestWork = 40 * time.Second
	pollEvery   = 10 * time.Millisecond
)

// newReader asks for a key that is not there, which no policy can take away.
func (t *trial) newReader() *workbench.Reader {
	return &workbench.Reader{Bench: &t.Bench, Key: t.Target.Prefix() + "reader"}
}

// watch reads until done, which is timed too, or until the time is up.
func (t *trial) watch(r *workbench.Reader, limit time.Duration, done func() bool) (finished bool) {
	for start := time.Now(); t.OK() && !finished && time.Since(start) < limit; {
		r.ReadFor(pollEvery)
		r.Time(func() { finished = done() })
	}
	return finished
}

func (t *trial) needLimitSetting() {
	if t.entrant.supply.LimitBy != "" {
		t.leaveOut("the limit cannot be changed while the server runs")
	}
	t.UsedMemory() // which shows when the work is done
}

// lowerLimit returns once the server is within the new limit.
func (t *trial) lowerLimit(r *workbench.Reader, limit int64) {
	r.Time(func() { t.Limit(float64(limit)) })
	within := t.watch(r, longestWork, func() bool {
		t.attempt("SET", t.Target.Prefix()+"writer", "w", "EX", longTTL) // some servers evict only for a write
		return !t.isOver(limit)
	})
	t.check(within, "it was still over a lowered limit after %v", longestWork)
}

// hugeKey is one hash, which is freed all at once or in the background.
type hugeKey struct{ fields int }

const hugeValueSize = 16

func (s hugeKey) shape(t *trial) shape { return shape{t.count(s.fields), hugeValueSize} }

// write returns the memory that was in use before.
func (s hugeKey) write(t *trial) (empty float64) {
	const perCommand = 500
	huge, empty := s.shape(t), t.used()
	t.send((huge.fields+perCommand-1)/perCommand, shape{perCommand, hugeValueSize}.bytes(), func(i int) []string {
		return t.hset(huge, 0, i*perCommand, min((i+1)*perCommand, huge.fields))
	})
	t.Call("EXPIRE", t.Key(0), longTTL)
	length := t.Call("HLEN", t.Key(0)).Int
	t.check(length == int64(huge.fields), "it kept %d of a hash's %d fields", length, huge.fields)
	return empty
}

func (s hugeKey) expire(t *trial) {
	const ttl = 100 * time.Millisecond
	t.beginWithRoom(t.count(s.fields), shape{valueSize: hugeValueSize})
	empty := s.write(t)
	t.needCount(1)
	reader, full := t.newReader(), t.used()
	t.Call("PEXPIRE", t.Key(0), strconv.FormatInt(ttl.Milliseconds(), 10))
	freed := t.watch(reader, patience, func() bool { return t.size() == 0 && t.hasFreed(empty, full) })
	t.check(freed, "it still held the key's memory %v after its deadline", patience)
	s.finish(t, reader)
}

func (s hugeKey) evict(t *trial) {
	if t.entrant.supply.LimitBy != "" {
		t.leaveOut("the limit cannot be changed while the server runs")
	}
	t.beginAtLimit(256*mebibyte, lru) // for its policy
	t.needLimitSetting()
	t.Limit(0)
	empty := s.write(t)
	reader := t.newReader()
	t.lowerLimit(reader, int64(empty+t.used())/2)
	s.finish(t, reader)
}

// finish reads a little longer, since an allocator gives memory back after the key has gone.
func (hugeKey) finish(t *trial, reader *workbench.Reader) {
	reader.ReadFor(t.span(200 * time.Millisecond))
	t.check(t.Call("EXISTS", t.Key(0)).Int == 0, "the key is still there")
	t.record(standing.WorstPause, t.scenario.name, t.pause(reader))
}
