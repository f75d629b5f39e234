package results

import (
	"fmt"
	"io"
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
		return writeMarkdown(w, append(table.document(), table.provenance()...))
	case CSV:
		return writeCSV(w, sideBySide(runs))
	case HTML:
		return writePage(w, sideBySide(runs).page())
	case JSON:
		return writeJSON(w, runs)
	case JUnit:
		return writeJUnit(w, runs)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
}

// Report is Render for runs that were stored earlier. Its Table, as every other
// format does, also gives their warnings and the commands that repeat them.
func Report(w io.Writer, format Format, runs []Run) error {
	if format != Table {
		return Render(w, format, runs)
	}
	table := sideBySide(runs)
	return writeText(w, append(table.document(), table.provenance()...))
}
