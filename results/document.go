package results

import (
	"fmt"
	"slices"
	"strings"
)

// block is a part of a document. Its text is raw: each format escapes it.
// The fields that are set appear in this order.
type block struct {
	title  string
	text   []string // paragraphs
	header []string // with rows, a table
	rows   [][]string
	// labels is how many of the table's first columns are words, and not figures.
	labels int
	code   []string // lines to copy, such as commands or redis.conf
}

// column is the runs of one target, at most one of each subject.
type column struct {
	name string
	runs []*Run
}

// comparison is the side-by-side table: a row a figure, a column a target.
type comparison struct {
	columns []column
	rows    [][]figure // each has one figure a column, all with the row's names
}

// subject tells apart the runs that can share a column.
func (r *Run) subject() string {
	if r.Experiment != nil {
		return r.Experiment.Name
	}
	return string(r.Kind)
}

func groupByTarget(runs []Run) []column {
	type slot struct{ target, subject string }
	var columns []column
	repeats := map[slot]int{}
	for i := range runs {
		run := &runs[i]
		name, at := run.Target.Name, slot{run.Target.Name, run.subject()}
		if repeats[at]++; repeats[at] > 1 {
			name = fmt.Sprintf("%s #%d", name, repeats[at])
		}
		index := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
		if index < 0 {
			index, columns = len(columns), append(columns, column{name: name})
		}
		columns[index].runs = append(columns[index].runs, run)
	}
	return columns
}

// sectionTitle is the section under which a kind lists its main figures.
func sectionTitle(kind Kind) string {
	switch kind {
	case KindConform:
		return "Conformance"
	case KindLoad:
		return "Load"
	case KindHitRate:
		return "Hit ratio"
	case KindSimulate:
		return "Predicted hit ratio"
	case KindFuzz:
		return "Fuzzing"
	case KindInspect:
		return "Inspection"
	default:
		return "Experiment"
	}
}

func (r *Run) figures() []figure {
	figures := []figure{textFigure("Target", "server", strings.TrimSpace(r.Target.Server+" "+r.Target.Version))}
	switch {
	case r.Skipped != "":
		need, _, _ := strings.Cut(r.Skipped, ":")
		figures = append(figures, textFigure(sectionTitle(r.Kind), "status", "skipped: "+need))
	case r.Error != "":
		figures = append(figures, textFigure(sectionTitle(r.Kind), "status", "ended early"))
	}
	if m := r.measurement(); m != nil {
		figures = append(figures, m.figures()...)
	}
	return figures
}

func sideBySide(runs []Run) comparison {
	table := comparison{columns: groupByTarget(runs)}
	rowIndex, sectionIndex := map[figure]int{}, map[string]int{}
	for i, column := range table.columns {
		for _, run := range column.runs {
			for _, f := range run.figures() {
				blank := figure{section: f.section, name: f.name, unit: f.unit}
				if _, seen := rowIndex[blank]; !seen {
					rowIndex[blank] = len(table.rows)
					table.rows = append(table.rows, slices.Repeat([]figure{blank}, len(table.columns)))
				}
				if _, seen := sectionIndex[f.section]; !seen {
					sectionIndex[f.section] = len(sectionIndex)
				}
				table.rows[rowIndex[blank]][i] = f
			}
		}
	}
	slices.SortStableFunc(table.rows, func(a, b []figure) int {
		return sectionIndex[a[0].section] - sectionIndex[b[0].section]
	})
	return table
}

func (c comparison) block() block {
	table := block{header: []string{"", ""}, labels: 2}
	for _, column := range c.columns {
		table.header = append(table.header, column.name)
	}
	for i, row := range c.rows {
		cells := []string{row[0].section, row[0].label()}
		if i > 0 && c.rows[i-1][0].section == row[0].section {
			cells[0] = ""
		}
		for _, f := range row {
			cells = append(cells, f.String())
		}
		table.rows = append(table.rows, cells)
	}
	return table
}

// document is the side-by-side table, then each run's details under its target's name.
func (c comparison) document() []block {
	blocks := []block{c.block()}
	for _, column := range c.columns {
		for _, run := range column.runs {
			var details []block
			if run.Skipped != "" {
				details = append(details, block{title: sectionTitle(run.Kind) + " skipped", text: []string{run.Skipped}})
			}
			if m := run.measurement(); m != nil {
				details = append(details, m.details()...)
			}
			for _, detail := range details {
				if detail.title != "" && len(c.columns) > 1 {
					detail.title = column.name + ": " + detail.title
				}
				blocks = append(blocks, detail)
			}
		}
	}
	return blocks
}

// caveats are what weakens the run's figures.
func (r *Run) caveats() []string {
	if r.Error != "" {
		return append([]string{"ended early: " + r.Error}, r.Warnings...)
	}
	return r.Warnings
}
