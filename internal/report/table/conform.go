package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/results"
)

func conformFigures(c *results.Conform) []document.Figure {
	figures := []document.Figure{
		document.Text("profile", c.Profile),
		document.Count("passed", len(results.CasesWith(c, results.VerdictPass))),
		document.Count("failed", len(results.CasesWith(c, results.VerdictFail))),
		document.Count("inconclusive", len(results.CasesWith(c, results.VerdictInconclusive))),
		document.Count("skipped", len(results.CasesWith(c, results.VerdictSkip))),
	}
	if known := len(results.CasesWith(c, results.VerdictKnownFailure)); known > 0 {
		figures = append(figures, document.Count("known failures", known))
	}
	if lacking := results.ScoreOf(results.CasesWith(c, results.VerdictFail)).NotImplemented; lacking > 0 {
		figures = append(figures, document.Count("failed as not implemented", lacking))
	}
	if len(c.Causes) > 0 {
		figures = append(figures, document.Count("causes", len(c.Causes)))
	}
	if c.Eviction != nil {
		figures = append(figures, document.Text("eviction", describeEviction(c.Eviction)))
	}
	if c.NotRun > 0 {
		figures = append(figures, document.Count("not run", c.NotRun))
	}
	return figures
}

func conformDetails(c *results.Conform) []document.Block {
	skipped := "Skipped"
	if c.FailOnSkip {
		skipped += " (--fail-on-skip counts all that the profile requires)"
	}
	var variants []string
	for _, k := range c.Cases {
		if k.Variant != "" {
			variants = append(variants, strings.TrimSuffix(k.ID+": as "+k.Variant+", "+k.VariantReply, ", "))
		}
	}
	return append(failureBlocks(c), document.WithText(
		deviationBlock("Deviations (--write-known-failures accepts them)", c.Deviations),
		document.Block{Title: "Stale known failures, which fail the run", Text: lists.Map(c.Stale, func(s results.StaleEntry) string { return s.Entry + ": " + s.Reason })},
		document.Block{Title: "Inconclusive", Text: byReason(results.CasesWith(c, results.VerdictInconclusive))},
		document.Block{Title: skipped, Text: byReason(results.CasesWith(c, results.VerdictSkip))},
		document.Block{Title: "Commands that could not be tried", Text: untried(c.Untried)},
		document.Block{Title: "Measured under the server's fixed policy", Text: measuredEviction(c)},
		document.Block{Title: "Where servers differ, this server's behaviour", Text: variants},
	)...)
}

// failureBlocks goes case by case where the file has no causes, as one of release 1.0.
func failureBlocks(c *results.Conform) []document.Block {
	if c.Causes != nil {
		return causeBlocks(c)
	}
	const failuresInFull = 25
	failures := results.CasesWith(c, results.VerdictFail)
	inFull := min(len(failures), failuresInFull)
	more := lists.Map(failures[inFull:], func(k results.Case) string { return k.ID + ": " + results.Summary(k) })
	return append(lists.Map(failures[:inFull], failureBlock), document.WithText(document.Block{Title: "More failures (--run ID shows one in full)", Text: more})...)
}

func failureBlock(k results.Case) document.Block {
	text, commands := results.Transcript(k)
	return document.Block{Title: "FAIL " + k.ID, Text: text, Code: commands}
}

// untried gives a line for each reason. The result file has them all.
func untried(commands []results.Omission) []string {
	const named, mostLines = 8, 12
	reasons, alike := lists.Partition(commands, func(o results.Omission) string { return o.Reason })
	slices.SortStableFunc(reasons, func(a, b string) int { return len(alike[b]) - len(alike[a]) })
	names := func(reason string) []string {
		return lists.Map(alike[reason], func(o results.Omission) string { return o.Feature })
	}
	shown := min(len(reasons), mostLines)
	lines := lists.Map(reasons[:shown], func(reason string) string { return lists.Brief(names(reason), named) + ": " + reason })
	if rest := slices.Concat(lists.Map(reasons[shown:], names)...); len(rest) > 0 {
		lines = append(lines, lists.Brief(rest, named)+": for other reasons")
	}
	return lines
}

// byReason gives a line for each reason, with the cases that have it.
func byReason(cases []results.Case) []string {
	reasons, alike := lists.Partition(cases, func(k results.Case) string {
		if k.Waived {
			return "waived: " + k.Reason
		}
		return k.Reason
	})
	return lists.Map(reasons, func(reason string) string {
		ids := lists.Map(alike[reason], func(k results.Case) string { return k.ID })
		if len(ids) > 2 {
			return fmt.Sprintf("%s (%d cases, such as %s)", reason, len(ids), ids[0])
		}
		return fmt.Sprintf("%s (%s)", reason, strings.Join(ids, ", "))
	})
}

// DetailsWithoutFailures is for a page that shows each failed case in another place. The causes stay.
func DetailsWithoutFailures(e *Entry) []document.Block {
	if c := e.First().Conform; c == nil || c.Causes != nil {
		return e.Details()
	}
	rest := *e.First().Conform
	rest.Cases = lists.Without(rest.Cases, func(k results.Case) bool { return k.Verdict == results.VerdictFail })
	return conformDetails(&rest)
}
