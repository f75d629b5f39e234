package known

import (
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/results"
)

const heading = "# Known failures, a line for each cause: its cases, then what goes wrong. A line with ? may also pass."

// Update writes the file again for a run that was judged by k, and that accepted every
// deviation: without its stale entries, with its new deviations and what else failed
// the gate, and with every other line as it was. The run is then judged by the new file.
func (k Failures) Update(path string, run *results.Conform) error {
	text := k.withoutStale(run.Stale)
	accepted := k.Deviations()
	for _, d := range run.Deviations {
		if !slices.Contains(accepted, d.ID) {
			text = append(text, format([]string{d.ID}, d.Summary, false))
		}
	}
	suite := lists.Distinct(k.suite, idsOf(run.Cases))
	reasons := map[string]string{}
	for _, g := range k.newGroups(run) {
		text = append(text, format(patternsFor(g.cases, g.mayCover, suite), g.reason, g.comesAndGoes))
		for _, id := range g.cases {
			reasons[id] = g.reason
		}
	}
	if err := maybe.WriteFile(path, []byte(strings.Join(text, "\n")+"\n"), 0o644); err != nil {
		return err
	}
	for i, c := range run.Cases {
		if c.Verdict == results.VerdictFail {
			run.Cases[i].Verdict, run.Cases[i].Reason = results.VerdictKnownFailure, reasons[c.ID]
		} else if results.FailsGate(run, c) {
			run.Cases[i].Waived = true
		}
	}
	run.Causes, run.Stale = []results.Cause{}, nil
	return nil
}

func (k Failures) withoutStale(stale []results.StaleEntry) (text []string) {
	if k.lines == nil {
		return []string{heading}
	}
	dropped := setOf(lists.Map(stale, func(s results.StaleEntry) string { return s.Entry }))
	for _, l := range k.lines {
		kept := lists.Without(l.entries, func(e entry) bool { return dropped[e.pattern] && !l.comesAndGoes })
		if len(kept) == len(l.entries) {
			text = append(text, l.text)
		} else if len(kept) > 0 {
			text = append(text, format(lists.Map(kept, func(e entry) string { return e.pattern }), l.reason, false))
		}
	}
	return text
}

func format(patterns []string, reason string, comesAndGoes bool) string {
	text := strings.TrimSpace(strings.Join(patterns, ",") + "  " + printable.Line(reason))
	if comesAndGoes {
		return "?" + text
	}
	return text
}

// group is a line that is still to be written.
type group struct {
	cases []string
	// mayCover are further cases that its globs may take in, since that hides nothing.
	mayCover     map[string]bool
	reason       string
	comesAndGoes bool
}

func (k Failures) newGroups(run *results.Conform) (groups []group) {
	var steady, unsteady, skipped, newlySkipped []results.Case
	for _, c := range run.Cases {
		switch {
		case c.Intermittent && !k.MayPass(c.ID):
			unsteady = append(unsteady, c)
		case c.Verdict == results.VerdictFail:
			steady = append(steady, c)
		case c.Verdict == results.VerdictSkip:
			skipped = append(skipped, c)
			if results.FailsGate(run, c) {
				newlySkipped = append(newlySkipped, c)
			}
		}
	}
	for _, cause := range causes.Of(steady, run.Deviations) {
		groups = append(groups, group{cases: cause.Cases, reason: cause.Summary})
	}
	for _, cause := range causes.Of(unsteady, run.Deviations) {
		groups = append(groups, group{cases: cause.Cases, reason: cause.Summary, comesAndGoes: true})
	}
	anySkipped := setOf(idsOf(skipped))
	whys, byWhy := lists.Partition(newlySkipped, func(c results.Case) string { return c.Reason })
	for _, why := range whys {
		groups = append(groups, group{cases: idsOf(byWhy[why]), mayCover: anySkipped, reason: "skipped: " + why})
	}
	return groups
}

func idsOf(cases []results.Case) []string {
	return lists.Map(cases, func(c results.Case) string { return c.ID })
}
