package experiment

import (
	"math"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/internal/workbench"
)

const (
	stormLimit     = 8 * time.Second         // after the first deadline
	tailLimit      = 1500 * time.Millisecond // after 90% are reclaimed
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
	m.Set("hz", strconv.Itoa(setting.hz))
	m.TrySet("active-expire-effort", strconv.Itoa(max(setting.effort, 1)))
	m.TrySet("dynamic-hz", map[bool]string{false: "no", true: "yes"}[setting.dynamic])
	defer connectIdle(m.lab, setting.clients)()
	deadline := m.load(setting.jitter)
	m.Sleep(time.Until(deadline) - workbench.Calm)
	return m.watch(deadline, setting.jitter)
}

// load writes the keys and one for the reader, and returns the first deadline on the local clock.
func (m *stormMaker) load(jitter time.Duration) time.Time {
	const size = 16
	return m.LoadAhead(&m.lead, m.Empty, func(deadline time.Time) {
		first := m.ServerTime().Add(time.Until(deadline))
		m.Call("SET", m.Key(m.keys), value(m.keys, size))
		m.Pipeline(m.keys, func(i int) []string {
			at := first.Add(jitter * time.Duration(i) / time.Duration(m.keys))
			return []string{"SET", m.Key(i), value(i, size), "PXAT", strconv.FormatInt(at.UnixMilli(), 10)}
		})
	})
}

// watch reads until the keys are reclaimed.
func (m *stormMaker) watch(deadline time.Time, jitter time.Duration) storm {
	st, giveUp := storm{bulkMS: math.NaN(), reclaimMS: math.NaN()}, stormLimit
	reader := workbench.Reader{Bench: &m.Bench, Key: m.Key(m.keys)}
	var cpuAtDeadline float64
	for polls := 0; m.OK() && math.IsNaN(st.reclaimMS) && time.Since(deadline) < giveUp; polls++ {
		reader.ReadFor(stormPollEvery)
		var left float64
		reader.Time(func() { left = float64(m.Call("DBSIZE").Int - 1) })
		since := time.Since(deadline)
		if since > 0 && left <= float64(m.keys)/10 && math.IsNaN(st.bulkMS) {
			st.bulkMS, giveUp = workbench.Milliseconds(since), since+tailLimit
		}
		if since > 0 && left <= float64(m.keys)/100 {
			st.reclaimMS = workbench.Milliseconds(since)
		} else if polls%pollsPerSample != 0 {
			continue
		}

		var info serverinfo.Info
		reader.Time(func() { info = m.Info() })
		if since <= 0 || polls == 0 {
			cpuAtDeadline = m.CPUMillis(info)
		}
		notDue := float64(m.keys) * min(max(1-float64(since)/float64(max(jitter, 1)), 0), 1)
		st.cpuMS, st.longestWaitMS = m.CPUMillis(info)-cpuAtDeadline, max(st.longestWaitMS, reader.LongestMS)
		st.samples = append(st.samples, stormSample{since.Seconds(), max(math.Round(left-notDue), 0), m.MemoryIn(info) / 1e6, st.cpuMS, reader.LongestMS})
		reader.LongestMS = 0
	}
	st.oversleptMS, st.stalledShare = reader.OversleptMS, reader.StalledMS/workbench.Milliseconds(time.Since(deadline)+workbench.Calm)
	return st
}

// connectIdle opens connections that do nothing until leave closes them.
func connectIdle(l *lab, count int) (leave func()) {
	var conns []*wire.Conn
	for len(conns) < count && l.OK() {
		if conn, err := l.Target.Deployment.Dial(l.Ctx); l.OK(err) {
			conns = append(conns, conn)
			_, err = conn.Call(l.Ctx, "PING")
			l.OK(err)
		}
	}
	return func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
}
