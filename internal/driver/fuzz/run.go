// Package fuzz compares a target with the reference on random command sequences.
//
// A sequence is drawn from a seed and run on the reference's virtual clock,
// which turns it into an ordinary conformance case. The suite's runner then
// plays that case on the target. So the runner's allowance for timing and its
// safety rules apply, and a case that fails here fails there.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

const (
	// Sequences run in batches, which grow while nothing fails.
	smallestBatch, largestBatch = 16, 128
	// maxMinorFindings ends a run on a server that differs in nearly everything.
	maxMinorFindings = 100
)

// Config says how long to fuzz, and how to judge.
type Config struct {
	Seed uint64
	// Commands is how many replies to compare. Duration, unless 0, ends the run sooner.
	Commands int64
	Duration time.Duration
	// Mismatches ends the run once so many have been found whose topic is not minor.
	Mismatches int
	// Profile is the version whose commands are sent. The zero value is the one that the server claims.
	Profile release.Version
	// Strict makes the wording of errors count and, from Redis 8.8, all in which Valkey differs.
	Strict bool
	// Skip holds commands not to send, in upper case.
	Skip []string
	// Progress is told the share of the work that is done.
	Progress func(share float64)
}

type fuzzer struct {
	lane    // on the target itself
	config  Config
	started time.Time
	report  results.Fuzz
	checks  checks // those that the target allows

	drawn    uint64         // the number of the next new sequence
	again    []draw         // sequences to run once more
	unjudged map[string]int // sequences, by the reason
}

// draw names a sequence.
type draw struct {
	number uint64
	tick   time.Duration
}

// Run fuzzes the target, puts its settings back and deletes its keys. With an
// error, it still returns what it has found.
func Run(ctx context.Context, t *target.Target, config Config) (results.Run, error) {
	run := results.NewRun(results.KindFuzz, t.Describe(), config.Seed)
	f := &fuzzer{
		lane:   lane{repertoire: repertoire{lacks: map[string]bool{}}, target: t, strict: config.Strict, sent: map[string]bool{}},
		config: config, started: time.Now(), unjudged: map[string]int{},
		report: results.Fuzz{Strict: config.Strict, Divergences: []results.Divergence{}, LeftOut: []results.Omission{}},
	}
	f.deviations = &deviation.Set{AcceptAll: !config.Strict}
	f.mayCrash = t.Rules.Can(safety.UseWholeServer)
	f.avoidKnownBugs(t.Describe())
	f.profile, f.warnings = suite.ChooseProfile(t, config.Profile)
	for _, name := range config.Skip {
		f.leaveOut(name, "--skip names it")
	}
	err := f.survey(ctx)
	if err == nil {
		err = f.chooseChecks(ctx)
	}
	if err == nil {
		err = f.surveyTable(ctx)
	}
	if err == nil {
		err = f.checkSkips()
	}
	if err == nil {
		err = f.explore(ctx)
	}
	for _, reason := range slices.Sorted(maps.Keys(f.unjudged)) {
		f.warnings = append(f.warnings, fmt.Sprintf("%d sequences were not judged: %s", f.unjudged[reason], reason))
	}
	slices.SortStableFunc(f.report.Divergences, func(a, b results.Divergence) int { return a.Topic.Compare(b.Topic) })
	f.report.Profile, f.report.Seconds = f.profile.String(), float64(time.Since(f.started).Milliseconds())/1000
	f.report.Deviations = lists.Without(f.deviations.List(), func(d results.Deviation) bool { return strings.HasPrefix(d.ID, results.MissingCommand) })
	run.Fuzz, run.Warnings = &f.report, append(run.Warnings, f.warnings...)
	return run, err
}

