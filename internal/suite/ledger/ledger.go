// Package ledger keeps a run's verdicts as they come, and says when the run is to stop.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/known"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// Config says what is expected of a run, and who is told of it.
type Config struct {
	// Cases is how many the run has.
	Cases      int
	FailFast   bool
	Known      known.Failures
	Deviations *deviation.Set
	Warn       func(text string)
	Progress   func(share float64)
}

// Ledger is safe for concurrent use.
type Ledger struct {
	config Config
	disk   diskWatch
	failed atomic.Bool

	mu              sync.Mutex
	finished        []results.Case // by the index of the case; no verdict where it has not run
	work, totalWork int
}

// New returns an empty ledger for a run on the target.
func New(t *target.Target, config Config) *Ledger {
	return &Ledger{config: config, disk: diskWatch{target: t}, finished: make([]results.Case, config.Cases)}
}

// Scratch returns a ledger for verdicts that do not count. Its warnings still do.
func (l *Ledger) Scratch() *Ledger {
	config := l.config
	config.Progress, config.FailFast = nil, false
	return New(l.disk.target, config)
}

// Expect adds a case to the work that is to be done.
func (l *Ledger) Expect(p *plan.Plan) { l.totalWork += weight(p) }

// weight is roughly how long a case takes, for the progress bar.
func weight(p *plan.Plan) int {
	if p.Measures() {
		return 100
	}
	return 1
}

// SkipBeyondProfile is for a case that only later versions must pass, before any case runs.
func (l *Ledger) SkipBeyondProfile(p *plan.Plan) {
	l.finished[p.Index] = results.Case{ID: p.ID, Verdict: results.VerdictSkip, Reason: p.Requirement(), BeyondProfile: true}
}

// Skips stores the skip of a case, before any case runs, and reports whether there was one.
func (l *Ledger) Skips(p *plan.Plan, skip error) bool {
	if skip != nil {
		l.finished[p.Index] = l.resultOf(p, results.Case{}, skip)
	}
	return skip != nil
}

// Finish takes a case's result, with the verdict that ended it, or nil for a pass.
func (l *Ledger) Finish(p *plan.Plan, result results.Case, ended error) {
	if ended != nil {
		l.disk.doubt(p.Index)
	}
	result = l.resultOf(p, result, ended)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.finished[p.Index].Verdict == "" { // a crash or a copy may overturn a pass
		l.work += weight(p)
	}
	l.finished[p.Index] = result
	if l.config.Progress != nil {
		l.config.Progress(float64(l.work) / float64(l.totalWork))
	}
}

// resultOf completes the result of a case that passed, or stopped with another verdict.
func (l *Ledger) resultOf(p *plan.Plan, result results.Case, err error) results.Case {
	result.ID, result.Verdict = p.ID, results.VerdictPass
	if end, ok := errors.AsType[*verdict.Error](err); ok {
		result.Verdict, result.Reason, result.Mismatch, result.Deviation = end.Verdict, end.Reason, end.Mismatch, end.Deviation
		result.Variant, result.VariantReply = "", ""
		result.NotImplemented = end.Mismatch != nil && judge.IsNotImplemented(end.Mismatch)
	}
	reason, listed := l.config.Known.Reason(p.ID)
	switch {
	case result.Verdict == results.VerdictSkip:
		result.Waived = listed || result.Deviation != "" && l.config.Deviations.IsAccepted(result.Deviation)
	case listed && result.Verdict != results.VerdictPass:
		result.Verdict, result.Reason = results.VerdictKnownFailure, reason
	}
	wentWrong := err != nil && result.Verdict != results.VerdictSkip
	if wentWrong || result.Variant != "" || result.Measured != "" {
		result.Rule = p.Rule
	}
	if result.Verdict == results.VerdictFail {
		l.failed.Store(true)
	}
	return result
}

// Result has no verdict if the case has not run.
func (l *Ledger) Result(p *plan.Plan) results.Case {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.finished[p.Index]
}

// IsFinished reports whether the case has a verdict.
func (l *Ledger) IsFinished(p *plan.Plan) bool { return l.Result(p).Verdict != "" }

// IsKnown reports whether the case is a known failure.
func (l *Ledger) IsKnown(p *plan.Plan) bool {
	_, listed := l.config.Known.Reason(p.ID)
	return listed
}

// MustFail reports whether it is one whose entry is stale if the case passes.
func (l *Ledger) MustFail(p *plan.Plan) bool { return l.IsKnown(p) && !l.config.Known.MayPass(p.ID) }

// HasFailure reports whether any case has failed.
func (l *Ledger) HasFailure() bool { return l.failed.Load() }

// Stopped reports whether no further case is to start.
func (l *Ledger) Stopped() bool { return l.config.FailFast && l.HasFailure() || l.disk.isFull() }

// Warnf tells what a user should know, and no verdict says.
func (l *Ledger) Warnf(format string, args ...any) {
	l.disk.doubt()
	if l.config.Warn != nil {
		l.config.Warn(fmt.Sprintf(format, args...))
	}
}

// Close takes the error with which the run has ended, and returns the results by the index of the case.
// If a full disk may be behind what went wrong, that becomes the error, and the verdicts in doubt are withdrawn.
func (l *Ledger) Close(ctx context.Context, ended error) ([]results.Case, error) {
	if ended != nil && ctx.Err() == nil {
		l.disk.doubt()
	}
	doubtful, full := l.disk.vouch()
	for _, i := range doubtful {
		l.finished[i] = results.Case{}
	}
	return l.finished, cmp.Or(full, ended)
}
