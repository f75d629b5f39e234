package load

import (
	"math"
	"time"
)

// quota is a worker's part of Config.Requests.
type quota struct {
	left int64
	end  time.Duration // at a fixed rate, when all the test's requests have had their time
}

// quotaOf deals the requests to the lanes in turn, as an even schedule does.
func (c *Config) quotaOf(lane, lanes int) quota {
	if c.Requests == 0 {
		return quota{left: math.MaxInt64}
	}
	q := quota{left: (c.Requests + int64(lanes-1-lane)) / int64(lanes)}
	if c.Rate > 0 {
		q.end = time.Duration(math.Round(float64(c.Requests) / c.Rate * float64(time.Second)))
	}
	return q
}

// spend takes requests that fell due after the warm-up. With the last, it moves the end of the test to before the next.
func (w *worker) spend(count int64, now time.Duration) {
	if w.quota.left -= count; w.quota.left > 0 {
		return
	}
	if w.schedule == nil {
		w.stop = min(w.stop, now)
		return
	}
	w.stop = min(w.stop, w.schedule.due, w.quota.end)
	if now < w.stop && w.stop <= w.nextPage { // as in planPage
		w.nextPage = never
	}
}