func (f *fuzzer) explore(ctx context.Context) error {
	if len(f.usable) == 0 && f.table.values == nil {
		f.report.Stalled = true
		f.warnings.Addf("the server takes none of the commands that the fuzzer sends: the result says why each was left out")
		return nil
	}
	ls := openLanes(ctx, f.target, f.sequencesLeft()/smallestBatch+1)
	defer ls.close()
	size := smallestBatch
	if ls.count() > 1 && f.config.Duration == 0 { // each batch has seconds of waits, whatever its size
		size = largestBatch
	}
	for idle := 0; f.done() < 1; size = min(2*size, largestBatch) {
		left := f.sequencesLeft()
		share := min(size, max(left/ls.count()+1, smallestBatch/2))
		for ls.haveRoom() && (ls.sequences() < left || len(ls.underWay) == 0) {
			ls.begin(&f.lane, f.config.Seed, f.draw(share), f.checks)
		}
		before, findings, b := f.report.Commands, len(f.report.Divergences), ls.collect()
		if err := f.learnFrom(ctx, b); err != nil {
			return err
		}
		if f.config.Progress != nil {
			f.config.Progress(f.done())
		}
		idle += len(b.draws)
		if len(f.report.Divergences) > findings {
			size, idle = smallestBatch/4, 0
		} else if f.report.Commands > before || len(f.again) > 0 {
			idle = 0
		}
		if f.report.Stalled = idle > 2*smallestBatch; f.report.Stalled {
			break
		}
	}
	return nil
}

// done is the share of the work that is done, by whichever limit is nearest.
func (f *fuzzer) done() float64 {
	minor := len(slices.DeleteFunc(slices.Clone(f.report.Divergences), func(k results.Divergence) bool { return !k.Topic.Minor() }))
	share := max(
		float64(f.report.Commands)/float64(f.config.Commands),
		float64(len(f.report.Divergences)-minor)/float64(f.config.Mismatches),
		float64(minor)/maxMinorFindings,
	)
	if f.config.Duration > 0 {
		share = max(share, time.Since(f.started).Seconds()/f.config.Duration.Seconds())
	}
	return share
}

// sequencesLeft estimates how many more the run needs, so that its last batches are no larger.
func (f *fuzzer) sequencesLeft() int {
	const most = 2 * mostLanes * largestBatch
	commandsPerSequence := 62.0 // on the low side, since a few sequences more cost less than another batch
	if f.table.values != nil {
		commandsPerSequence += 2.2 * twinnedMoves / twinnedOneIn
	}
	left := float64(f.config.Commands-f.report.Commands) / commandsPerSequence
	if elapsed := time.Since(f.started); f.config.Duration > 0 && f.report.Sequences > 0 {
		left = min(left, float64(f.report.Sequences)*(f.config.Duration-elapsed).Seconds()/elapsed.Seconds())
	}
	return int(min(max(left, 0), most))
}

func (f *fuzzer) draw(count int) []draw {
	repeated := min(count, len(f.again))
	draws := slices.Clone(f.again[:repeated])
	f.again = f.again[repeated:]
	for ; len(draws) < count; f.drawn++ {
		draws = append(draws, draw{f.drawn, usualTick})
	}
	return draws
}

// learnFrom shrinks the first failure. The others may have the same cause, so they run again
// without it. So does one that was drawn before the run left something out.
func (f *fuzzer) learnFrom(ctx context.Context, b *batch) error {
	for _, warning := range b.warnings {
		f.warnings.Addf("%s", warning)
	}
	if lost, is := errors.AsType[*lostInTwin](b.err); is {
		f.record(lost.finding())
	}
	var first *failure
	for i, verdict := range b.verdicts {
		switch test, drawn := b.tests[i], b.draws[i]; {
		case verdict.Verdict == results.VerdictPass:
			f.count(test)
		case verdict.Verdict == results.VerdictFail && first == nil && b.leftOut == len(f.lacks):
			first = newFailure(test, verdict, f.checks)
		case verdict.Verdict == results.VerdictFail:
			f.again = append(f.again, drawn)
		case verdict.Verdict == results.VerdictInconclusive && drawn.tick != slowTick:
			f.again = append(f.again, draw{drawn.number, slowTick})
		case verdict.Verdict == results.VerdictInconclusive:
			f.report.Inconclusive++
			f.unjudged[verdict.Reason]++
		case verdict.Verdict == results.VerdictSkip && len(f.withoutDropped(test.sequence).actions) < len(test.actions):
			f.again = append(f.again, drawn)
		case verdict.Verdict == results.VerdictSkip:
			f.unjudged[verdict.Reason]++
		}
	}
	if first == nil || b.err != nil {
		return b.err
	}
	return f.investigate(ctx, *first)
}

func (f *fuzzer) count(t testCase) {
	f.report.Sequences++
	for _, step := range t.Steps {
		switch step.Op {
		case casefile.Command:
			f.report.Commands++
		case casefile.Wait:
			f.report.Waits++
		}
	}
}
