// Package known reads and writes the list of the cases that a server is known to fail.
package known

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/evictbench/evictbench/internal/keypattern"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/results"
)

const mostGlobs = 5000

// Failures is a file whose lines are "ENTRY,ENTRY REASON". An entry is a deviation that is accepted,
// or the id of a case that may fail or be skipped, in which a * stands for any text.
type Failures struct {
	suite []string // the id of every case, selected or not
	lines []line
	// reasons has the cases that are listed, and unsteady those of them that may also pass.
	reasons  map[string]string
	unsteady map[string]bool
}

type line struct {
	text    string // as it was read
	entries []entry
	reason  string
	// comesAndGoes is a leading "?": the entries may pass or fail, and are never stale.
	comesAndGoes bool
}

type entry struct {
	pattern string
	cases   []string
}

// None is a file that is still to be written, for a suite with these ids.
func None(suite []string) Failures { return Failures{suite: suite} }

// Read reads the file, and finds its entries among the ids of the suite.
func Read(path string, suite []string) (Failures, error) {
	file, err := os.Open(path)
	if err != nil {
		return Failures{}, err
	}
	defer file.Close()
	text, err := casefile.ReadText(file)
	if err != nil {
		return Failures{}, fmt.Errorf("%s: %w", path, err)
	}
	k := Failures{suite: suite, reasons: map[string]string{}, unsteady: map[string]bool{}}
	k.lines = lists.Map(strings.Split(strings.TrimRight(text, "\n"), "\n"), parseLine)
	ids, globs := setOf(suite), 0
	for _, l := range k.lines {
		for i := range l.entries {
			e := &l.entries[i]
			if ids[e.pattern] {
				e.cases = []string{e.pattern}
			} else if strings.Contains(e.pattern, "*") {
				if globs++; globs > mostGlobs {
					return Failures{}, fmt.Errorf("%s: more than %d entries have a *", path, mostGlobs)
				}
				e.cases = matching(e.pattern, suite)
			}
			for _, id := range e.cases {
				k.reasons[id] = cmp.Or(k.reasons[id], l.why())
				k.unsteady[id] = k.unsteady[id] || l.comesAndGoes
			}
		}
	}
	return k, nil
}

func parseLine(text string) line {
	l := line{text: text}
	rest := strings.TrimSpace(text)
	if rest == "" || rest[0] == '#' {
		return l
	}
	rest, l.comesAndGoes = strings.CutPrefix(rest, "?")
	words := strings.Fields(rest)
	for more := true; more && len(words) > 0; words = words[1:] {
		for _, pattern := range strings.FieldsFunc(words[0], func(r rune) bool { return r == ',' }) {
			l.entries = append(l.entries, entry{pattern: pattern})
		}
		more = strings.HasSuffix(words[0], ",")
	}
	l.reason = strings.TrimLeftFunc(strings.Join(words, " "), func(r rune) bool { return r == '#' || unicode.IsSpace(r) })
	return l
}

func (l line) why() string { return cmp.Or(l.reason, "no reason given") }

func matching(pattern string, ids []string) (matched []string) {
	for _, id := range ids {
		if keypattern.Matches(pattern, id) {
			matched = append(matched, id)
		}
	}
	return matched
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// Reason says why a case is listed.
func (k Failures) Reason(id string) (reason string, listed bool) {
	reason, listed = k.reasons[id]
	return reason, listed
}

// MayPass reports whether the case is listed with a "?".
func (k Failures) MayPass(id string) bool { return k.unsteady[id] }

// Resembling returns the reason of a "?" line that describes how a case has failed.
// No one run meets every case that a fault which comes and goes can hit.
func (k Failures) Resembling(failed results.Case) (reason string, found bool) {
	for _, l := range k.lines {
		if l.comesAndGoes && causes.Describes(l.reason, failed) {
			return l.reason, true
		}
	}
	return "", false
}

func (e entry) namesDeviation() bool { return e.cases == nil && deviation.IsID(e.pattern) }

// Deviations are the ids of those that are accepted.
func (k Failures) Deviations() (ids []string) {
	for _, l := range k.lines {
		for _, e := range l.entries {
			if e.namesDeviation() {
				ids = append(ids, e.pattern)
			}
		}
	}
	return ids
}

// Stale returns the entries that name no case, or whose cases all pass. A case
// that was skipped, left out or could not tell says nothing either way.
func (k Failures) Stale(finished []results.Case, deviations *deviation.Set) (stale []results.StaleEntry) {
	byID := map[string]results.Case{}
	for _, c := range finished {
		byID[c.ID] = c
	}
	passed := func(id string) bool { return byID[id].Verdict == results.VerdictPass && !k.MayPass(id) }
	mayFail := func(id string) bool { return !passed(id) && !byID[id].BeyondProfile }
	for _, l := range k.lines {
		for _, e := range l.entries {
			switch {
			case l.comesAndGoes:
			case e.namesDeviation():
				if deviations.IsGone(e.pattern) {
					stale = append(stale, results.StaleEntry{Entry: e.pattern, Reason: "the server no longer differs in this: remove the entry"})
				}
			case e.cases == nil:
				stale = append(stale, results.StaleEntry{Entry: e.pattern, Reason: "it names no case: remove or correct the entry"})
			case slices.ContainsFunc(e.cases, passed) && !slices.ContainsFunc(e.cases, mayFail):
				stale = append(stale, results.StaleEntry{Entry: e.pattern, Reason: "it passes now: remove the entry, or start its line with ? if the fault comes and goes"})
			}
		}
	}
	return stale
}
