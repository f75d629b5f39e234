package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
)

// The names of the conditions, and of the row, that other renderers single out.
const (
	MachineCondition = "machine"
	PaceCondition    = "pace"
	NotComparableRow = "not comparable"
)

// Condition is something beside the server that a run's figures depend on.
// Runs are comparable when all their conditions have the same keys.
type Condition struct {
	Name, key, Shown string
}

func plainCondition(name, value string) Condition { return Condition{name, value, value} }

// contentCondition goes by the fingerprint, so a renamed file is the same
// input and an edited one is not.
func contentCondition(name, title, fingerprint string) Condition {
	if fingerprint == "" {
		return plainCondition(name, title)
	}
	return Condition{name, fingerprint, fmt.Sprintf("%s (%.8s)", title, fingerprint)}
}

// conditionsOf lists what the run's figures depend on. The machine counts where they depend on the clock.
func conditionsOf(r *results.Run) []Condition {
	machine := plainCondition(MachineCondition, results.DescribeMachine(r.Machine))
	switch {
	case r.Load != nil:
		return append(loadConditions(r.Load), machine)
	case r.HitRate != nil:
		pace := "flat out"
		if slices.ContainsFunc(r.HitRate.Points, func(p results.MeasuredPoint) bool { return p.Paced }) {
			pace = "the input's times"
		}
		return append(inputConditions(r.HitRate.Input), plainCondition("replay", pace), machine)
	case r.Simulation != nil:
		return inputConditions(r.Simulation.Input)
	case r.Scorecard != nil:
		return append(scorecardConditions(r.Scorecard), machine)
	case r.Experiment != nil:
		return []Condition{machine}
	default:
		return nil
	}
}

func inputConditions(in results.SimulatedInput) []Condition {
	return []Condition{contentCondition("input", in.Name, in.Fingerprint), plainCondition("warm-up", fmt.Sprintf("%g s", in.WarmupSeconds))}
}

func loadConditions(l *results.Load) []Condition {
	p := &l.Params
	pace := p.Arrivals
	if l.Search != nil {
		pace += ", searching for " + p.SLO
	} else if p.Rate != nil {
		pace += fmt.Sprintf(" at %g a second", *p.Rate)
	}
	shards := "none"
	if p.Shard != nil {
		shards = fmt.Sprintf("%d of %d", *p.Shard, p.Shards)
	} else if p.Shards > 0 {
		shards = fmt.Sprintf("all %d", p.Shards)
	}
	requests, reconnects, keys := "no limit", "never", "deleted"
	if p.Requests > 0 && p.Keys > 0 { // those of a trace are in its fingerprint
		requests = strconv.FormatInt(p.Requests, 10)
	}
	if p.ReconnectEvery > 0 {
		reconnects = fmt.Sprintf("every %d requests", p.ReconnectEvery)
	}
	if p.KeepKeys {
		keys = "kept"
	}
	return []Condition{
		contentCondition("workload", p.Workload, p.Fingerprint),
		plainCondition(PaceCondition, pace),
		plainCondition("duration", fmt.Sprintf("%g s", p.DurationSeconds)),
		plainCondition("warm-up", fmt.Sprintf("%g s", p.WarmupSeconds)),
		plainCondition("connections", strconv.Itoa(p.Connections)),
		plainCondition("pipeline", strconv.Itoa(p.Pipeline)),
		plainCondition("threads", strconv.Itoa(p.Threads)),
		plainCondition("client", p.Client),
		plainCondition("reads from", cmp.Or(p.ReadFrom, "primaries")),
		plainCondition("shards", shards),
		plainCondition("requests", requests),
		plainCondition("reconnects", reconnects),
		plainCondition("keys", keys),
	}
}

// Difference is a condition in which two runs differ.
type Difference struct{ First, Second Condition }

// Differences compares two runs of one subject. A run without data differs from none.
func Differences(first, second *results.Run) []Difference {
	var found []Difference
	a, b := conditionsOf(first), conditionsOf(second)
	for i := range min(len(a), len(b)) {
		if a[i].key != b[i].key {
			found = append(found, Difference{a[i], b[i]})
		}
	}
	return found
}

// SetupKey is equal for runs that agree in the conditions that count.
func SetupKey(r *results.Run, counts func(Condition) bool) (key string) {
	for _, c := range conditionsOf(r) {
		if counts(c) {
			key += strconv.Quote(c.key)
		}
	}
	return key
}

// markSetups numbers the ways in which the entries were measured, if there are several.
func (entries Entries) markSetups() {
	groups := entries.Group(func(e *Entry) []string { return []string{SetupKey(e.First(), func(Condition) bool { return true })} })
	if len(groups) < 2 {
		return
	}
	for i, g := range groups {
		for _, e := range g.Entries {
			e.setup = fmt.Sprintf("setup %d", i+1)
		}
	}
}

func (entries Entries) bySetup() []Group {
	return entries.Group(func(e *Entry) []string { return []string{e.setup} })
}

// DifferingConditions names the conditions that are not the same in all entries.
func (entries Entries) DifferingConditions() []string {
	var names []string
	groups := entries.bySetup()
	for _, g := range groups {
		for _, d := range Differences(groups[0].Entries[0].First(), g.Entries[0].First()) {
			names = append(names, d.First.Name)
		}
	}
	return lists.Distinct(names)
}

// Setups says what sets each setup apart. It is nil when all entries are comparable.
func (entries Entries) Setups() []string {
	var lines []string
	differing := entries.DifferingConditions()
	for _, g := range entries.bySetup() {
		var own []string
		for _, c := range conditionsOf(g.Entries[0].First()) {
			if slices.Contains(differing, c.Name) {
				own = append(own, c.Name+" "+cmp.Or(c.Shown, "unknown"))
			}
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", g.Label, g.Names(), strings.Join(own, "; ")))
	}
	return lines
}

// Comparable reports whether all entries were measured in the same way.
func (entries Entries) Comparable() bool {
	return !slices.ContainsFunc(entries, func(e *Entry) bool { return e.setup != "" })
}
