// Studydocs renders the studies' pictures and verdict tables into a page of the
// docs, from stored results.
//
//	studydocs PAGE RESULT...
//
// A study's part of PAGE lies between "<!-- NAME -->" and "<!-- end -->". Its
// picture goes to images/NAME.png beside the page. The reference's runs are left out.
package main

import (
	"errors"
	"fmt"
	"log"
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
	runs, err := readServers(resultPath)
	if err != nil {
		return err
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

// readServers returns a file's studies of real servers.
func readServers(path string) ([]results.Run, error) {
	runs, err := results.ReadFile(path)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run results.Run) bool { return run.Experiment == nil || run.Target.Name == "reference" })
	if len(runs) == 0 || slices.ContainsFunc(runs, func(run results.Run) bool { return run.Error != "" }) {
		return nil, errors.New("it needs a finished study of each real server")
	}
	return runs, nil
}

func section(runs []results.Run) string {
	study, machine := runs[0].Experiment, runs[0].Machine
	var text strings.Builder
	fmt.Fprintf(&text, "![The charts of %s](images/%[1]s.png)\n\n| Claim |", study.Name)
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
	for _, run := range runs {
		for _, warning := range run.Warnings {
			fmt.Fprintf(&text, "\nWarning, %s: %s.\n", run.Target.Name, warning)
		}
	}
	fmt.Fprintf(&text, "\n<details><summary>Method, machine and command</summary>\n\n%s\n\n%d CPUs (%s), %s, loopback.\n\n    %s\n\n</details>\n",
		study.Method, machine.CPUs, machine.CPU, machine.OS, runs[0].Command)
	return text.String()
}
