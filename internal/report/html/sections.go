package html

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/plot"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

func sectionOf(entries table.Entries) pageSection {
	s := pageSection{
		Title: entries.Title(), NotComparable: entries.Setups(), Pictures: plot.Inline(plot.Charts(entries)),
		Warnings: entries.Caveats(), Commands: entries.Commands(), Machines: entries.Machines(),
	}
	kind, grid, details := entries[0].First().Kind, figureTable(entries), (*table.Entry).Details
	s.Blocks = []pageBlock{grid}
	switch kind {
	case results.KindScorecard:
		s.Lead, s.Blocks = table.ScorecardLead, []pageBlock{scorecardTable(entries)}
	case results.KindConform:
		s.Lead = "Each server is held to the rules of its profile."
		s.Blocks = []pageBlock{grid, matrix(entries)}
		s.Folds, details = failureFolds(entries), table.DetailsWithoutFailures
	case results.KindLoad:
		s.Lead = "Latency counts from when a request was due. Throughput counts successes only."
		if l := entries[0].First().Load; l != nil && l.Search != nil {
			s.Lead = "The highest rate that meets the SLO, and the other figures at that rate."
		}
	case results.KindHitRate:
		s.Lead = "The share of reads that found their key on a live server, by policy and size."
		s.Blocks = []pageBlock{withPredictionsAsNotes(grid)}
	case results.KindSimulate:
		s.Lead = "The share of reads that would find their key, from the reference's engine on a virtual clock."
	case results.KindSize:
		s.Lead = "The share of reads that would find their key with another size or policy, from the uses of a sample of the keys."
	case results.KindExperiment:
		s.Title = "Experiment: " + s.Title
		s.Blocks = []pageBlock{claimTable(entries)}
		s.Folds = []pageFold{{Title: "All figures", Blocks: []pageBlock{grid}}}
	}
	for _, e := range entries {
		if blocks := details(e); len(blocks) > 0 {
			open := len(entries) == 1 && kind != results.KindConform && kind != results.KindExperiment
			s.Folds = append(s.Folds, pageFold{Title: e.Name, Note: "details", Open: open, Blocks: pageBlocks(blocks)})
		}
	}
	return s
}

func header(entries table.Entries, corner string) []pageCell {
	header := []pageCell{{Text: corner, Label: true}}
	for _, e := range entries {
		cell := pageCell{Text: e.Name}
		if server := results.DescribeServer(e.First().Target); server != e.Name {
			cell.Note = server
		}
		header = append(header, cell)
	}
	return header
}

// figureTable is the subject's part of the side-by-side table.
func figureTable(entries table.Entries) pageBlock {
	grid := pageBlock{Header: header(entries, "")}
	for _, row := range entries.Rows() {
		name := row[0].Label()
		if !strings.HasPrefix(row[0].Section, entries.Title()) {
			name = row[0].Section + ": " + name
		}
		grid.Rows = append(grid.Rows, append([]pageCell{{Text: name, Label: true}}, lists.Map(row, figureCell)...))
	}
	return grid
}

// withPredictionsAsNotes puts each predicted hit ratio under the measured one.
func withPredictionsAsNotes(grid pageBlock) pageBlock {
	rows, rowOf := grid.Rows, map[string][]pageCell{}
	grid.Rows = nil
	for _, row := range rows {
		name := row[0].Text
		measured := rowOf[strings.Replace(name, ", predicted", "", 1)]
		if measured == nil {
			grid.Rows, rowOf[name] = append(grid.Rows, row), row
			continue
		}
		for i := 1; i < len(row); i++ {
			if row[i].Text != document.NoData {
				measured[i].Note = "predicted " + row[i].Text
			}
		}
	}
	return grid
}

func figureCell(f document.Figure) pageCell {
	cell := pageCell{Text: f.String(), Tone: toneOf(f.Text)}
	if f.Spread != nil {
		cell.Text, cell.Note = printable.Number(*f.Value, f.Decimals), f.SpreadText()
	}
	if f.Name == table.NotComparableRow && f.Text != "" {
		cell.Tone = toneDoubt
	}
	return cell
}

func claimTable(entries table.Entries) pageBlock {
	grid := pageBlock{Header: header(entries, "Claim")}
	rowOf := map[string]int{}
	for i, e := range entries {
		if e.First().Experiment == nil {
			continue
		}
		for _, claim := range e.First().Experiment.Claims {
			if _, seen := rowOf[claim.ID]; !seen {
				rowOf[claim.ID] = len(grid.Rows)
				statement := pageCell{Text: claim.Statement, Note: "Holds if " + claim.Rule + ".", Label: true}
				grid.Rows = append(grid.Rows, append([]pageCell{statement}, slices.Repeat([]pageCell{{Text: document.NoData}}, len(entries))...))
			}
			grid.Rows[rowOf[claim.ID]][i+1] = pageCell{Text: string(claim.Verdict), Note: claim.Measured(), Tone: toneOf(string(claim.Verdict))}
		}
	}
	return grid
}
