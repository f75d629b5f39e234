package fuzz

import (
	"context"
	"maps"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// mostLanes is how many spawned servers take a batch each. A batch mostly waits: for
// deadlines, for the active cycle and for restarts. It is fixed, so that a seed gives one run anywhere.
const mostLanes = 10

// lane tries sequences on one server.
type lane struct {
	repertoire
	target     *target.Target
	strict     bool
	deviations *deviation.Set
	sent       map[string]bool // the names of commands
	warnings   results.Warnings
}

// apart returns a copy that is untouched by what this lane learns later.
func (l *lane) apart() *lane {
	other := *l
	other.lacks, other.warnings = maps.Clone(l.lacks), nil
	return &other
}

// try holds the target to the replies that are expected of each sequence.
func (l *lane) try(ctx context.Context, sequences []sequence, with checks, untilFailure bool) ([]testCase, []results.Case, error) {
	tests, cases := make([]testCase, len(sequences)), make([]casefile.Case, len(sequences))
	for i, s := range sequences {
		var err error
		if s.twinned {
			tests[i], err = l.expectOfTwin(ctx, s)
		} else {
			tests[i], err = l.expect(s)
		}
		if err != nil {
			return nil, nil, err
		}
		cases[i] = tests[i].Case
	}
	verdicts, err := l.play(ctx, cases, with, untilFailure)
	return tests, verdicts, err
}

// play returns a result for each case, with no verdict where it has not run.
func (l *lane) play(ctx context.Context, cases []casefile.Case, with checks, untilFailure bool) ([]results.Case, error) {
	config := suite.Config{
		Profile: l.profile, Strict: l.strict, FailFast: untilFailure, CommandsSent: l.sent,
		Audit: with.audit, Hasty: with.hasty, Copies: with.copies, Unshrunk: true, Warn: func(text string) { l.warnings.Addf("%s", text) }, Deviations: l.deviations,
	}
	for i, c := range cases {
		c.ID = strconv.Itoa(i)
		if len(c.Steps) > 0 {
			config.Cases = append(config.Cases, plan.Case{Case: c, Trusted: true})
		}
	}
	verdicts := make([]results.Case, len(cases))
	if config.Cases == nil {
		return verdicts, nil
	}
	run, err := suite.Run(ctx, l.target, config)
	for _, verdict := range run.Cases {
		i, _ := strconv.Atoi(verdict.ID)
		verdicts[i] = verdict
	}
	return verdicts, err
}

// batch is some sequences that one lane tries together.
type batch struct {
	draws []draw
	// leftOut is how much the run left out when they were drawn.
	leftOut int

	done     chan struct{} // the rest is set once it is closed
	tests    []testCase
	verdicts []results.Case
	warnings results.Warnings
	err      error
}

// lanes are the servers on which batches run. Batches are collected in the order in which they began.
type lanes struct {
	siblings []*target.Target
	idle     chan *target.Target
	underWay []*batch
	stop     context.CancelFunc
	ctx      context.Context
}

// openLanes keeps a spawned target itself free for shrinking. Any other is its own only lane.
func openLanes(ctx context.Context, t *target.Target, wanted int) *lanes {
	ls := &lanes{idle: make(chan *target.Target, mostLanes)}
	ls.ctx, ls.stop = context.WithCancel(ctx)
	started := make([]*target.Target, min(wanted, mostLanes))
	var group errgroup.Group
	for i := range started {
		group.Go(func() (err error) {
			started[i], err = t.StartSibling(ctx)
			return err
		})
	}
	_ = group.Wait() // fewer lanes are only slower
	for _, sibling := range started {
		if sibling != nil {
			ls.siblings = append(ls.siblings, sibling)
			ls.idle <- sibling
		}
	}
	if ls.siblings == nil {
		ls.idle <- t
	}
	return ls
}

func (ls *lanes) count() int { return max(len(ls.siblings), 1) }

// haveRoom lets batches queue for a sibling, so that none idles while the oldest batch is awaited.
func (ls *lanes) haveRoom() bool { return len(ls.underWay) < max(2*len(ls.siblings), 1) }

// sequences counts those that are under way.
func (ls *lanes) sequences() (count int) {
	for _, b := range ls.underWay {
		count += len(b.draws)
	}
	return count
}

func (ls *lanes) begin(model *lane, seed uint64, draws []draw, with checks) {
	l, b := model.apart(), &batch{draws: draws, leftOut: len(model.lacks), done: make(chan struct{})}
	if ls.siblings != nil {
		l.sent = nil // it matters only on a shared server, and siblings must not write to one map
	}
	ls.underWay = append(ls.underWay, b)
	go func() {
		defer close(b.done)
		l.target = <-ls.idle
		defer func() { ls.idle <- l.target }()
		if b.err = context.Cause(ls.ctx); b.err != nil {
			return
		}
		defer panics.AsError(&b.err)
		sequences := make([]sequence, len(draws))
		for i, d := range draws {
			sequences[i] = l.withoutDropped(l.generate(seed, d.number, d.tick))
		}
		b.tests, b.verdicts, b.err = l.try(ls.ctx, sequences, with, false)
		b.warnings = l.warnings
	}()
}

// collect waits for the oldest batch.
func (ls *lanes) collect() *batch {
	b := ls.underWay[0]
	ls.underWay = ls.underWay[1:]
	<-b.done
	return b
}

// close gives up the batches that are under way.
func (ls *lanes) close() {
	ls.stop()
	for len(ls.underWay) > 0 {
		ls.collect()
	}
	for _, sibling := range ls.siblings {
		_ = sibling.Close() // a spawned server has nothing to put back
	}
}
