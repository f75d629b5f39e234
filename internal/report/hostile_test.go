package report

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/evictbench/evictbench/internal/report/compare"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/html"
	"github.com/evictbench/evictbench/internal/report/plot"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

// hostileText would act in a spreadsheet, a page, Markdown or a terminal, if it were not escaped.
const hostileText = "=<marquee>\" onfocus='x'</svg></pre>]]>[a](b)|`\x1b[2J\u202e\r\n# "

// structural matches the fields that hold one of a few words, a time or a histogram.
var structural = regexp.MustCompile(`\.(kind|verdict|better|standing|started_at|start_at|\w*histogram)$`)

// withHostileText is the runs of every fixture, with hostileText before each other string.
func withHostileText(t *testing.T) (all []results.Run) {
	t.Helper()
	contents := fixtures(t)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		tree := parseJSON(t, contents[name])
		walkJSON(tree, "", func(path string, value any, replace func(any)) {
			if text, isText := value.(string); isText && !structural.MatchString(path) {
				replace(hostileText + text)
			}
		})
		runs, err := decodeTree(t, tree)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all = append(all, runs...)
	}
	return all
}

func TestEveryStoredStringStaysTextInEveryFormat(t *testing.T) {
	runs := withHostileText(t)
	comparison, err := compare.Runs(runs, runs, someOptions)
	if err != nil {
		t.Fatal(err)
	}
	for format, fault := range map[document.Format]func(string) string{
		document.Table: func(string) string { return "" }, document.Markdown: markdownFault, document.CSV: csvFault, document.JUnit: xmlFault,
		document.HTML: regexp.MustCompile(`<marquee|onfocus='`).FindString,
	} {
		var page strings.Builder
		if err := Report(&page, format, runs); err != nil {
			t.Fatal(err)
		}
		pages := []string{page.String()}
		if page.Reset(); comparison.Render(&page, format) == nil {
			pages = append(pages, page.String())
		}
		for _, page := range pages {
			if i := strings.IndexFunc(page, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }); i >= 0 {
				t.Errorf("%s has a control character: %.60q", format, page[i:])
			}
			if found := fault(page); found != "" || !strings.Contains(page, "marquee") {
				t.Errorf("%s lacks the text, or lets it act: %.200q", format, found)
			}
		}
	}
}

// markdownFault finds markup outside of indented code.
func markdownFault(page string) string {
	prose := regexp.MustCompile(`(?m)^    .*$|\\.`).ReplaceAllString(page, "")
	return regexp.MustCompile("(?m).*[<\\[`].*|^[#=] .*").FindString(prose)
}

func csvFault(page string) string {
	records, err := csv.NewReader(strings.NewReader(page)).ReadAll()
	if err != nil {
		return err.Error()
	}
	for _, cell := range slices.Concat(records...) {
		if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@") == 0 {
			return cell
		}
	}
	return ""
}

func xmlFault(page string) string {
	for decoder := xml.NewDecoder(strings.NewReader(page)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return ""
		} else if err != nil {
			return err.Error()
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "marquee" {
			return "<marquee>"
		}
	}
}

// Each field in turn becomes null, or a number far out of range. The file must then be refused or shown.
func TestNoDamagedFieldCrashesAReportOrAComparison(t *testing.T) {
	const deepest = 4 // .runs.load.latency_ms.p99
	index := regexp.MustCompile(`\[\d+\]`)
	for name, content := range fixtures(t) {
		tree, tried := parseJSON(t, content), map[string]bool{}
		sound, _ := decodeTree(t, tree)
		walkJSON(tree, "", func(path string, value any, replace func(any)) {
			field := index.ReplaceAllString(path, "")
			if tried[field] || strings.Count(field, ".") > deepest {
				return
			}
			tried[field] = true
			damages := []any{nil}
			if _, isNumber := value.(float64); isNumber {
				damages = append(damages, 1e308)
			}
			for _, damage := range damages {
				replace(damage)
				if runs, err := decodeTree(t, tree); err == nil {
					showAll(t, name+path, sound, runs)
				}
			}
			replace(value)
		})
	}
}

func showAll(t *testing.T, damage string, sound, runs []results.Run) {
	t.Helper()
	defer func() {
		if crash := recover(); crash != nil {
			t.Errorf("damage to %s: %v", damage, crash)
		}
	}()
	// Drawing takes most of a page's time, and has its own test of damaged charts.
	sides := table.SideBySide(runs)
	sides.Document((*table.Entry).Details)
	for _, entries := range sides.Subjects {
		html.Conclusions(entries)
		plot.Charts(entries)
	}
	if c, refused := compare.Runs(sound, runs, someOptions); refused == nil {
		if err := c.Render(io.Discard, document.JSON); err != nil {
			t.Errorf("damage to %s: %v", damage, err)
		}
	}
}
