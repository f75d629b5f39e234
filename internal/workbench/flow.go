package workbench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/workloads"
)

const (
	// FlowTick is how often a flow writes and counts.
	FlowTick = 10 * time.Millisecond
	// ReadOneIn says which keys are read just after their deadline.
	ReadOneIn = 20
	// deadlineSlack covers a server that rounds to milliseconds, and keeps a key through its last one.
	deadlineSlack = 3 * time.Millisecond
)

// Flow is a steady stream of keys that are written once, such as verification codes.
type Flow struct {
	Rate        int           // keys a second
	TTL, Length time.Duration // the TTLs are spread evenly, a third either side of TTL
}

func (f Flow) String() string {
	return fmt.Sprintf("%d keys a second for %v, with TTLs of %v to %v", f.Rate, f.Length, f.TTL*2/3, f.TTL*4/3)
}

// Steady reports whether the flow is past its beginning.
func (f Flow) Steady(now time.Duration) bool { return now >= 2*f.TTL }

// FlowRecord is the writer's own record of a flow. Times count from its start.
type FlowRecord struct {
	Flow
	Deadlines []time.Duration // by key number
	// Expired counts the keys that are certainly past their deadline.
	Expired int
	// Served counts those of LateReads that got a value, and Lost the keys that were gone before their time.
	LateReads, Served, Lost int

	random *rand.Rand
	dueAt  map[int][]int // key numbers, by the first tick after their deadline
	ticked int
}

// Start returns an empty record.
func (f Flow) Start(random *rand.Rand) *FlowRecord {
	return &FlowRecord{Flow: f, random: random, dueAt: map[int][]int{}}
}

// NewTTLs returns the TTLs of the keys that are due to be written by now.
func (r *FlowRecord) NewTTLs(now time.Duration) []time.Duration {
	ttls := make([]time.Duration, max(int(now.Seconds()*float64(r.Rate))-len(r.Deadlines), 0))
	for i := range ttls {
		ttls[i] = (r.TTL*2/3 + time.Duration(r.random.Int64N(int64(r.TTL*2/3)))).Truncate(time.Millisecond)
	}
	return ttls
}

// Written notes the next key.
func (r *FlowRecord) Written(deadline time.Duration) {
	tick := int((deadline+deadlineSlack)/FlowTick) + 1
	r.dueAt[tick] = append(r.dueAt[tick], len(r.Deadlines))
	r.Deadlines = append(r.Deadlines, deadline)
}

// Expire counts the keys that have certainly expired by now, and returns those to read.
func (r *FlowRecord) Expire(now time.Duration) (keys []int) {
	for ; r.ticked <= int(now/FlowTick); r.ticked++ {
		for _, key := range r.dueAt[r.ticked] {
			r.Expired++
			if key%ReadOneIn == 0 {
				keys = append(keys, key)
			}
		}
		delete(r.dueAt, r.ticked)
	}
	r.LateReads += len(keys)
	return keys
}

// Dead takes the number of the flow's keys in memory, and returns how many of them have expired.
func (r *FlowRecord) Dead(resident int) int { return max(resident-(len(r.Deadlines)-r.Expired), 0) }

// Play sends the flow to a server, and tells count of its DBSIZE at each tick. It counts
// a TTL from the write's reply, so a key is never taken for expired too early.
func (r *FlowRecord) Play(b *Bench, start time.Time, valueSize int, count func(now time.Duration, resident int)) {
	for ; time.Since(start) < r.Length && b.OK(); b.Sleep(FlowTick - time.Since(start)%FlowTick) {
		sent := time.Now()
		first, ttls := len(r.Deadlines), r.NewTTLs(sent.Sub(start))
		replies := b.Pipeline(len(ttls), func(i int) []string {
			return []string{"SET", b.Key(first + i), workloads.Value(uint64(first+i), valueSize), "PX", strconv.FormatInt(ttls[i].Milliseconds(), 10)}
		})
		for i := range replies {
			r.Written(time.Since(start) + ttls[i])
		}
		if len(replies) > 0 {
			i := r.ticked % len(replies)
			if b.Call("GET", b.Key(first+i)).Nil && time.Since(sent) < ttls[i]-deadlineSlack {
				r.Lost++
			}
		}

		now := time.Since(start)
		keys := r.Expire(now)
		for _, reply := range b.Pipeline(len(keys), func(i int) []string { return []string{"GET", b.Key(keys[i])} }) {
			if !reply.Nil {
				r.Served++
			}
		}
		count(now, int(b.Call("DBSIZE").Int))
	}
}
