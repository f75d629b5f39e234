package workbench

import (
	"errors"
	"time"
)

// Reader is a client that sends a GET each millisecond, and notes its longest wait.
type Reader struct {
	Bench *Bench
	Key   string

	LongestMS float64
	// OversleptMS is the most that the machine held up the reader's own sleep,
	// and StalledMS the sum of what it did so by more than a millisecond.
	OversleptMS, StalledMS float64
}

// ReadFor reads for at least that long.
func (r *Reader) ReadFor(length time.Duration) {
	for start := time.Now(); r.Bench.OK() && time.Since(start) < length; {
		r.Time(func() { r.Bench.Call("GET", r.Key) })
		overslept := TimeMS(func() { time.Sleep(time.Millisecond) }) - 1
		r.OversleptMS, r.StalledMS = max(r.OversleptMS, overslept), r.StalledMS+max(overslept-1, 0)
	}
}

// Time counts other commands as a wait, since a pause may fall on one of them.
func (r *Reader) Time(step func()) { r.LongestMS = max(r.LongestMS, TimeMS(step)) }

// TimeMS is how long step takes.
func TimeMS(step func()) float64 {
	start := time.Now()
	step()
	return Milliseconds(time.Since(start))
}

// Calm is the least time between the end of a load and its keys' deadline.
const Calm = 200 * time.Millisecond

// ErrTooSlow says that LoadAhead gave up.
var ErrTooSlow = errors.New("the keys could not be loaded before their deadline: the machine or the server keeps slowing down")

// LoadAhead loads keys that share a deadline, which it returns. Where the load ends too late, it
// empties the server and tries a later one. It leaves in lead how far ahead the next should be.
func (b *Bench) LoadAhead(lead *time.Duration, empty func(), load func(deadline time.Time)) time.Time {
	for range 4 {
		empty()
		start := time.Now()
		deadline := start.Add(*lead)
		load(deadline)
		inTime := time.Until(deadline) > Calm
		*lead = time.Since(start)*5/4 + 2*Calm
		if inTime || !b.OK() {
			return deadline
		}
		*lead *= 2
	}
	b.OK(ErrTooSlow)
	return time.Time{}
}
