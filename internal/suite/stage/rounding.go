package stage

import (
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/results"
)

// This file finds how a server turns a deadline into seconds. One reading cannot tell: a server that counts
// whole seconds seems to round one way or another by the moment. So it reads until only one rule explains all
// readings. A slow machine makes a reading explicable by more rules, and never by fewer.

// span is when the server may have run a command, in milliseconds on the prober's clock.
type span struct{ from, to int64 }

// reading is what TTL said of a key that was given ms to live.
type reading struct {
	ms, seconds int64
	set, read   span
}

// fitsRounding is for a server that adds so much to the time that is left, and cuts it to seconds.
func (r reading) fitsRounding(added int64) bool {
	return (r.ms+r.set.from-r.read.to+added)/1000 <= r.seconds && r.seconds <= (r.ms+r.set.to-r.read.from+added)/1000
}

// fitsWholeSeconds is for a server whose clock is so far ahead of the prober's.
func (r reading) fitsWholeSeconds(ahead int64) bool {
	second := func(ms int64) int64 { return (ms + ahead + 1000) / 1000 }
	return second(r.set.from+r.ms)-second(r.read.to) <= r.seconds && r.seconds <= second(r.set.to+r.ms)-second(r.read.from)
}

// toNearest stands for Redis's own rule among the ids of deviations.
const toNearest = ""

// rulesThatFit has Redis's first.
func rulesThatFit(readings []reading) (ids []string) {
	all := func(fits func(reading) bool) bool {
		return !slices.ContainsFunc(readings, func(r reading) bool { return !fits(r) })
	}
	for _, rule := range []struct {
		id    string
		added int64
	}{{toNearest, judge.RoundToNearest}, {deviation.TTLTruncates, judge.RoundDown}, {deviation.TTLRoundsUp, judge.RoundUp}} {
		if all(func(r reading) bool { return r.fitsRounding(rule.added) }) {
			ids = append(ids, rule.id)
		}
	}
	for ahead := range int64(1000) {
		if all(func(r reading) bool { return r.fitsWholeSeconds(ahead) }) {
			return append(ids, deviation.TTLWholeSeconds)
		}
	}
	// A server that looks at its clock only now and then fits no rule exactly.
	if ids == nil && all(func(r reading) bool { return r.fitsRounding(judge.RoundDown) || r.fitsRounding(judge.RoundUp) }) {
		return []string{deviation.TTLWholeSeconds}
	}
	return ids
}

// roundingProbe gathers readings.
type roundingProbe struct {
	*prober
	began    time.Time
	readings []reading
	evidence *results.Mismatch // the first reading that Redis would not give
}

func (p *prober) rounding() {
	// Whole seconds explain nearly any one round of readings, so they must hold while the clock moves on.
	const confirmation, patience = 8, 5 * time.Second
	probe := roundingProbe{prober: p, began: time.Now()}
	var rules []string
	for round := int64(0); round < confirmation || time.Since(probe.began) < patience; round++ {
		if !probe.readRound(round) {
			return
		}
		rules = rulesThatFit(probe.readings)
		if len(rules) == 0 || len(rules) == 1 && (rules[0] != deviation.TTLWholeSeconds || round >= confirmation) {
			break
		}
	}
	if len(rules) > 0 && rules[0] != toNearest {
		p.facts.Deviations.Found(rules[0], *probe.evidence)
	}
	for _, id := range deviation.Roundings {
		if !slices.Contains(rules, id) {
			p.facts.Deviations.RuleOut(id)
		}
	}
}

// readRound reports whether the server has what it takes.
func (p *roundingProbe) readRound(round int64) bool {
	const lifetime, pause = 100_000, 25 * time.Millisecond
	if round > 0 && interrupt.Sleep(p.ctx, pause) != nil {
		return false
	}
	// Just beside each point at which a rule turns, and further from it in later rounds, for a distant server.
	margin := 10 + round*10%240
	for _, ms := range []int64{lifetime + 1000 - margin, lifetime + 500 - margin, lifetime + 500 + margin, lifetime + margin} {
		p.lines = nil
		set, when, worked := p.timed("SET", p.key, "v", "PX", strconv.FormatInt(ms, 10))
		if !worked || set.Err() != nil {
			return p.readInSeconds(lifetime)
		}
		if !p.read(ms, when) {
			return false
		}
	}
	return true
}

// readInSeconds is for a server that takes no milliseconds: it waits for the fractions.
func (p *roundingProbe) readInSeconds(ms int64) bool {
	const pause = 300 * time.Millisecond
	p.lines = nil
	p.do("SET", p.key, "v")
	set, when, worked := p.timed("EXPIRE", p.key, strconv.FormatInt(ms/1000, 10))
	worked = worked && set.Int == 1
	for range 2 {
		p.lines = append(p.lines, "# wait "+pause.String())
		worked = worked && interrupt.Sleep(p.ctx, pause) == nil && p.read(ms, when)
	}
	return worked
}

func (p *roundingProbe) read(ms int64, set span) bool {
	reply, when, telling := p.timed("TTL", p.key)
	if !telling || reply.Kind != resp.Integer {
		return false
	}
	r := reading{ms: ms, seconds: reply.Int, set: set, read: when}
	if p.readings = append(p.readings, r); p.evidence == nil && !r.fitsRounding(judge.RoundToNearest) {
		right := (ms + set.to - when.to + judge.RoundToNearest) / 1000
		p.evidence = new(p.mismatch(strconv.FormatInt(right, 10), reply))
	}
	return true
}

func (p *roundingProbe) timed(args ...string) (reply resp.Value, when span, telling bool) {
	when.from = (time.Since(p.began) - judge.ClockGrain).Milliseconds()
	reply, telling = p.do(args...)
	when.to = (time.Since(p.began) + judge.ClockGrain).Milliseconds()
	return reply, when, telling
}
