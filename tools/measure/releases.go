//go:build unix

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

// checkReleases runs the suite on real releases, and holds each to its list in conformance/releases.
func checkReleases(ctx context.Context) error {
	only := flag.String("run", "", "run only the cases whose id matches this `regexp`")
	update := flag.Bool("update", false, "write what differs into the lists; a new failure needs its cause by hand")
	jobs := flag.Int("jobs", 2, "releases at a time")
	parseFlags()
	if flag.NArg() == 0 || *jobs < 1 {
		return errors.New("usage: measure releases [-update] [-run REGEXP] [-jobs N] TARGET")
	}
	var group errgroup.Group
	group.SetLimit(*jobs)
	failures := make([]error, flag.NArg())
	for i, server := range flag.Args() {
		group.Go(func() error {
			failures[i] = checkRelease(ctx, server, *only, *update)
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(failures...))
}

func checkRelease(ctx context.Context, server, only string, update bool) error {
	run, _, err := tool.Measure(ctx, "conform", server, "--run", only)
	if err != nil {
		return err
	}
	list, listed := bugs.Of(run.Target.Server, run.Target.Version)
	if !listed {
		return fmt.Errorf("conformance/releases has no list for %s", run.Target.Name)
	}
	cases := run.Conform.Cases
	var unused []bugs.Entry
	if only == "" {
		unused = list.Unused(cases)
	}
	for _, entry := range unused {
		log.Printf("%s: no case ran for the entry %s", list.Name(), entry.Pattern)
	}
	differences := logSurprises(list, run) + len(unused)
	fmt.Printf("%-14s %d passed, %d failed, in %.0f s: %d differ from its list\n",
		list.Name(), count(cases, results.VerdictPass), count(cases, results.VerdictFail), run.Conform.Seconds, differences)
	switch {
	case differences == 0:
		return nil
	case update:
		return updateList(list, cases, unused)
	default:
		return fmt.Errorf("%s differs from its list", list.Name())
	}
}

func count(cases []results.Case, verdict results.Verdict) (n int) {
	for _, c := range cases {
		if c.Verdict == verdict {
			n++
		}
	}
	return n
}

// logSurprises shows and counts the cases that went against a list, or could not tell.
func logSurprises(list bugs.Release, run results.Run) int {
	label, surprises := list.Name(), list.Surprises(run.Conform.Cases)
	for _, c := range run.Conform.Cases {
		if c.Verdict == results.VerdictInconclusive {
			surprises = append(surprises, c)
		}
	}
	for _, c := range surprises {
		if c.Verdict == results.VerdictPass {
			log.Printf("%s: %s is on the list, and passes", label, c.ID)
		} else {
			log.Printf("%s: %s %s\n%s", label, c.Verdict, c.ID, c.Explain())
		}
	}
	for _, warning := range run.Warnings {
		log.Printf("%s: warning: %s", label, warning)
	}
	return len(surprises)
}

// updateList drops each entry that covers a passing case, and adds a line for each failure that is
// then not covered. Its cause comes from any list that has the case. If none has, it is left
// out, and the tests fail until someone has written it.
func updateList(list bugs.Release, cases []results.Case, unused []bugs.Entry) error {
	sources := append([]bugs.Release{list}, bugs.All()...)
	list.Entries = slices.DeleteFunc(slices.Clone(list.Entries), func(e bugs.Entry) bool {
		passes := func(c results.Case) bool { return c.Verdict == results.VerdictPass && e.Covers(c.ID) }
		return slices.Contains(unused, e) || !e.ByChance && slices.ContainsFunc(cases, passes)
	})
	for _, c := range list.Surprises(cases) {
		var entry bugs.Entry
		for i, found := 0, false; i < len(sources) && !found; i++ {
			entry, found = sources[i].Entry(c.ID)
		}
		entry.Pattern = c.ID
		list.Entries = append(list.Entries, entry)
	}
	path := filepath.Join("conformance", "releases", list.Name()+".txt")
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var text strings.Builder
	for line := range strings.Lines(string(old)) {
		if strings.HasPrefix(line, "#") {
			text.WriteString(line)
		}
	}
	for _, entry := range list.Entries {
		fmt.Fprintln(&text, entry)
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}
