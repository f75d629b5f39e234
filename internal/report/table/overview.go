// Package table lays runs side by side, and has each kind's figures and details.
package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/results"
)

// Overview is the side-by-side table: a row a figure, a column a target.
type Overview struct {
	columns []*column
	// Subjects are the same runs by subject, in the order of the table.
	Subjects []Entries
	rows     [][]document.Figure // each has one figure a column, all with the row's names
}

// column is one target, with at most one entry of each subject.
type column struct {
	name    string
	entries []*Entry
}

// Entries is the entries of one subject, in the order of their columns.
type Entries []*Entry

// SideBySide lays runs out, a column a target.
func SideBySide(runs []results.Run) *Overview {
	o := &Overview{columns: groupByTarget(runs)}
	all := slices.Concat(lists.Map(o.columns, func(c *column) []*Entry { return c.entries })...)
	subjects, bySubject := lists.Partition(all, func(e *Entry) string { return results.Subject(e.First()) })
	for _, subject := range subjects {
		entries := Entries(bySubject[subject])
		entries.markSetups()
		o.Subjects = append(o.Subjects, entries)
	}
	o.fillRows()
	return o
}

// Rows are the subject's part of the side-by-side table, without the row that names the servers.
func (entries Entries) Rows() [][]document.Figure {
	part := &Overview{columns: lists.Map(entries, func(e *Entry) *column { return &column{name: e.Name, entries: []*Entry{e}} })}
	part.fillRows()
	return part.shownRows()[1:]
}

// Names are those of the columns.
func (o *Overview) Names() []string {
	return lists.Map(o.columns, func(c *column) string { return c.name })
}

// groupByTarget gives a target a further column for each run that is neither
// of a new subject nor a repeat.
func groupByTarget(runs []results.Run) []*column {
	type slot struct{ target, subject string }
	var columns []*column
	named, entries := map[string]*column{}, map[slot][]*Entry{}
	for i := range runs {
		run := &runs[i]
		at := slot{run.Target.Name, results.Subject(run)}
		if j := slices.IndexFunc(entries[at], func(e *Entry) bool { return e.repeatedBy(run) }); j >= 0 {
			entries[at][j].runs = append(entries[at][j].runs, run)
			continue
		}
		name := at.target
		for n := 2; named[name] != nil && named[name].entryOf(at.subject) != nil; n++ {
			name = fmt.Sprintf("%s #%d", at.target, max(n, len(entries[at])+1))
		}
		if named[name] == nil {
			named[name] = &column{name: name}
			columns = append(columns, named[name])
		}
		e := &Entry{Name: name, runs: []*results.Run{run}}
		named[name].entries, entries[at] = append(named[name].entries, e), append(entries[at], e)
	}
	return columns
}

func (c *column) entryOf(subject string) *Entry {
	for _, e := range c.entries {
		if results.Subject(e.First()) == subject {
			return e
		}
	}
	return nil
}

func (o *Overview) fillRows() {
	rowIndex, sectionIndex := map[document.Figure]int{}, map[string]int{}
	for i, column := range o.columns {
		for _, e := range column.entries {
			for _, f := range e.figures() {
				blank := f.Blank()
				if _, seen := rowIndex[blank]; !seen {
					rowIndex[blank] = len(o.rows)
					o.rows = append(o.rows, slices.Repeat([]document.Figure{blank}, len(o.columns)))
				}
				if _, seen := sectionIndex[f.Section]; !seen {
					sectionIndex[f.Section] = len(sectionIndex)
				}
				o.rows[rowIndex[blank]][i] = f
			}
		}
	}
	slices.SortStableFunc(o.rows, func(a, b []document.Figure) int {
		return sectionIndex[a[0].Section] - sectionIndex[b[0].Section]
	})
}

func (o *Overview) shownRows() [][]document.Figure {
	return lists.Without(o.rows, func(row []document.Figure) bool { return len(row) == 1 && row[0].InDetails })
}

