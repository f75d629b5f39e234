package results

import (
	"fmt"
	"io"
	"strings"
)

// Format is a way to show runs.
type Format string

// The formats.
const (
	Table    Format = "table"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JSON     Format = "json"
	HTML     Format = "html"
	JUnit    Format = "junit"
)

// Render writes runs side by side, a column a target.
func Render(w io.Writer, format Format, runs []Run) error {
	switch format {
	case Table:
		return writeText(w, sideBySide(runs).document())
	case Markdown:
		table := sideBySide(runs)
		return writeMarkdown(w, append(table.document(), table.caveatBlocks()...))
	case CSV:
		return writeCSV(w, sideBySide(runs))
	case JSON:
		return writeJSON(w, runs)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
}

// caveatBlocks keep warnings beside the figures, in a document that will be
// read far from the standard error that showed them.
func (c comparison) caveatBlocks() []block {
	warnings := block{title: "Warnings"}
	for _, column := range c.columns {
		for _, run := range column.runs {
			for _, caveat := range run.caveats() {
				warnings.text = append(warnings.text, fmt.Sprintf("%s, %s: %s", column.name, strings.ToLower(sectionTitle(run.Kind)), caveat))
			}
		}
	}
	if warnings.text == nil {
		return nil
	}
	return []block{warnings}
}
