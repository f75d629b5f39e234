package load

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/results"
)

// Tick reports the start of a phase, or one second of a test.
type Tick struct {
	Target string
	// Phase is a few words, such as "preloading 100000 keys". It is empty for a second.
	Phase string

	Second results.LoadSecond
	Start  time.Time
	Length time.Duration
	// Latency is valid only during the call.
	Latency *hdrhistogram.Histogram
	// Behind is the age of the oldest request that is due and not yet sent.
	Behind time.Duration
	// Done is the share of the duration that has passed, or of the requests that have been sent.
	Done float64
}

// collector adds up the workers' seconds as they end.
type collector struct {
	*stage
	monitor *monitor // nil if the server's view is not wanted
	lookups *monitor // see watchLookups
	observe func(Tick)
	// keepSeconds stores each second's histograms, for a merge.
	keepSeconds bool

	total    *tally
	timeline []results.LoadSecond
	elapsed  time.Duration
	cpu      time.Duration
}

// collect returns when every worker has finished.
func (c *collector) collect(ctx context.Context) {
	c.total = newTally()
	c.awaitZero(ctx)
	cpuBefore := processCPU()
	running, second := slices.Clone(c.workers), newTally()
	for index := 0; len(running) > 0; index++ {
		var behind time.Duration
		running = slices.DeleteFunc(running, func(w *worker) bool {
			page := <-w.intervals
			second.add(page.tally)
			behind = max(behind, page.behind)
			w.recycle(page.tally)
			if page.last {
				c.elapsed = max(c.elapsed, w.finished)
			}
			return page.last
		})
		start, length := time.Duration(index)*time.Second, time.Second
		if len(running) == 0 {
			length, c.cpu = c.elapsed-start, processCPU()-cpuBefore
		}
		c.addSecond(ctx, second, start, length, behind)
		second.reset()
	}
	// Only now is it known how many fell due in each second, sent then or not.
	for _, w := range c.workers {
		for second, due := range w.due {
			c.timeline[min(second, len(c.timeline)-1)].Due += due
			c.total.Due += due
		}
	}
}

// awaitZero sleeps through the warm-up, and reads the server's counters as it ends.
func (c *collector) awaitZero(ctx context.Context) {
	var lead time.Duration
	if c.warmup == 0 {
		lead = 100 * time.Millisecond // so that the reading does not race with the first requests
	}
	if wait := -c.now() - lead; wait > 0 && interrupt.Sleep(ctx, wait) == nil {
		if c.warmup > 0 {
			c.lookups.restart(ctx)
		}
		c.monitor.restart(ctx)
	}
}

func (c *collector) addSecond(ctx context.Context, t *tally, start, length, behind time.Duration) {
	c.total.add(t)
	second := results.LoadSecond{Second: len(c.timeline), Traffic: t.traffic(length)}
	if c.keepSeconds {
		second.Histogram, second.ServiceHistogram = encodeCoarse(t.latency), encodeCoarse(t.service)
	}
	if c.monitor != nil && c.now()-(start+length) < c.monitor.limit/2 { // or else it would be a later second's view
		second.Server = c.monitor.sample(ctx)
	}
	c.timeline = append(c.timeline, second)
	if c.observe != nil && length > 0 {
		c.observe(Tick{
			Target: c.target.Name(), Second: second, Start: c.zero.Add(start), Length: length,
			Latency: t.latency, Behind: behind, Done: c.done(start + length),
		})
	}
}

func (c *collector) done(elapsed time.Duration) float64 {
	share := float64(elapsed) / float64(c.duration)
	if c.requests > 0 {
		share = max(share, float64(c.total.Sent+c.total.Unsent)/float64(c.requests))
	}
	return min(share, 1)
}

// encodeCoarse keeps two significant digits, in a fifth of the space.
func encodeCoarse(h *hdrhistogram.Histogram) results.Histogram {
	coarse := hdrhistogram.New(1, longestWait, significantPlaces-1)
	addHistogram(coarse, h)
	return encodeHistogram(coarse)
}

// result puts the workers' ledgers together.
func (c *collector) result() *results.Load {
	l := &results.Load{ElapsedSeconds: c.elapsed.Seconds(), Timeline: c.timeline}
	commands, nodes, lag := tallies{}, tallies{}, newHistogram()
	var busy float64
	for _, w := range c.workers {
		commands.add(w.commands)
		nodes.add(w.nodes)
		addHistogram(lag, w.lag)
		l.Outages, l.Reconnects = append(l.Outages, w.outages...), l.Reconnects+w.reconnects
		l.PlannedReconnects += w.renewals
		if w.finished > 0 {
			busy = max(busy, 1-float64(w.waited)/float64(w.finished))
		}
	}
	if c.library != nil {
		l.PlannedReconnects = c.library.renewals.Load()
	}
	l.Traffic = c.total.trafficWithHistograms(c.elapsed)
	l.Commands, l.Nodes = commands.parts(c.elapsed), nodes.parts(c.elapsed)
	l.Outages = joinOutages(l.Outages)
	if l.Sent > 0 {
		l.Generator = results.Generator{Busy: &busy, Lag: percentiles(lag), LagHistogram: encodeHistogram(lag)}
		if !c.target.Embedded() {
			setCPU(l, c.cpu.Seconds())
		}
	}
	return l
}

func setCPU(l *results.Load, cpuSeconds float64) {
	l.Generator.CPUSeconds, l.Generator.CPUMicrosPerRequest = &cpuSeconds, new(cpuSeconds*1e6/float64(l.Sent))
}

// parts lists the tallies by name. A backlog that was never sent is in none of them.
func (ts tallies) parts(elapsed time.Duration) []results.TrafficPart {
	parts := []results.TrafficPart{}
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		t := ts[name]
		t.Sent = t.Completed + t.Lost
		t.Due = t.Sent + t.Unsent
		parts = append(parts, results.TrafficPart{Name: name, Traffic: t.trafficWithHistograms(elapsed)})
	}
	return parts
}
