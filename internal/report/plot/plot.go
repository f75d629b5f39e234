// Package plot draws the charts of runs.
package plot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

// PictureFormat is a file format for pictures.
type PictureFormat string

// The formats of pictures.
const (
	SVG PictureFormat = "svg"
	PNG PictureFormat = "png"
)

const (
	chartWidth  vg.Length = 400
	wideWidth   vg.Length = 640
	chartHeight vg.Length = 200
	// maxCharts bounds one picture, since a PNG takes memory by its area.
	maxCharts = 120
)

// Write draws the charts of runs as one picture. Experiments alone have a column
// a target, and a chart that is the same for every target is drawn once.
func Write(w io.Writer, format PictureFormat, runs []results.Run) error {
	var charts []*Drawing
	for _, entries := range table.SideBySide(runs).InReadingOrder() {
		if entries[0].First().Kind != results.KindExperiment {
			charts = append(charts, Charts(entries)...)
		}
	}
	studies, columns := experimentCharts(runs)
	return drawCharts(w, format, append(charts, studies...), columns)
}

// experimentCharts lays the charts out in reading order.
func experimentCharts(runs []results.Run) (charts []*Drawing, columns int) {
	var all, common []*Drawing
	targets := map[*Drawing]string{}
	for _, run := range lists.Without(runs, func(r results.Run) bool { return r.Experiment == nil }) {
		for _, chart := range run.Experiment.Charts {
			all = append(all, &Drawing{Chart: chart})
			targets[all[len(all)-1]] = run.Target.Name
		}
	}
	titles, versions := lists.Partition(all, func(c *Drawing) string { return c.Title })
	for _, title := range titles {
		row := versions[title]
		columns = max(columns, len(row))
		if !slices.ContainsFunc(row, func(c *Drawing) bool { return !reflect.DeepEqual(c, row[0]) }) {
			common = append(common, row[0])
			continue
		}
		for _, c := range row {
			c.Title = targets[c] + ": " + title
		}
		charts = append(charts, shareScale(row)...)
	}
	return append(charts, common...), min(max(columns, 2), 4)
}

// drawCharts draws charts in rows of the given length.
func drawCharts(w io.Writer, format PictureFormat, charts []*Drawing, columns int) error {
	switch {
	case len(charts) == 0:
		return errors.New("there is no chart to draw")
	case len(charts) > maxCharts:
		return fmt.Errorf("%d charts are over the limit of %d in one picture", len(charts), maxCharts)
	}
	const gap = 8
	columns = min(columns, len(charts))
	tiles := draw.Tiles{Cols: columns, Rows: (len(charts) + columns - 1) / columns, PadX: 2 * gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	width, height := chartWidth*vg.Length(tiles.Cols), chartHeight*vg.Length(tiles.Rows)+2*gap

	if slices.ContainsFunc(charts, func(c *Drawing) bool { return c.wide }) {
		width = max(width, (wideWidth+100)*vg.Length(tiles.Cols)) // and its legend
	}

	var canvas vg.CanvasWriterTo
	switch format {
	case SVG:
		canvas = vgsvg.New(width, height)
	case PNG:
		canvas = vgimg.PngCanvas{Canvas: vgimg.New(width, height)}
	default:
		return fmt.Errorf("unknown picture format %q", format)
	}
	page := draw.New(canvas)
	fillRectangle(page, paper, page.Rectangle)
	for i, chart := range charts {
		chart.draw(tiles.At(page, i%columns, i/columns))
	}

	var encoded bytes.Buffer
	if _, err := canvas.WriteTo(&encoded); err != nil {
		return err
	}
	picture := encoded.Bytes()
	if format == SVG { // Arial has the same widths, for a viewer without Liberation.
		picture = bytes.ReplaceAll(picture, []byte("font-family:Liberation Sans;"), []byte("font-family:Liberation Sans,Arial,sans-serif;"))
	}
	_, err := w.Write(picture)
	return err
}
