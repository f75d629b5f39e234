package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/evictbench/evictbench/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden lists in testdata")

func TestSurfaceOfCommandsAndFlags(t *testing.T) {
	var lines []string
	for _, cmd := range allCommands(newRootCommand()) {
		lines = append(lines, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s", cmd.CommandPath(), f.Name))
		})
	}
	matchGolden(t, "commands.txt", lines)
}

func TestSurfaceOfExportedNames(t *testing.T) {
	root := testenv.Root(t)
	var lines []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "internal" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" {
			for _, name := range exportedNames(file) {
				lines = append(lines, filepath.ToSlash(filepath.Dir(path))+" "+name)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	matchGolden(t, "exported.txt", lines)
}

// exportedNames gives a method or a field as Type.Name.
func exportedNames(file *ast.File) (names []string) {
	add := func(owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.IsExported() && (owner == "" || ast.IsExported(owner)) {
				names = append(names, strings.TrimPrefix(owner+"."+ident.Name, "."))
			}
		}
	}
	owner := ""
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if owner = ""; node.Recv != nil {
				owner = typeName(node.Recv.List[0].Type).Name
			}
			add(owner, node.Name)
		case *ast.ValueSpec:
			add("", node.Names...)
		case *ast.TypeSpec:
			add("", node.Name)
			owner = node.Name.Name
			return true
		case *ast.Field:
			if add(owner, node.Names...); node.Names == nil {
				add(owner, typeName(node.Type))
			}
		case *ast.FuncType: // Its parameters are fields too.
		default:
			return true
		}
		return false
	})
	return names
}

// typeName is the name in a receiver or an embedded field.
func typeName(expr ast.Expr) *ast.Ident {
	for node := range ast.Preorder(expr) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			return node.Sel
		case *ast.Ident:
			return node
		}
	}
	return ast.NewIdent("_")
}

func matchGolden(t *testing.T, name string, lines []string) {
	t.Helper()
	const advice = "if that is meant, run `go test ./cmd/bench -run Surface -update`"
	path := filepath.Join("testdata", name)
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	golden := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range golden {
		if !slices.Contains(lines, line) {
			t.Errorf("%q is gone, which breaks whoever uses it: %s", line, advice)
		}
	}
	for _, line := range lines {
		if !slices.Contains(golden, line) {
			t.Errorf("%q is new, and a release will freeze it: %s", line, advice)
		}
	}
}
