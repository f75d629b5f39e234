package plot

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/results"
)

func scorecardCharts(entries table.Entries) []*Drawing {
	contests := entries.Contests()
	if judged := table.Judged(contests); len(judged) > 0 {
		return []*Drawing{standingChart(entries, judged)}
	}
	return loneChart(entries, contests)
}

func barChart(title, unit string, entries table.Entries) *Drawing {
	series := lists.Map(entries, func(e *table.Entry) results.Series { return results.Series{Name: e.Name} })
	return &Drawing{Chart: results.Chart{Title: title, Kind: results.BarChart, Y: results.Axis{Label: unit}, Series: series}, wide: true}
}

// standingChart has a bar for each target that has at least half of a measure's rows.
func standingChart(entries table.Entries, judged []table.Contest) *Drawing {
	chart := barChart("How close each comes to the best, on average over a measure's rows", "% of the best (taller is better)", entries)
	measures, contests := lists.Partition(judged, func(c table.Contest) string { return c.Measure.Name })
	chart.Groups = measures
	for _, measure := range measures {
		for i := range entries {
			var shares []float64
			for _, c := range contests[measure] {
				if row := c.Entries[i].Row; row != nil && row.Value != nil {
					shares = append(shares, 100/(1+standing.Behind(row, standing.Ranked(c.Entries)[0].Row).Margin()))
				}
			}
			bar := math.NaN()
			if 2*len(shares) >= len(contests[measure]) {
				bar = stat.GeometricMean(shares, nil)
			}
			chart.Series[i].Y = append(chart.Series[i].Y, bar)
		}
	}
	return chart
}

// loneChart is for figures with no rival. It shows the last measure that has any, which is the pauses.
func loneChart(entries table.Entries, contests []table.Contest) []*Drawing {
	contests = lists.Without(contests, func(c table.Contest) bool { return len(standing.Ranked(c.Entries)) == 0 })
	if len(contests) == 0 {
		return nil
	}
	measure := contests[len(contests)-1].Measure
	chart := barChart(measure.Name+", by scenario ("+string(measure.Better)+" is better)", measure.Unit, entries)
	for _, c := range slices.DeleteFunc(contests, func(c table.Contest) bool { return c.Measure != measure }) {
		chart.Groups = append(chart.Groups, strings.TrimPrefix(c.ID, measure.Name+"/"))
		for i, e := range c.Entries {
			bar := math.NaN()
			if e.Row != nil && e.Row.Value != nil {
				bar = *e.Row.Value
			}
			chart.Series[i].Y = append(chart.Series[i].Y, bar)
		}
	}
	return []*Drawing{chart}
}
