package main

import (
	"fmt"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
)

// whyNotHeld gives each reason for which a conformance run does not exit with 0, since not every format shows them all.
func whyNotHeld(run *results.Conform) string {
	if run == nil {
		return ""
	}
	var reasons []string
	add := func(what string, items []string) {
		if len(items) > 0 {
			reasons = append(reasons, fmt.Sprintf("%d %s (%s)", len(items), what, lists.Brief(items, 2)))
		}
	}
	id := func(c results.Case) string { return c.ID }
	required := lists.Without(results.CasesWith(run, results.VerdictSkip), func(c results.Case) bool { return !results.FailsGate(run, c) })
	add("failed", lists.Map(results.CasesWith(run, results.VerdictFail), id))
	add("skipped under --fail-on-skip", lists.Map(required, func(c results.Case) string { return c.ID + ": " + c.Reason }))
	add("stale in the known failures", lists.Map(run.Stale, func(s results.StaleEntry) string { return s.Entry }))
	add("could not tell", lists.Map(results.CasesWith(run, results.VerdictInconclusive), id))
	return strings.Join(reasons, "; ")
}
