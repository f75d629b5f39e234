// Package known reads and writes the list of the cases that a server is known to fail.
package known

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/keypattern"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/causes"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/results"
)

const (
	mostEntries = 1_000_000
	mostGlobs   = 5000
)

// Failures is a file whose lines are "ENTRY,ENTRY REASON". An entry is a deviation that is accepted,
// or the id of a case that may fail or be skipped, in which a * stands for any text. a/{b,c} is short for a/b,a/c.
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
	ids, entries, globs := setOf(suite), 0, 0
	for number, written := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		l, err := parseLine(written, mostEntries-entries)
		if err != nil {
			return Failures{}, fmt.Errorf("%s:%d: %w", path, number+1, err)
		}
		k.lines, entries = append(k.lines, l), entries+len(l.entries)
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

func parseLine(text string, room int) (line, error) {
	l := line{text: text}
	rest := strings.TrimSpace(text)
	if rest == "" || rest[0] == '#' {
		return l, nil
	}
	rest, l.comesAndGoes = strings.CutPrefix(rest, "?")
	words, list := strings.Fields(rest), new(strings.Builder)
	for more := true; more && len(words) > 0; words = words[1:] {
		list.WriteString(words[0])
		more = strings.HasSuffix(words[0], ",")
	}
	l.reason = strings.TrimLeft(strings.Join(words, " "), "# ")
	patterns, err := expand(list.String(), room)
	l.entries = lists.Map(patterns, func(pattern string) entry { return entry{pattern: pattern} })
	return l, err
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

// HasUnsteady reports whether any case is.
func (k Failures) HasUnsteady() bool {
	return slices.ContainsFunc(k.lines, func(l line) bool { return l.comesAndGoes })
}

// Exists is false for a run that has no file.
func (k Failures) Exists() bool { return k.lines != nil }

// Resembling returns the reason of a line that describes how a case has failed: by its symptom if the line
// has a "?", and else by its symptom and command. No one run meets every case that a fault can hit by chance.
func (k Failures) Resembling(failed results.Case) (reason string, found bool) {
	for _, l := range k.lines {
		if l.reason == "" {
			continue
		}
		if symptom, command := causes.Describes(l.reason, failed); command || symptom && l.comesAndGoes {
			return l.reason, true
		}
	}
	return "", false
}

// RacesAlike reports whether a "?" line has the symptom of a failed case, for the same narrow rule with other commands.
// How often a race shows depends on the machine, so the case need not pass even once.
func (k Failures) RacesAlike(failed results.Case) (reason string, found bool) {
	kin := causes.Kin(failed)
	for _, l := range k.lines {
		if !l.comesAndGoes || !causes.IsNarrow(kin) {
			continue
		}
		symptom, _ := causes.Describes(l.reason, failed)
		if symptom && slices.ContainsFunc(l.entries, func(e entry) bool { return len(matching(kin, e.cases)) > 0 }) {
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

// CasesOf returns the ids of the cases that some entries name.
func (k Failures) CasesOf(stale []results.StaleEntry) map[string]bool {
	patterns := patternsOf(stale)
	var ids []string
	for _, l := range k.lines {
		for _, e := range l.entries {
			if patterns[e.pattern] {
				ids = append(ids, e.cases...)
			}
		}
	}
	return setOf(ids)
}

func patternsOf(stale []results.StaleEntry) map[string]bool {
	return setOf(lists.Map(stale, func(s results.StaleEntry) string { return s.Entry }))
}
