// Package bugs reads the lists in conformance/releases, and holds a run to them.
package bugs

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/conformance/releases"
	"github.com/evictbench/evictbench/internal/keypattern"
	"github.com/evictbench/evictbench/results"
)

// Release is the list of one exact version.
type Release struct {
	Server, Version string // as a result file has them: redis and 7.4.0
	Entries         []Entry
}

// Entry is a line of a list. Entries with the same Cause are one bug.
type Entry struct {
	Pattern string // a case's id, in which * stands for any text
	Cause   string // a sentence for an operator
	Link    string // the upstream report, if there is one
	// ByChance is a leading "?": the bug shows in those cases only now and then.
	ByChance bool
}

// Name is also that of the list's file, without .txt.
func (r Release) Name() string { return r.Server + "-" + r.Version }

// All returns every release that has a list, each server's from the oldest on.
func All() (all []Release) {
	names, _ := fs.Glob(releases.Files, "*.txt") // the files are part of the program
	for _, name := range names {
		text, _ := releases.Files.ReadFile(name)
		server, version, _ := strings.Cut(strings.TrimSuffix(name, ".txt"), "-")
		all = append(all, Release{server, version, parse(string(text))})
	}
	slices.SortFunc(all, func(a, b Release) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), slices.Compare(numbers(a.Version), numbers(b.Version)))
	})
	return all
}

// Of returns the list of a release. Nothing is known of one that has none.
func Of(server, version string) (r Release, listed bool) {
	for _, r := range All() {
		if r.Server == server && r.Version == version {
			return r, true
		}
	}
	return Release{}, false
}

// Around returns the list of a release or, if it has none, those of the releases next before and after it.
func Around(server, version string) (nearest []Release) {
	if r, listed := Of(server, version); listed {
		return []Release{r}
	}
	for _, r := range All() {
		switch {
		case r.Server != server:
		case slices.Compare(numbers(r.Version), numbers(version)) < 0:
			nearest = []Release{r}
		default:
			return append(nearest, r)
		}
	}
	return nearest
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

func parse(text string) (entries []Entry) {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		entry, rest := Entry{}, words[1:]
		entry.Pattern, entry.ByChance = strings.CutPrefix(words[0], "?")
		if last := len(rest) - 1; last >= 0 && strings.HasPrefix(rest[last], "https://") {
			entry.Link, rest = rest[last], rest[:last]
		}
		entry.Cause = strings.Join(rest, " ")
		entries = append(entries, entry)
	}
	return entries
}

// String is the entry's line.
func (e Entry) String() string {
	text := strings.TrimSpace(e.Pattern + "  " + e.Cause + " " + e.Link)
	if e.ByChance {
		return "?" + text
	}
	return text
}

var stopping = regexp.MustCompile(`\b(crash|hang)`)

// Stops reports whether the bug ends or hangs a server. Its cause must say so, with "crash" or "hang".
func (e Entry) Stops() bool { return stopping.MatchString(e.Cause) }

// Covers reports whether the entry names a case.
func (e Entry) Covers(id string) bool { return keypattern.Matches(e.Pattern, id) }

// Entry returns the first entry that names a case.
func (r Release) Entry(id string) (e Entry, listed bool) {
	for _, e := range r.Entries {
		if e.Covers(id) {
			return e, true
		}
	}
	return Entry{}, false
}

// Surprises returns the cases of a run that fail though the list lacks them, or pass though
// it has them. That is stricter than a known-failures file, whose * may cover cases that pass.
func (r Release) Surprises(cases []results.Case) []results.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c results.Case) bool {
		judged := c.Verdict == results.VerdictFail || c.Verdict == results.VerdictPass
		entry, listed := r.Entry(c.ID)
		return !judged || entry.ByChance || listed == (c.Verdict == results.VerdictFail)
	})
}

// Unused returns the entries whose cases a whole run has all skipped, or does not have.
func (r Release) Unused(cases []results.Case) []Entry {
	return slices.DeleteFunc(slices.Clone(r.Entries), func(e Entry) bool {
		return slices.ContainsFunc(cases, func(c results.Case) bool { return c.Verdict != results.VerdictSkip && e.Covers(c.ID) })
	})
}
