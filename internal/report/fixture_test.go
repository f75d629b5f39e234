package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/report/compare"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

// schema1 holds files that the first release with their kind wrote. Every later version must open them, so never edit one.
const schema1 = "../../results/testdata/schema1"

var someOptions = compare.Options{Threshold: 0.1, TailThreshold: 0.2, HitThreshold: 0.01}

var allFormats = []document.Format{document.Table, document.Markdown, document.CSV, document.JSON, document.HTML, document.JUnit}

// fixtures returns the content of each file, by name.
func fixtures(t *testing.T) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(schema1 + "/*.json")
	if err != nil {
		t.Fatal(err)
	}
	contents := map[string][]byte{}
	for _, path := range paths {
		if contents[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return contents
}

func fixtureRuns(t *testing.T) []results.Run {
	t.Helper()
	runs, err := table.ReadFiles([]string{schema1})
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func parseJSON(t *testing.T, content []byte) (tree any) {
	t.Helper()
	if err := json.Unmarshal(content, &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

// walkJSON visits each value below tree, with a function that replaces it.
func walkJSON(tree any, path string, visit func(path string, value any, replace func(any))) {
	switch node := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			visit(path+"."+key, node[key], func(value any) { node[key] = value })
			walkJSON(node[key], path+"."+key, visit)
		}
	case []any:
		for i := range node {
			at := fmt.Sprintf("%s[%d]", path, i)
			visit(at, node[i], func(value any) { node[i] = value })
			walkJSON(node[i], at, visit)
		}
	}
}

func decodeTree(t *testing.T, tree any) ([]results.Run, error) {
	t.Helper()
	content, err := json.Marshal(tree)
	if err != nil {
		t.Fatal(err)
	}
	return results.Decode(bytes.NewReader(content))
}

func TestSchema1FilesShowInEveryFormatAndDoNotRegressFromThemselves(t *testing.T) {
	runs := fixtureRuns(t)
	for _, format := range allFormats {
		if err := Report(io.Discard, format, runs); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
	var out strings.Builder
	c, err := compare.Files(schema1, schema1, someOptions)
	if err != nil || c.Render(&out, document.JSON) != nil || c.Outcome() == results.Failed || !strings.Contains(out.String(), `"verdict": "ok"`) {
		t.Errorf("comparing the files with themselves gave %v:\n%s", err, &out)
	}
}