func (o *Overview) block() document.Block {
	table := document.Block{Header: append([]string{"", ""}, o.Names()...), Labels: 2}
	rows := o.shownRows()
	for i, row := range rows {
		cells := []string{row[0].Section, row[0].Label()}
		if i > 0 && rows[i-1][0].Section == row[0].Section {
			cells[0] = ""
		}
		table.Rows = append(table.Rows, append(cells, lists.Map(row, document.Figure.String)...))
	}
	return table
}

// Document is the side-by-side table, what in it is not comparable, any verdicts, then each
// entry's details under its target's name.
func (o *Overview) Document(details func(*Entry) []document.Block) []document.Block {
	blocks := []document.Block{o.block()}
	for _, entries := range o.Subjects {
		if setups := entries.Setups(); setups != nil {
			blocks = append(blocks, document.Block{Title: entries.Title() + ": not comparable", Text: setups})
		}
		blocks = append(blocks, entries.verdicts()...)
	}
	for _, column := range o.columns {
		for _, e := range column.entries {
			for _, detail := range details(e) {
				if detail.Title != "" && len(o.columns) > 1 {
					detail.Title = column.name + ": " + detail.Title
				}
				blocks = append(blocks, detail)
			}
		}
	}
	return blocks
}

// Provenance keeps warnings and commands beside the figures, in a document
// that will be read far from the terminal that made them.
func (o *Overview) Provenance() []document.Block {
	blocks := document.WithText(document.Block{Title: "Warnings", Text: o.Warnings()})
	all := o.AllEntries()
	if commands := all.Commands(); commands != nil {
		blocks = append(blocks, document.Block{Title: "To repeat", Text: all.Machines(), Code: commands})
	}
	return blocks
}

// AllEntries lists the entries of all subjects.
func (o *Overview) AllEntries() Entries { return slices.Concat(o.Subjects...) }

// Warnings gives the caveats of all subjects.
func (o *Overview) Warnings() []string {
	var lines []string
	for _, entries := range o.Subjects {
		for _, caveat := range entries.Caveats() {
			lines = append(lines, entries.Title()+", "+caveat)
		}
	}
	return lines
}

// Title names the subject.
func (entries Entries) Title() string { return SectionOf(entries[0].First()) }

// Caveats gives each warning once, after the names of the targets that have it.
func (entries Entries) Caveats() []string {
	return lists.Map(entries.Group((*Entry).Caveats), func(g Group) string { return g.Names() + ": " + g.Label })
}

// Commands are those that repeat the runs, each once.
func (entries Entries) Commands() []string {
	return lists.Without(lists.Distinct(lists.Map(entries, (*Entry).commands)...), func(command string) bool { return command == "" })
}

// Machines has a sentence for each machine that was used.
func (entries Entries) Machines() []string {
	return lists.Distinct(lists.Map(entries, func(e *Entry) string { return "Measured on " + results.DescribeMachine(e.First().Machine) + "." }))
}

// Group is the entries that have a label.
type Group struct {
	Label   string
	Entries Entries
}

// Names lists the entries' columns.
func (g Group) Names() string {
	return strings.Join(lists.Map(g.Entries, func(e *Entry) string { return e.Name }), ", ")
}

// Group keeps the order in which labels first appear, and leaves out the empty one.
func (entries Entries) Group(labels func(*Entry) []string) []Group {
	var groups []Group
	index := map[string]int{}
	for _, e := range entries {
		for _, label := range labels(e) {
			if label == "" {
				continue
			}
			if _, seen := index[label]; !seen {
				index[label] = len(groups)
				groups = append(groups, Group{Label: label})
			}
			groups[index[label]].Entries = append(groups[index[label]].Entries, e)
		}
	}
	return groups
}

// InReadingOrder puts the subjects in the same order whatever that of the files.
func (o *Overview) InReadingOrder() []Entries {
	return slices.SortedStableFunc(slices.Values(o.Subjects), func(a, b Entries) int {
		first, second := a[0].First(), b[0].First()
		if first.Kind == results.KindLoad && second.Kind == results.KindLoad {
			return cmp.Compare(SectionOf(first), SectionOf(second))
		}
		return slices.Index(results.AllKinds, first.Kind) - slices.Index(results.AllKinds, second.Kind)
	})
}
