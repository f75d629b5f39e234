package table

import (
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/results"
)

// ScorecardLead says how to read a scorecard.
const ScorecardLead = "Each figure is the mean of its rounds, with a 95% interval. A lead is the larger figure over the smaller, against the runner-up."

// ScorecardFigure is a row's cell. A figure without data is "left out", or FAILED if the server did not do the work.
func ScorecardFigure(row results.ScorecardRow) document.Figure {
	f := document.Number(row.ID, row.Unit, row.Value, 0)
	switch {
	case row.FailedCheck:
		f.Text = "FAILED its check"
	case row.Value == nil:
		f.Text = "left out"
	default:
		f.Spread, f.Decimals = &document.Interval{Low: *row.Low, High: *row.High}, printable.Decimals(*row.Value)
		if row.AtLeast {
			f.Text = "or more"
		} else if row.Policy != "" {
			f.Text = "its own policy"
		}
	}
	return f
}

// scorecardDetails gives each reason once, after the rows that it applies to.
func scorecardDetails(s *results.Scorecard) []document.Block {
	explain := func(title string, failed bool) document.Block {
		missing := lists.Without(s.Rows, func(r results.ScorecardRow) bool { return r.Value != nil || r.FailedCheck != failed })
		reasons, rows := lists.Partition(missing, func(r results.ScorecardRow) string { return r.Reason })
		return document.Block{Title: title, Text: lists.Map(reasons, func(reason string) string {
			return lists.Brief(lists.Map(rows[reason], func(r results.ScorecardRow) string { return r.ID }), 4) + ": " + reason
		})}
	}
	return document.WithText(explain("The server did not do the work", true), explain("Rows left out", false))
}

// Contest is one row of the scorecard, over all targets.
type Contest struct {
	ID      string
	Measure standing.Measure
	// Entries has one for each column.
	Entries []standing.Entry
	// Verdict is nil unless two targets have a figure, and all were measured in the same way.
	Verdict *results.RowVerdict
}

// Contests judges the rows anew, since the entries may come from several files.
func (entries Entries) Contests() []Contest {
	var rows []results.ScorecardRow
	for _, e := range entries {
		if card := e.First().Scorecard; card != nil {
			rows = append(rows, card.Rows...)
		}
	}
	ids, versions := lists.Partition(rows, func(r results.ScorecardRow) string { return r.ID })
	return lists.Map(ids, func(id string) Contest {
		c := Contest{ID: id, Measure: standing.MeasureOf(&versions[id][0])}
		for _, e := range entries {
			entry := standing.Entry{Target: e.Name}
			if card := e.First().Scorecard; card != nil {
				entry.Row = card.Row(id)
			}
			c.Entries = append(c.Entries, entry)
		}
		if entries.Comparable() {
			c.Verdict = standing.Judge(c.Entries)
		}
		return c
	})
}

// Judged leaves out the rows that have no verdict.
func Judged(contests []Contest) []Contest {
	return lists.Without(contests, func(c Contest) bool { return c.Verdict == nil })
}

// verdicts follows the side-by-side table.
func (entries Entries) verdicts() []document.Block {
	contests := entries.Contests()
	if !slices.ContainsFunc(contests, func(c Contest) bool { return len(standing.Ranked(c.Entries)) > 0 }) {
		return nil
	}
	return []document.Block{{
		Title: entries.Title(), Text: []string{ScorecardLead}, Header: []string{"row", "better", "verdict"}, Labels: 3,
		Rows: lists.Map(Judged(contests), func(c Contest) []string { return []string{c.ID, string(c.Measure.Better), c.Verdict.Text} }),
	}}
}

func scorecardConditions(s *results.Scorecard) []Condition {
	limit := "of each scenario"
	if s.MaxMemory > 0 {
		limit = printable.Memory(s.MaxMemory)
	}
	return []Condition{
		plainCondition("version of the scenarios", printable.Count(s.Version)),
		plainCondition("scale", printable.Number(s.Scale, 3)),
		plainCondition("limit", limit),
	}
}
