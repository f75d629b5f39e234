package compare

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/html"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

// Render writes the comparison, in any format but JUnit.
func (c *Comparison) Render(w io.Writer, format document.Format) error {
	switch format {
	case document.Table:
		return document.WriteText(w, append(c.document(), document.Block{Title: c.headline()}))
	case document.Markdown:
		return document.WriteMarkdown(w, append([]document.Block{{Title: c.headline()}}, c.document()...))
	case document.HTML:
		return html.WriteGate(w, html.Gate{
			Runs: slices.Concat(c.older, c.newer), Outcome: c.Outcome(), Headline: c.headline(), Regressions: c.reasons(ruledRegression), Checks: c.document(),
		})
	case document.CSV:
		return c.writeCSV(w)
	case document.JSON:
		verdicts := map[results.Outcome]ruling{results.Held: ruledHeld, results.Undecided: ruledUndecided, results.Failed: ruledRegression}
		return results.EncodeJSON(w, struct {
			Verdict  ruling   `json:"verdict"`
			Checks   []check  `json:"checks"`
			Warnings []string `json:"warnings"`
		}{verdicts[c.Outcome()], append([]check{}, c.checks...), c.warnings()})
	default:
		return fmt.Errorf("a comparison has no format %q", format)
	}
}

func (c *Comparison) headline() string {
	if newCases := c.count(ruledNew); newCases > 0 {
		return fmt.Sprintf("%s New features fail %s.", c.gateHeadline(), document.Plural(newCases, "case"))
	}
	return c.gateHeadline()
}

func (c *Comparison) gateHeadline() string {
	failed, undecided, held := c.count(ruledRegression), c.count(ruledUndecided), c.count(ruledHeld, ruledBetter)
	tally := fmt.Sprintf("%d worse, %d undecided, %d held", failed, undecided, held)
	switch {
	case failed > 0:
		return "REGRESSION: " + tally + "."
	case undecided > 0:
		return "Could not tell: " + tally + "."
	case held == 0:
		return "Could not tell: the two sides have nothing in common that can be gated."
	default:
		return "No regression: " + document.Plural(held, "check") + " held."
	}
}

func (r ruling) word() string {
	words := map[ruling]string{ruledRegression: "REGRESSION", ruledUndecided: "could not tell", ruledNothing: "not gated"}
	return cmp.Or(words[r], string(r))
}

// changeText writes an amount in the unit of a change of a figure.
func changeText(amount float64, figureUnit string) string {
	switch {
	case figureUnit != "%":
		return fmt.Sprintf("%.4g%%", amount)
	case amount == 1:
		return "1 point"
	default:
		return fmt.Sprintf("%.4g points", amount)
	}
}

func (e estimate) format(decimals int) string {
	f := document.Figure{Value: e.Value, Decimals: decimals, Text: e.Text}
	if e.Low != nil {
		f.Spread = &document.Interval{Low: *e.Low, High: *e.High}
	}
	return f.String()
}

func (k *check) cells() []string {
	var change, test string
	switch {
	case k.Change != nil && k.Unit == "%":
		change = fmt.Sprintf("%+.2f points", *k.Change)
	case k.Change != nil:
		change = fmt.Sprintf("%+.1f%%", *k.Change)
	}
	if k.P != nil {
		test = fmt.Sprintf("p=%.3f ", *k.P)
	}
	if k.Old.Runs+k.New.Runs > 0 {
		test += fmt.Sprintf("n=%d+%d", k.Old.Runs, k.New.Runs)
	}
	name := document.Figure{Name: k.Name, Unit: k.Unit}.Label()
	return []string{k.Section, name, k.Ruling.word(), k.Old.format(k.decimals), k.New.format(k.decimals), change, test}
}

