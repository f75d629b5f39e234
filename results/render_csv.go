package results

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/printable"
)

// writeCSV writes the side-by-side table with bare numbers, then the warnings.
func writeCSV(w io.Writer, table comparison) error {
	header := []string{"section", "figure", "unit"}
	warnings := []string{"Warnings", "warnings", ""}
	warned := false
	for _, column := range table.columns {
		var caveats []string
		for _, run := range column.runs {
			caveats = append(caveats, run.caveats()...)
		}
		warned = warned || len(caveats) > 0
		header = append(header, spreadsheetText(column.name))
		warnings = append(warnings, spreadsheetText(strings.Join(caveats, "; ")))
	}
	records := [][]string{header}
	for _, row := range table.rows {
		record := escapeAll([]string{row[0].section, row[0].name, row[0].unit}, spreadsheetText)
		for _, f := range row {
			if f.value == nil {
				record = append(record, spreadsheetText(f.text))
			} else {
				record = append(record, strconv.FormatFloat(*f.value, 'f', f.decimals, 64))
			}
		}
		records = append(records, record)
	}
	if warned {
		records = append(records, warnings)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// spreadsheetText keeps a spreadsheet from running a cell as a formula.
func spreadsheetText(s string) string {
	s = printable.Line(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}
