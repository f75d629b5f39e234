// Studydocs renders the studies' pictures and verdict tables into a page of the
// docs, from stored results.
//
//	studydocs PAGE RESULT...
//
// A study's part of PAGE lies between "<!-- NAME -->" and "<!-- end -->". Its
// picture goes to images/NAME.png beside the page. The reference's runs are left out.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/results"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: studydocs PAGE RESULT...")
	}
	for _, file := range os.Args[2:] {
		if err := render(os.Args[1], file); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func render(pagePath, resultPath string) error {
	runs, err := results.ReadFile(resultPath)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run results.Run) bool { return run.Experiment == nil || run.Target.Name == "reference" })
	if len(runs) == 0 || slices.ContainsFunc(runs, func(run results.Run) bool { return run.Error != "" }) {
		return errors.New("it needs a finished study of each real server")
	}
	name := runs[0].Experiment.Name
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no part for %s", pagePath, name)
	}
	if err := writePicture(filepath.Join(filepath.Dir(pagePath), "images", name+".png"), runs); err != nil {
		return err
	}
	return os.WriteFile(pagePath, []byte(before+begin+section(runs)+end+after), 0o644)
}

func section(runs []results.Run) string {
	study := runs[0].Experiment
	var text strings.Builder
	fmt.Fprintf(&text, "![The charts of %s](images/%[1]s.png)\n\n%s\n\n| Claim |", study.Name, study.Method)
	for _, run := range runs {
		fmt.Fprintf(&text, " %s |", run.Target.Name)
	}
	fmt.Fprintf(&text, "\n|---|%s\n", strings.Repeat("---|", len(runs)))
	for i, claim := range study.Claims {
		fmt.Fprintf(&text, "| %s Holds if %s. |", claim.Statement, claim.Rule)
		for _, run := range runs {
			if found := run.Experiment.Claims[i]; found.Figure == nil {
				fmt.Fprintf(&text, " **%s**: %s |", found.Verdict, found.Detail)
			} else {
				fmt.Fprintf(&text, " **%s**: %s, %s. %s |", found.Verdict, found.Measured(), found.Source, found.Detail)
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

// writePicture keeps only the commonest colours, which makes the file a third of the size.
func writePicture(path string, runs []results.Run) error {
	var encoded bytes.Buffer
	if err := results.Plot(&encoded, results.PNG, runs); err != nil {
		return err
	}
	full, err := png.Decode(&encoded)
	if err != nil {
		return err
	}
	small := image.NewPaletted(full.Bounds(), commonColours(full, 256))
	draw.Draw(small, small.Rect, full, image.Point{}, draw.Src)
	encoded.Reset()
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&encoded, small); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}

func commonColours(picture image.Image, limit int) (palette color.Palette) {
	pixels := map[uint32]int{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			pixels[r>>8<<16|g>>8<<8|b>>8]++
		}
	}
	common := slices.SortedFunc(maps.Keys(pixels), func(a, b uint32) int { return cmp.Or(pixels[b]-pixels[a], cmp.Compare(a, b)) })
	for _, rgb := range common[:min(limit, len(common))] {
		palette = append(palette, color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 0xff})
	}
	return palette
}
