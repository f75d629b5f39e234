package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/results"
)

// Entry is what one column has on one subject: a run, or the repeats of a load test.
type Entry struct {
	Name string
	runs []*results.Run
	// setup is set when others in the entry's subject were measured in another way.
	setup string
}

// First is the run that stands for what the repeats have in common.
func (e *Entry) First() *results.Run { return e.runs[0] }

func (e *Entry) repeatedBy(run *results.Run) bool {
	first := e.First()
	return first.Load != nil && run.Load != nil && first.Target == run.Target && len(Differences(first, run)) == 0
}

// Complete returns the runs that were finished, or else all, so that a repeat
// that was cut short does not bend a median.
func (e *Entry) Complete() []results.Run {
	all := lists.Map(e.runs, func(r *results.Run) results.Run { return *r })
	if finished := lists.Without(all, func(r results.Run) bool { return r.Error != "" }); len(finished) > 0 {
		return finished
	}
	return all
}

// Median is nil if no repeat has data.
func (e *Entry) Median(g Gauge) *float64 {
	if values := g.Sample(e.Complete()); len(values) > 0 {
		return new(lists.Median(values))
	}
	return nil
}

// Typical is the run whose details stand for the entry: of those with the
// worst outcome, the one with the median p99.
func (e *Entry) Typical() *results.Run {
	if len(e.runs) == 1 {
		return e.First()
	}
	worst := slices.MaxFunc(e.runs, func(a, b *results.Run) int { return cmp.Compare(a.Outcome(), b.Outcome()) }).Outcome()
	runs := lists.Without(e.runs, func(r *results.Run) bool { return r.Outcome() != worst })
	slices.SortStableFunc(runs, func(a, b *results.Run) int {
		return cmp.Compare(results.OrZero(a.Load.Latency.P99), results.OrZero(b.Load.Latency.P99))
	})
	return runs[len(runs)/2]
}

// TypicalLabel says which repeat is typical, as " (run 2 of 5)".
func (e *Entry) TypicalLabel() string {
	if len(e.runs) == 1 {
		return ""
	}
	return fmt.Sprintf(" (run %d of %d)", slices.Index(e.runs, e.Typical())+1, len(e.runs))
}

func (e *Entry) figures() []document.Figure {
	figures := document.InSection("Target", document.Text("server", results.DescribeServer(e.First().Target)))
	if e.setup != "" {
		figures = append(figures, document.Text(NotComparableRow, e.setup))
	}
	runs := e.Complete()
	if len(e.runs) > 1 {
		figures = append(figures, document.Count("runs, as median (range)", len(runs)))
	}
	if early := len(e.runs) - len(runs); early > 0 {
		figures = append(figures, document.Text("status", fmt.Sprintf("%d more ended early", early)))
	}
	rows, repeats := lists.Partition(slices.Concat(lists.Map(runs, func(r results.Run) []document.Figure { return runFigures(&r) })...), document.Figure.Blank)
	for _, row := range rows {
		if len(e.runs) == 1 {
			figures = append(figures, repeats[row]...)
		} else {
			figures = append(figures, fold(repeats[row]))
		}
	}
	return document.InSection(SectionOf(e.First()), figures...)
}

// fold gives the median and range of repeated numbers, or a tally of repeated words.
func fold(repeats []document.Figure) document.Figure {
	folded := repeats[0]
	var values []float64
	for _, f := range repeats {
		if f.Value != nil {
			values = append(values, *f.Value)
		}
	}
	words, alike := lists.Partition(repeats, document.Figure.String)
	switch {
	case len(words) == 1:
	case len(values) > 0:
		folded.Value, folded.Spread = new(lists.Median(values)), &document.Interval{Low: slices.Min(values), High: slices.Max(values)}
		if missing := len(repeats) - len(values); missing > 0 {
			folded.Text = fmt.Sprintf("no data in %d", missing)
		}
	default:
		for i, word := range words {
			words[i] = fmt.Sprintf("%s in %d", word, len(alike[word]))
		}
		folded.Text = strings.Join(words, ", ")
	}
	return folded
}

// Details are those of the typical run.
func (e *Entry) Details() []document.Block {
	run := e.Typical()
	if run.Skipped != "" {
		return []document.Block{{Title: SectionOf(run) + " skipped", Text: []string{run.Skipped}}}
	}
	_, blocks := present(run)
	for i := range blocks {
		if blocks[i].Title != "" {
			blocks[i].Title += e.TypicalLabel()
		}
	}
	return blocks
}

// PressingDetails are those of an entry that failed, could not tell, lost requests or skipped something.
func (e *Entry) PressingDetails() []document.Block {
	switch run := e.Typical(); {
	case run.Conform != nil:
		plain := *run.Conform
		plain.Cases = slices.Clone(plain.Cases)
		for i := range plain.Cases {
			plain.Cases[i].Variant = ""
		}
		return conformDetails(&plain)
	case run.Skipped != "", run.Scorecard != nil, run.Outcome() != results.Held, run.Load != nil && run.Load.Errors > 0:
		return e.Details()
	default:
		return nil
	}
}

var numbers = regexp.MustCompile(`\d[\d.,]*`)

// Caveats are what weakens the entry's figures. A warning that repeats with
// other numbers in it is given once.
func (e *Entry) Caveats() []string {
	var all []string
	for _, run := range e.runs {
		if run.Error != "" {
			all = append(all, "ended early: "+run.Error)
		}
		all = append(all, run.Warnings...)
	}
	if len(e.runs) == 1 {
		return lists.Distinct(all)
	}
	shapes, alike := lists.Partition(all, func(text string) string { return numbers.ReplaceAllString(text, "0") })
	return lists.Map(shapes, func(shape string) string {
		return fmt.Sprintf("%s (%s in %d runs)", alike[shape][0], document.Plural(len(alike[shape]), "time"), len(e.runs))
	})
}

func (e *Entry) commands() []string {
	return lists.Distinct(lists.Map(e.runs, func(r *results.Run) string { return r.Command }))
}