// document has a table a target, then the reasons, the warnings and the commands.
func (c *Comparison) document() []document.Block {
	var blocks []document.Block
	for i, k := range c.checks {
		cells := k.cells()
		if i == 0 || c.checks[i-1].Target != k.Target {
			blocks = append(blocks, document.Block{Title: k.Target, Labels: 3, Header: []string{"", "", "verdict", "old", "new", "change", "runs"}})
		} else if c.checks[i-1].Section == k.Section {
			cells[0] = ""
		}
		blocks[len(blocks)-1].Rows = append(blocks[len(blocks)-1].Rows, cells)
	}
	blocks = append(blocks, document.WithText(
		document.Block{Text: c.keyToFigures()},
		document.Block{Title: "Regressions", Text: c.reasons(ruledRegression)},
		document.Block{Title: "Undecided", Text: c.reasons(ruledUndecided)},
		document.Block{Title: "New: failures in features that the old server lacks", Text: c.reasons(ruledNew)},
		document.Block{Title: "Not gated", Text: c.reasons(ruledNothing)},
		document.Block{Title: "Warnings", Text: c.warnings()},
	)...)
	return append(blocks, sideBlock("Old", c.older), sideBlock("New", c.newer))
}

func (c *Comparison) keyToFigures() []string {
	scorecard := table.SectionOf(&results.Run{Kind: results.KindScorecard})
	withIntervals := lists.Without(c.checks, func(k check) bool { return k.Old.Low == nil && k.New.Low == nil })
	return lists.Distinct(lists.Map(withIntervals, func(k check) string {
		if k.Section == scorecard {
			return "The scorecard's figures are means, with a 95% interval in brackets."
		}
		return fmt.Sprintf("Figures are medians, with a %g%% interval in brackets.", confidence*100)
	}))
}

// reasons gives each reason once, after the checks that it applies to.
func (c *Comparison) reasons(verdict ruling) []string {
	const mostNames = 5
	type cause struct{ where, reason string }
	explained := lists.Without(c.checks, func(k check) bool { return k.Ruling != verdict || k.Reason == "" })
	causes, checks := lists.Partition(explained, func(k check) cause { return cause{k.Target + ", " + k.Section, k.Reason} })
	return lists.Map(causes, func(at cause) string {
		names := lists.Map(checks[at], func(k check) string { return k.Name })
		return fmt.Sprintf("%s (%s): %s", at.where, lists.Brief(names, mostNames), at.reason)
	})
}

func (c *Comparison) warnings() []string {
	lines := []string{}
	for i, runs := range [][]results.Run{c.older, c.newer} {
		for _, warning := range table.SideBySide(runs).Warnings() {
			lines = append(lines, []string{"Old: ", "New: "}[i]+warning)
		}
	}
	return lines
}

func sideBlock(title string, runs []results.Run) document.Block {
	all := table.SideBySide(runs).AllEntries()
	places := lists.Map(all, func(e *table.Entry) string {
		return results.DescribeServer(e.First().Target) + ", on " + results.DescribeMachine(e.First().Machine)
	})
	return document.Block{Title: title, Text: lists.Distinct(places), Code: all.Commands()}
}

func (c *Comparison) writeCSV(w io.Writer) error {
	number := func(value *float64) string {
		if value == nil {
			return ""
		}
		return strconv.FormatFloat(*value, 'g', 7, 64)
	}
	side := func(e estimate) []string {
		return []string{cmp.Or(number(e.Value), document.SpreadsheetText(e.Text)), number(e.Low), number(e.High), strconv.Itoa(e.Runs)}
	}
	records := [][]string{strings.Fields("target section figure unit verdict reason old old_low old_high old_runs new new_low new_high new_runs change p")}
	for _, k := range c.checks {
		words := lists.Map([]string{k.Target, k.Section, k.Name, k.Unit, string(k.Ruling), k.Reason}, document.SpreadsheetText)
		records = append(records, slices.Concat(words, side(k.Old), side(k.New), []string{number(k.Change), number(k.P)}))
	}
	for _, warning := range c.warnings() {
		row := make([]string, len(records[0]))
		row[1], row[5] = "Warnings", document.SpreadsheetText(warning)
		records = append(records, row)
	}
	return csv.NewWriter(w).WriteAll(records)
}
