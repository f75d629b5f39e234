package scorecard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
)

// entrant is one target, through all its trials.
type entrant struct {
	target *target.Target
	run    results.Run
	supply supply.Supply
	// ownPolicy is the one that the server had before the run, if it shows any.
	ownPolicy string
	// leads has, by scenario, how far ahead of its load a shared deadline must be.
	leads map[string]time.Duration
	// refusal says why no scenario can run, and err why the rest were not run.
	refusal, err error
}

func enter(ctx context.Context, t *target.Target, config Config) *entrant {
	e := &entrant{target: t, run: results.NewRun(results.KindScorecard, t.Describe(), config.Seed), leads: map[string]time.Duration{}}
	e.run.Scorecard = &results.Scorecard{Version: version, Scale: config.Scale, Rows: config.blankRows()}
	e.refusal = t.Rules.Require(safety.UseWholeServer, "the scorecard fills the memory and changes settings")
	if t.Identity.Cluster {
		e.refusal = safety.Refusal("the scorecard measures one server, and this is a cluster: use a spawn: target of the same build")
	}
	if e.refusal != nil {
		for i := range e.run.Scorecard.Rows {
			e.run.Scorecard.Rows[i].Reason = e.refusal.Error()
		}
		return e
	}
	if e.err = t.Settings.Restore(ctx); e.err == nil {
		e.ownPolicy, _ = t.Settings.Get(ctx, supply.PolicySetting) // Find meets the same error, and knows which are harmless
		e.supply, e.err = supply.Find(ctx, t, config.Given, e.run.Warnings.Addf)
	}
	e.rest(ctx)
	return e
}

// isOpen reports whether the row was asked for, and has not been left out.
func (e *entrant) isOpen(row results.ScorecardRow) bool {
	own := e.run.Scorecard.Row(row.ID)
	return own != nil && own.Reason == ""
}

// play adds a sample to each open row of the scenario, or else gives it a reason.
func (e *entrant) play(ctx context.Context, c *contest, s scenario) {
	t := e.try(ctx, c, s)
	const mostSpoiled = 3
	for spoiled := 1; errors.Is(t.Err, errBehindPace) && spoiled < mostSpoiled; spoiled++ {
		t = e.try(ctx, c, s)
	}
	if t.Err != nil && !isReason(t.Err) && ctx.Err() == nil && e.target.AllowForStarvation() {
		t = e.try(ctx, c, s) // the machine was too busy for the timeout, which is now longer
	}
	if t.Err != nil && !isReason(t.Err) {
		e.err = fmt.Errorf("%s: %w", s.name, t.Err)
		return
	}
	for _, blank := range s.rows {
		if !e.isOpen(blank) {
			continue
		}
		row := e.run.Scorecard.Row(blank.ID)
		got, measured := t.figures[blank.ID]
		if !measured || got.lacking != nil {
			reason := cmp.Or(got.lacking, t.Err)
			_, blank.FailedCheck = errors.AsType[failedCheck](reason)
			blank.Reason = explain(reason)
			*row = blank
			continue
		}
		row.Samples, row.AtLeast, row.Policy = append(row.Samples, got.value), row.AtLeast || got.atLeast, t.otherPolicy
		standing.Summarize(row)
	}
}

func (e *entrant) try(ctx context.Context, c *contest, s scenario) *trial {
	t := &trial{Bench: workbench.Bench{Ctx: ctx, Target: e.target}, contest: c, entrant: e, scenario: s, figures: map[string]figure{}}
	t.run()
	return t
}

func (t *trial) run() {
	defer panics.Handle(func(err error) { t.Err = err })
	defer t.hangUp()
	t.scenario.play(t)
}

// isReason tells what the server lacks or did wrong, which costs it some rows, from what ends its run.
func isReason(err error) bool {
	_, lacks := errors.AsType[leftOut](err)
	_, failed := errors.AsType[failedCheck](err)
	return lacks || failed || errors.Is(err, workbench.ErrNotReported) || errors.Is(err, workbench.ErrTooSlow) || resp.IsServerError(err)
}

func explain(reason error) string {
	if resp.IsServerError(reason) {
		text, _, _ := strings.Cut(reason.Error(), ", with args beginning")
		return "the server refused: " + text
	}
	return reason.Error()
}

// rest keeps a server from working or holding memory during another's turn.
func (e *entrant) rest(ctx context.Context) {
	if e.target.Rules.Can(safety.Restart) {
		e.target.Program.Process().Kill()
	} else if e.err == nil {
		e.err = errors.Join(e.target.Settings.Restore(ctx), e.target.Keys.Clear(ctx))
	}
}

func (e *entrant) finish(ctx context.Context) Result {
	e.err = cmp.Or(e.err, context.Cause(ctx))
	for i, row := range e.run.Scorecard.Rows {
		if row.Value == nil && row.Reason == "" {
			e.run.Scorecard.Rows[i].Reason = "the run ended before the row had two rounds"
		}
	}
	return Result{e.run, e.err}
}
