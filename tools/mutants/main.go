// Command mutants plants one fault at a time in the reference, and checks that
// the conformance suite catches it.
//
// A fault exists only in an overlay of the build, so no source file changes.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

func main() { tool.Main(run) }

func run(ctx context.Context) error {
	pattern := flag.String("run", "", "plant only the faults whose name matches this `regexp`")
	jobs := flag.Int("jobs", 4, "how many mutants to build and check at once")
	flag.Parse()
	faults, err := selectFaults(*pattern)
	if err != nil {
		return err
	}
	if err := checkControls(ctx, faults); err != nil {
		return err
	}
	var caught, caughtFixed atomic.Int64
	var group errgroup.Group
	group.SetLimit(max(*jobs, 1))
	for _, f := range faults {
		group.Go(func() error {
			switch cases, err := check(ctx, f, untilSteadyFailure); {
			case ctx.Err() != nil:
				return ctx.Err()
			case err != nil:
				fmt.Printf("ERROR     %-42s %v\n", f.name, err)
			case firstWith(cases, results.VerdictFail) == nil:
				fmt.Printf("SURVIVED  %-42s %s\n", f.name, f.about)
			default:
				log.Printf("caught    %-42s by %s\n", f.name, firstWith(cases, results.VerdictFail).ID)
				caught.Add(1)
				if f.fixed {
					caughtFixed.Add(1)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("%d of %d faults caught, %d of them fixed\n", caught.Load(), len(faults), caughtFixed.Load())
	if int(caught.Load()) < len(faults) {
		return errors.New("the suite must catch every fault by a failed case")
	}
	return nil
}

func selectFaults(pattern string) ([]*fault, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	faults, err := parseFaults(faultsText)
	for _, f := range faults {
		if f.policy != "" {
			faults = append(faults, f.withoutConfig())
		}
	}
	faults = slices.DeleteFunc(faults, func(f *fault) bool { return !wanted.MatchString(f.name) })
	if err == nil && len(faults) == 0 {
		err = fmt.Errorf("no fault matches %q", pattern)
	}
	return faults, err
}

// checkControls runs the suite on the untouched reference, built and started as the mutants are.
func checkControls(ctx context.Context, faults []*fault) error {
	controls := map[string]*fault{}
	for _, f := range faults {
		control := &fault{name: "the control"}
		if f.fixed {
			control = fault{name: "the control of " + f.policy, policy: f.policy}.withoutConfig()
		}
		controls[control.name] = control
	}
	for _, name := range slices.Sorted(maps.Keys(controls)) {
		cases, err := check(ctx, controls[name], conform)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if c := cmp.Or(firstWith(cases, results.VerdictFail), firstWith(cases, results.VerdictInconclusive)); c != nil {
			return fmt.Errorf("%s must fail no case, but %s is a %s:\n%s", name, c.ID, c.Verdict, c.Explain())
		}
		fmt.Printf("%s passed %d cases\n", name, results.ScoreOf(cases).Right)
	}
	return nil
}

func firstWith(cases []results.Case, verdict results.Verdict) *results.Case {
	if i := slices.IndexFunc(cases, func(c results.Case) bool { return c.Verdict == verdict }); i >= 0 {
		return &cases[i]
	}
	return nil
}

// check runs the suite on a mutant until a case fails. A server that crashes
// gives an error, since the suite cannot clean up after it.
func check(ctx context.Context, f *fault, play func(context.Context, string, ...string) ([]results.Case, error)) ([]results.Case, error) {
	folder, err := os.MkdirTemp("", "mutant-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	server, err := build(ctx, f, folder)
	if err != nil {
		return nil, err
	}
	server = "spawn:'" + server + "' -port {port}"
	if f.fixed {
		server += " -maxmemory 8mb -policy " + f.policy
	}
	var finished []results.Case
	for _, selection := range likeliestFirst(f) {
		cases, err := play(ctx, server, selection)
		if finished = append(finished, cases...); err != nil || firstWith(cases, results.VerdictFail) != nil {
			return finished, err
		}
	}
	return finished, nil
}

// untilSteadyFailure does without each case that fails only once, since that may be a false alarm.
func untilSteadyFailure(ctx context.Context, server string, flags ...string) ([]results.Case, error) {
	for {
		cases, err := conform(ctx, server, flags...)
		failed := firstWith(cases, results.VerdictFail)
		if err != nil || failed == nil {
			return cases, err
		}
		exactly := "^" + regexp.QuoteMeta(failed.ID) + "$"
		if again, err := failsAgain(ctx, server, exactly); again || err != nil {
			return cases, err
		}
		log.Printf("%s failed only once, and does not count", failed.ID)
		flags = append(flags, "--skip", exactly)
	}
}

func conform(ctx context.Context, server string, flags ...string) ([]results.Case, error) {
	args := []string{"conform", server, "--fail-fast", "--timeout", "1m"}
	run, _, err := tool.Measure(ctx, append(args, flags...)...)
	if err != nil {
		return nil, err
	}
	return run.Conform.Cases, nil
}

// failsAgain gives a case a few runs, since chance can hide a real fault from one.
func failsAgain(ctx context.Context, server, pattern string) (bool, error) {
	for _, seed := range []string{"2", "3", "4"} {
		cases, err := conform(ctx, server, "--run", pattern, "--seed", seed)
		if failed := firstWith(cases, results.VerdictFail) != nil; failed || err != nil {
			return failed, err
		}
	}
	return false, nil
}

// likeliestFirst returns a flag for each part of the suite. Splitting it only saves time.
func likeliestFirst(f *fault) []string {
	if f.fixed {
		return []string{"--run=^(oom|evict|memory|policy)/"}
	}
	area, _, _ := strings.Cut(f.name, "/")
	likely, known := map[string]string{
		"refusal":     "^(oom|config|memory)/",
		"eligibility": "^(evict|oom|memory)/",
		"preference":  "^(policy|lru|lfu|lrm)/",
		"events":      "^(events|stats|watch)/|/announced/",
		"figures":     "^stats/",
		"edges":       "^config/",
	}[area]
	if !known {
		return []string{"--run=."}
	}
	return []string{"--run=" + likely, "--skip=" + likely}
}

// build compiles a server with the fault into folder, and returns its path.
func build(ctx context.Context, f *fault, folder string) (string, error) {
	root, err := os.Getwd()
	if err != nil {
		return "", err
	}
	sources, err := f.apply(root)
	if err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, source := range sources {
		overlay.Replace[path] = filepath.Join(folder, strconv.Itoa(len(overlay.Replace))+".go")
		if err := os.WriteFile(overlay.Replace[path], []byte(source), 0o644); err != nil {
			return "", err
		}
	}
	listing, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	overlayFile, server := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "server.exe")
	if err := os.WriteFile(overlayFile, listing, 0o644); err != nil {
		return "", err
	}
	// Most of a mutant's cost is its build, so leave out optimization and debugging data.
	_, err = tool.Run(ctx, nil, "go", "build", "-overlay", overlayFile, "-buildvcs=false",
		"-gcflags=./reference=-N -l -dwarf=false", "-ldflags=-s -w", "-o", server, "./tools/mutants/server")
	return server, err
}
