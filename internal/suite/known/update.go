package known

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/results"
)

const (
	heading = "# Known failures by cause: the cases, then what goes wrong. Those on a line with ? may also pass."
	// listWidth bounds the entries of one line. A cause with more takes several.
	listWidth = 240
	// undecidedShare is the most of a run's cases that may be listed because they could not tell. More are the machine's fault.
	undecidedShare = 0.01
)

// Update writes the file again for a run that was judged by k, and that accepted every deviation: without
// its stale entries, with its new deviations, with what else failed the gate, with the rare bugs
// of the server's release, and with every other line as it was. The run is then judged by the new file.
func (k Failures) Update(path string, run *results.Conform, rare []bugs.Entry) error {
	text := k.withoutStale(run.Stale)
	accepted := k.Deviations()
	var missing []string
	for _, d := range run.Deviations {
		switch {
		case slices.Contains(accepted, d.ID):
		case strings.HasPrefix(d.ID, results.MissingCommand):
			missing = append(missing, d.ID)
		default:
			text = append(text, format([]string{d.ID}, d.Summary, false)...)
		}
	}
	text = append(text, format(missing, "The server lacks the command.", false)...)
	reasons := map[string]string{}
	for _, g := range k.newGroups(run, rare) {
		patterns := g.cases
		if g.mayCover != nil {
			patterns = globsFor(g.cases, g.mayCover, lists.Distinct(k.suite, idsOf(run.Cases)))
		}
		text = append(text, format(patterns, g.reason, g.comesAndGoes)...)
		for _, id := range g.cases {
			reasons[id] = g.reason
		}
	}
	if err := maybe.WriteFile(path, []byte(strings.Join(text, "\n")+"\n"), 0o644); err != nil {
		return err
	}
	for i, c := range run.Cases {
		switch reason, listed := reasons[c.ID]; {
		case listed && c.Verdict == results.VerdictSkip:
			run.Cases[i].Waived = true
		case listed && c.Verdict != results.VerdictPass:
			run.Cases[i].Verdict, run.Cases[i].Reason = results.VerdictKnownFailure, reason
		}
	}
	run.Causes, run.Stale = []results.Cause{}, nil
	return nil
}

func (k Failures) withoutStale(stale []results.StaleEntry) (text []string) {
	if k.lines == nil {
		return []string{heading}
	}
	dropped := patternsOf(stale)
	for _, l := range k.lines {
		kept := lists.Without(l.entries, func(e entry) bool { return dropped[e.pattern] && !l.comesAndGoes })
		if len(kept) == len(l.entries) {
			text = append(text, l.text)
		} else {
			text = append(text, format(lists.Map(kept, func(e entry) string { return e.pattern }), l.reason, false)...)
		}
	}
	return text
}

func format(patterns []string, reason string, comesAndGoes bool) []string {
	return lists.Map(wrap(shorten(patterns, listWidth), listWidth), func(list string) string {
		if comesAndGoes {
			list = "?" + list
		}
		return strings.TrimSpace(list + "  " + printable.Line(reason))
	})
}

// group is a cause that is still to be written.
type group struct {
	cases []string
	// mayCover, unless nil, allows globs, and has the further cases that they may take in.
	// A fault's cases are named one by one, so that each is stale as soon as it is mended.
	mayCover     map[string]bool
	reason       string
	comesAndGoes bool
}

// refusedSetting is how the reasons end that differ only in a setting's name.
var refusedSetting = regexp.MustCompile(`^the server (refused a setting: |does not show the setting ).*`)

func (k Failures) newGroups(run *results.Conform, rare []bugs.Entry) (groups []group) {
	var steady, unsteady, skipped, undecided []results.Case
	rareCases, anySkipped, beyondProfile := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for _, c := range run.Cases {
		bug, isRare := bugs.Release{Entries: rare}.Entry(c.ID)
		anySkipped[c.ID], beyondProfile[c.ID] = c.Verdict == results.VerdictSkip, c.BeyondProfile
		switch {
		case k.MayPass(c.ID):
		case c.Verdict == results.VerdictSkip:
			if results.FailsGate(run, c) {
				skipped = append(skipped, c)
			}
		case isRare:
			rareCases[bug.Cause] = append(rareCases[bug.Cause], c.ID)
		case c.Intermittent:
			unsteady = append(unsteady, c)
		case c.Verdict == results.VerdictFail:
			steady = append(steady, c)
		case c.Verdict == results.VerdictInconclusive:
			undecided = append(undecided, c)
		}
	}
	for _, cause := range causes.Of(steady, run.Deviations) {
		g := group{cases: cause.Cases, reason: cause.Summary}
		if cause.Gravity == results.GravityNotImplemented {
			g.mayCover = beyondProfile
		}
		groups = append(groups, g)
	}
	for _, cause := range causes.Of(unsteady, run.Deviations) {
		groups = append(groups, group{cases: cause.Cases, reason: cause.Summary, comesAndGoes: true})
	}
	for _, cause := range lists.Distinct(lists.Map(rare, func(e bugs.Entry) string { return e.Cause })) {
		groups = append(groups, group{cases: rareCases[cause], reason: cause, comesAndGoes: true})
	}
	if float64(len(undecided)) <= undecidedShare*float64(len(run.Cases)) {
		whys, byWhy := lists.Partition(undecided, func(c results.Case) string { return c.Reason })
		for _, why := range whys {
			groups = append(groups, group{cases: idsOf(byWhy[why]), reason: "could not tell: " + why, comesAndGoes: true})
		}
	}
	whys, byWhy := lists.Partition(skipped, func(c results.Case) string {
		return refusedSetting.ReplaceAllString(c.Reason, "the server lacks a setting that it needs")
	})
	for _, why := range whys {
		groups = append(groups, group{cases: idsOf(byWhy[why]), mayCover: anySkipped, reason: "skipped: " + why})
	}
	return groups
}

func idsOf(cases []results.Case) []string {
	return lists.Map(cases, func(c results.Case) string { return c.ID })
}
