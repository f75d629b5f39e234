package plot

import (
	"bytes"
	"fmt"
	"html/template"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Picture keeps a chart's title and legend out of its SVG, so that they wrap on a narrow screen.
type Picture struct {
	Title  string
	SVG    template.HTML
	Legend []Swatch
}

// Swatch is a line of a legend.
type Swatch struct {
	Name string
	// Shape is line, dashed or box.
	Shape  string
	Colour template.CSS
}

// Inline draws charts for a page.
func Inline(charts []*Drawing) []Picture {
	var width, height vg.Length = 290, 170
	if slices.ContainsFunc(charts, func(c *Drawing) bool { return c.below != nil }) {
		height = 220
	}
	var pictures []Picture
	for _, chart := range charts {
		canvas, figure := vgsvg.New(width, height), chart.lay()
		if chart.wide {
			canvas = vgsvg.New(wideWidth, height)
		}
		figure.drawPanels(draw.Crop(draw.New(canvas), 1, -4, 1, -4))
		var encoded bytes.Buffer
		_, _ = canvas.WriteTo(&encoded) // a buffer cannot fail
		_, svg, _ := bytes.Cut(encoded.Bytes(), []byte("<svg"))

		picture := Picture{Title: chart.Title, SVG: template.HTML("<svg" + string(svg))} // vgsvg escapes all text
		for _, entry := range figure.legend {
			r, g, b, _ := entry.colour.RGBA()
			picture.Legend = append(picture.Legend, Swatch{entry.name, entry.shape(), template.CSS(fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8))})
		}
		pictures = append(pictures, picture)
	}
	return pictures
}
