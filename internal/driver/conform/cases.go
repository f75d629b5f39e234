package conform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	casetext "github.com/evictbench/evictbench/conformance/cases"
	"github.com/evictbench/evictbench/internal/suite/checks"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/every"
	"github.com/evictbench/evictbench/internal/suite/plan"
)

// Builtin returns the suite that ships with bench.
func Builtin() []plan.Case {
	cases, err := plan.ReadFolder(casetext.Files, "cases")
	if err != nil {
		panic(err) // the files are part of the program, and every test reads them
	}
	for i := range cases {
		cases[i].Trusted = true
	}
	return slices.Concat(cases, checks.All(), every.Cases())
}

// load reads a user's cases from files, and from the folders that hold them.
// With none, or withBuiltin, the built-in suite comes first.
func load(paths []string, withBuiltin bool) ([]plan.Case, error) {
	var cases []plan.Case
	if withBuiltin || len(paths) == 0 {
		cases = Builtin()
	}
	for _, name := range paths {
		found, err := plan.ReadPath(name)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no cases: they are read from files named *.case or *.txt", name)
		}
		cases = append(cases, found...)
	}
	sources := map[string]string{}
	for _, c := range cases {
		if first, taken := sources[c.ID]; taken {
			return nil, fmt.Errorf("%s: the id %s is already taken, at %s", c.Source, c.ID, first)
		}
		sources[c.ID] = c.Source
		if c.Trusted {
			sources[c.ID] = "a built-in case"
		}
	}
	return cases, nil
}

// selectCases returns the cases whose id matches a regular expression of run, or any
// id if there is none, and none of skip.
func selectCases(cases []plan.Case, run, skip []string) ([]plan.Case, error) {
	wanted, err := matching(cases, run)
	if err != nil {
		return nil, err
	}
	unwanted, err := matching(cases, skip)
	if err != nil {
		return nil, err
	}
	selected := slices.DeleteFunc(slices.Clone(cases), func(c plan.Case) bool { return unwanted[c.ID] || len(run) > 0 && !wanted[c.ID] })
	if len(selected) == 0 && (len(wanted) > 0 || len(run) == 0) {
		return nil, fmt.Errorf("no case is left after skipping %q", skip)
	}
	return selected, nil
}

// matching refuses a pattern that matches nothing, since a typing mistake
// would quietly change what a gate checks.
func matching(cases []plan.Case, patterns []string) (map[string]bool, error) {
	ids := map[string]bool{}
	for _, text := range patterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a regular expression such as '^oom/|lfu': %w", text, err)
		}
		found := false
		for _, c := range cases {
			if c.ID == text || pattern.MatchString(c.ID) {
				ids[c.ID], found = true, true
			}
		}
		if !found && !mayNameUnknownCommand(cases, text) {
			return nil, fmt.Errorf("no case's id matches the regular expression %q: bench conform --list shows them", text)
		}
	}
	return ids, nil
}

// mayNameUnknownCommand reports whether a pattern may be for a case that only a server can tell.
func mayNameUnknownCommand(cases []plan.Case, pattern string) bool {
	return strings.Contains(pattern, every.Area) && slices.ContainsFunc(cases, func(c plan.Case) bool { return c.Command != "" })
}

// selector is selectCases for such a case. The patterns have been checked.
func selector(run, skip []string) func(id string) bool {
	return func(id string) bool {
		matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(id) }
		return (len(run) == 0 || slices.ContainsFunc(run, matches)) && !slices.ContainsFunc(skip, matches)
	}
}

// chooseCopies leaves out each kind of copy whose own case is skipped. The patterns have been checked.
func chooseCopies(cases []plan.Case, skip []string) []copies.Kind {
	kinds := slices.Clone(copies.Kinds)
	for _, c := range cases {
		own, standsForOne := plan.CopyOf(c.ID)
		if standsForOne && slices.ContainsFunc(skip, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(c.ID) }) {
			kinds = slices.DeleteFunc(kinds, func(kind copies.Kind) bool { return kind == own })
		}
	}
	return kinds
}

func idsOf(cases []plan.Case) []string {
	ids := make([]string, len(cases))
	for i, c := range cases {
		ids[i] = c.ID
	}
	return ids
}
