package known

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
)

// leastForGlob is how many ids a glob must stand for. Fewer are plainer by name.
const leastForGlob = 3

// globsFor names the cases in few patterns. Of the suite's other cases, they match only those of mayCover.
func globsFor(cases []string, mayCover map[string]bool, suite []string) (patterns []string) {
	wanted, proposals := setOf(cases), map[string]int{}
	for _, id := range cases {
		for _, glob := range globsOf(id) {
			proposals[glob]++
		}
	}
	type candidate struct {
		glob            string
		own, bystanders []string
	}
	var candidates []candidate
	for _, glob := range slices.Sorted(maps.Keys(proposals)) {
		if proposals[glob] < leastForGlob {
			continue
		}
		_, matched := lists.Partition(matching(glob, suite), func(id string) bool { return wanted[id] })
		if !slices.ContainsFunc(matched[false], func(id string) bool { return !mayCover[id] }) {
			candidates = append(candidates, candidate{glob, matched[true], matched[false]})
		}
	}
	for len(candidates) > 0 {
		best := slices.MaxFunc(candidates, func(a, b candidate) int {
			return cmp.Or(len(a.own)-len(b.own), len(b.bystanders)-len(a.bystanders), len(a.glob)-len(b.glob))
		})
		patterns = append(patterns, best.glob)
		for _, id := range best.own {
			delete(wanted, id)
		}
		for i, c := range candidates {
			candidates[i].own = lists.Without(c.own, func(id string) bool { return !wanted[id] })
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return len(c.own) < leastForGlob })
	}
	patterns = slices.AppendSeq(patterns, maps.Keys(wanted))
	slices.Sort(patterns)
	return patterns
}

// globsOf puts a * for each run of an id's parts, and for the end of its last part from each dash on.
// A glob always keeps the id's area, so that it takes in no case of a user's own.
func globsOf(id string) (globs []string) {
	parts := strings.Split(id, "/")
	for from := 1; from < len(parts); from++ {
		for to := from + 1; to <= len(parts); to++ {
			globs = append(globs, strings.Join(slices.Concat(parts[:from], []string{"*"}, parts[to:]), "/"))
		}
	}
	for _, stem := range append([]string{id}, globs...) {
		for i := strings.LastIndex(stem, "/") + 1; i < len(stem); i++ {
			if stem[i] == '-' {
				globs = append(globs, stem[:i+1]+"*")
			}
		}
	}
	return lists.Distinct(globs)
}
