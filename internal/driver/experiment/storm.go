package experiment

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target/wire"
)

const (
	stormLimit     = 8 * time.Second         // after the first deadline
	tailLimit      = 1500 * time.Millisecond // after 90% are reclaimed
	calmBefore     = 200 * time.Millisecond  // watched before the first deadline
	stormPollEvery = 10 * time.Millisecond
	pollsPerSample = 5
)

type stormSetting struct {
	name       string
	hz, effort int // an effort of 0 is the default
	dynamic    bool
	clients    int
	jitter     time.Duration
	repeated   bool
}

// storm is one mass expiry, as a client saw it.
type storm struct {
	// The times to reclaim 90% and 99% of the keys, or NaN. The last few can
	// take much longer, since a cycle skips a hash table that is nearly empty.
	bulkMS, reclaimMS float64

	cpuMS         float64
	longestWaitMS float64
	oversleptMS   float64 // the most that the machine held up the reader's own sleep
	stalledShare  float64 // of the time, for which it did so by more than a millisecond
	samples       []stormSample
}

type stormSample struct{ seconds, stale, memoryMB, cpuMS, longestWaitMS float64 }

// stormMaker learns how far ahead a deadline must be for the keys to load before it.
type stormMaker struct {
	*lab
	keys int
	lead time.Duration
}

func (m *stormMaker) storm(setting stormSetting) storm {
	m.set("hz", strconv.Itoa(setting.hz))
	m.trySet("active-expire-effort", strconv.Itoa(max(setting.effort, 1)))
	m.trySet("dynamic-hz", map[bool]string{false: "no", true: "yes"}[setting.dynamic])
	defer connectIdle(m.lab, setting.clients)()
	deadline := m.load(setting.jitter)
	m.sleep(time.Until(deadline) - calmBefore)
	return m.watch(deadline, setting.jitter)
}

// load writes the keys and one for the reader, and returns the first deadline on the local clock.
func (m *stormMaker) load(jitter time.Duration) time.Time {
	const size = 16
	for range 4 {
		m.empty()
		first := m.serverTime().Add(m.lead)
		start := time.Now()
		deadline := start.Add(m.lead)
		m.call("SET", m.key(m.keys), value(m.keys, size))
		m.pipeline(m.keys, func(i int) []string {
			at := first.Add(jitter * time.Duration(i) / time.Duration(m.keys))
			return []string{"SET", m.key(i), value(i, size), "PXAT", strconv.FormatInt(at.UnixMilli(), 10)}
		})
		inTime := time.Until(deadline) > calmBefore
		m.lead = time.Since(start)*5/4 + 2*calmBefore
		if inTime {
			return deadline
		}
		m.lead *= 2
	}
	m.ok(errors.New("the keys could not be loaded before their deadline: the machine or the server keeps slowing down"))
	return time.Time{}
}

// watch is the reader. It also times its polls, since a pause may fall on one of them.
func (m *stormMaker) watch(deadline time.Time, jitter time.Duration) storm {
	st, giveUp := storm{bulkMS: math.NaN(), reclaimMS: math.NaN()}, stormLimit
	var cpuAtDeadline, longest, stalledMS float64
	for polls := 0; m.ok() && math.IsNaN(st.reclaimMS) && time.Since(deadline) < giveUp; polls++ {
		for start := time.Now(); m.ok() && time.Since(start) < stormPollEvery; {
			longest = max(longest, timeMS(func() { m.call("GET", m.key(m.keys)) }))
			overslept := timeMS(func() { time.Sleep(time.Millisecond) }) - 1
			st.oversleptMS, stalledMS = max(st.oversleptMS, overslept), stalledMS+max(overslept-1, 0)
		}
		var left float64
		longest = max(longest, timeMS(func() { left = float64(m.call("DBSIZE").Int - 1) }))
		since := time.Since(deadline)
		if since > 0 && left <= float64(m.keys)/10 && math.IsNaN(st.bulkMS) {
			st.bulkMS, giveUp = milliseconds(since), since+tailLimit
		}
		if since > 0 && left <= float64(m.keys)/100 {
			st.reclaimMS = milliseconds(since)
		} else if polls%pollsPerSample != 0 {
			continue
		}

		var info serverinfo.Info
		longest = max(longest, timeMS(func() { info = m.info() }))
		if since <= 0 || polls == 0 {
			cpuAtDeadline = m.cpuMS(info)
		}
		notDue := float64(m.keys) * min(max(1-float64(since)/float64(max(jitter, 1)), 0), 1)
		st.cpuMS, st.longestWaitMS = m.cpuMS(info)-cpuAtDeadline, max(st.longestWaitMS, longest)
		st.samples = append(st.samples, stormSample{since.Seconds(), max(math.Round(left-notDue), 0), m.memoryIn(info) / 1e6, st.cpuMS, longest})
		longest = 0
	}
	st.stalledShare = stalledMS / milliseconds(time.Since(deadline)+calmBefore)
	return st
}

func timeMS(step func()) float64 {
	start := time.Now()
	step()
	return milliseconds(time.Since(start))
}

// connectIdle opens connections that do nothing until leave closes them.
func connectIdle(l *lab, count int) (leave func()) {
	var conns []*wire.Conn
	for len(conns) < count && l.ok() {
		if conn, err := l.target.Deployment.Dial(l.ctx); l.ok(err) {
			conns = append(conns, conn)
			_, err = conn.Call(l.ctx, "PING")
			l.ok(err)
		}
	}
	return func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
}
