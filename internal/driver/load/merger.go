package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/evictbench/evictbench/results"
)

// mostParts bounds the commands and the nodes in a file, since each takes two histograms.
const mostParts = mostNodes

// merger adds up shards, on the clock of the one that started first.
type merger struct {
	start time.Time
	skew  time.Duration

	load            results.Load
	total           *tally
	commands, nodes tallies
	lag             *hdrhistogram.Histogram
	cpuSeconds      *float64
	caveats         []string
}

func (m *merger) add(p *Part) error {
	l, offset := p.Load, p.StartedAt.Sub(m.start)
	switch {
	case offset > mostSkew:
		return fmt.Errorf("it started %v after another shard, so they are not one test", offset.Round(time.Second))
	case l.Histogram == "":
		return errors.New("it has no histogram")
	}
	m.skew = max(m.skew, offset)
	m.load.ElapsedSeconds = max(m.load.ElapsedSeconds, offset.Seconds()+l.ElapsedSeconds)
	m.load.Reconnects += l.Reconnects
	m.load.PlannedReconnects += l.PlannedReconnects
	m.load.KeptPrefix = cmp.Or(m.load.KeptPrefix, l.KeptPrefix)
	for _, o := range l.Outages {
		o.StartSeconds += offset.Seconds()
		m.load.Outages = append(m.load.Outages, o)
	}
	if l.Preload != nil {
		m.load.Preload = cmp.Or(m.load.Preload, &results.Counts{})
		addCounts(m.load.Preload, l.Preload)
	}
	m.addGenerator(&l.Generator)
	// Warnings about the figures are made anew. The others are kept.
	anew := warnings(l, p.Error == "")
	for _, warning := range p.Warnings {
		if !slices.Contains(anew, warning) && !slices.Contains(m.caveats, warning) {
			m.caveats = append(m.caveats, warning)
		}
	}
	return cmp.Or(m.total.addStored(&l.Traffic), addEncoded(m.lag, l.Generator.LagHistogram),
		m.commands.addStored(l.Commands), m.nodes.addStored(l.Nodes))
}

func (m *merger) addGenerator(g *results.Generator) {
	sum := &m.load.Generator
	sum.Bottleneck = sum.Bottleneck || g.Bottleneck
	if g.Busy != nil && (sum.Busy == nil || *g.Busy > *sum.Busy) {
		sum.Busy = g.Busy
	}
	if g.CPUSeconds != nil {
		m.cpuSeconds = new(*cmp.Or(m.cpuSeconds, new(0.0)) + *g.CPUSeconds)
	}
}

func (ts tallies) addStored(parts []results.TrafficPart) error {
	for i := range parts {
		if err := ts.named(parts[i].Name).addStored(&parts[i].Traffic); err != nil {
			return err
		}
		if len(ts) > mostParts {
			return fmt.Errorf("it has more than %d commands or nodes", mostParts)
		}
	}
	return nil
}

func (m *merger) finish(shards []Part) error {
	l, elapsed := &m.load, seconds(m.load.ElapsedSeconds)
	l.Traffic = m.total.trafficWithHistograms(elapsed)
	l.Commands, l.Nodes, l.Outages = m.commands.parts(elapsed), m.nodes.parts(elapsed), joinOutages(l.Outages)
	l.Generator.Lag, l.Generator.LagHistogram = percentiles(m.lag), encodeHistogram(m.lag)
	unmeasured := slices.ContainsFunc(shards, func(p Part) bool { return p.Load.Sent > 0 && p.Load.Generator.CPUSeconds == nil })
	if m.cpuSeconds != nil && l.Sent > 0 && !unmeasured {
		setCPU(l, *m.cpuSeconds)
	}
	return m.addTimelines(shards)
}

func (m *merger) addTimelines(shards []Part) error {
	sum := newTally()
	for index, more := 0, true; more; index++ {
		second, rate := results.LoadSecond{Second: index}, 0.0
		more = false
		for _, p := range shards {
			own := index - int(p.StartedAt.Sub(m.start).Round(time.Second)/time.Second)
			more = more || own+1 < len(p.Load.Timeline)
			if own < 0 || own >= len(p.Load.Timeline) {
				continue
			}
			stored := &p.Load.Timeline[own]
			if err := sum.addStored(&stored.Traffic); err != nil {
				return fmt.Errorf("%s: %w", p.File, err)
			}
			rate += *cmp.Or(stored.OpsPerSec, new(0.0))
			second.Server = cmp.Or(second.Server, stored.Server) // they all saw the same server
		}
		second.Traffic = sum.traffic(0)
		second.OpsPerSec = &rate
		m.load.Timeline = append(m.load.Timeline, second)
		sum.reset()
	}
	return nil
}
