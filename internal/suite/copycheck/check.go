// Package copycheck plays the cases that passed once more, all on one primary, and compares its copies with it.
// A key's prefix names the case that wrote it. That case fails if it also makes a difference alone.
package copycheck

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/ledger"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/shrink"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// These bound the time spent on a server whose copies are wrong in hundreds of cases.
// They are counts and not times, so that each run comes to the same verdicts.
const (
	mostConfirmedAlone = 30 // the rest are confirmed together
	mostShrunk         = 10
	mostSearches       = 5
)

// finding is a difference, with the commands that led to it.
type finding struct {
	copies.Difference
	commands []string
	// primaryLost says that it was the primary that crashed or hung.
	primaryLost bool
	// starved says that it hung on a machine that was too slow for the timeout.
	starved bool
}

// Options say what is checked, and how a failure is reported.
type Options struct {
	Kinds []copies.Kind
	// Unshrunk reports a difference with all of its case's steps.
	Unshrunk bool
	// Again says that an earlier check has told what holds for each kind as a whole.
	Again bool
}

type check struct {
	player     *play.Player
	ledger     *ledger.Ledger
	options    Options
	rig        *copies.Rig
	searches   int
	givenUp    map[copies.Kind]string // with the reason
	unanswered *session.Trail         // in the last try, the first whose command got no reply
}

// Run checks the copies of those cases that have passed, and fails the ones that make a difference.
func Run(ctx context.Context, pl *play.Player, plans []*plan.Plan, options Options) error {
	plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool {
		return pl.Ledger.Result(p).Verdict != results.VerdictPass || !p.Replayable()
	})
	if len(plans) == 0 || len(options.Kinds) == 0 {
		return nil
	}
	rig, err := copies.Start(ctx, pl.Stage.Target)
	if err != nil {
		return err
	}
	defer rig.Close()
	c := &check{player: pl, ledger: pl.Ledger, options: options, rig: rig, givenUp: map[copies.Kind]string{}}
	kinds := slices.DeleteFunc(rig.Kinds(), func(kind copies.Kind) bool { return !slices.Contains(options.Kinds, kind) })
	if len(kinds) > 0 {
		suspects, err := c.trace(ctx, plans, kinds)
		if err != nil {
			return err
		}
		if err := c.confirm(ctx, plans, suspects, kinds); err != nil {
			return err
		}
	}
	if !options.Again {
		c.reportKinds(plans)
	}
	return nil
}

// reportKinds says what holds for a kind of copy as a whole: on its own case, or else as a warning.
func (c *check) reportKinds(plans []*plan.Plan) {
	for _, kind := range c.options.Kinds {
		i := slices.IndexFunc(plans, func(p *plan.Plan) bool {
			own, ok := plan.CopyOf(p.ID)
			return ok && own == kind && p.Trusted
		})
		lack, drift := c.rig.Lacks(kind), c.rig.Drift()
		drifts := kind == copies.Replica && drift != nil
		switch {
		case lack != nil && i >= 0:
			c.ledger.Finish(plans[i], results.Case{}, verdict.Skipf("%v", lack))
		case lack != nil && copies.Possible(c.player.Stage.Target, kind) == nil:
			c.ledger.Warnf("nothing was checked on %v: %v", kind, lack)
		case c.givenUp[kind] != "" && i >= 0 && c.ledger.Result(plans[i]).Verdict == results.VerdictPass:
			c.ledger.Finish(plans[i], results.Case{}, verdict.Inconclusivef("%s", c.givenUp[kind]))
		case drifts && i >= 0:
			c.fail(plans[i], finding{Difference: *drift, commands: c.rig.DriftCommands()})
		case drifts:
			c.ledger.Warnf("a replica that lags gets later deadlines than its primary. That was allowed for: the case copies/replica shows it")
		case kind == copies.Replica && !c.rig.Lags() && i >= 0 && c.ledger.Result(plans[i]).Verdict == results.VerdictPass:
			c.ledger.Finish(plans[i], results.Case{}, verdict.Inconclusivef("the replica could not be made to lag"))
		}
	}
}

// trace returns a finding for each case that has one, by the case's index. Where no key
// names the case, as after a triage.Crash, it searches for one, and starts again without it.
func (c *check) trace(ctx context.Context, plans []*plan.Plan, kinds []copies.Kind) (map[int]finding, error) {
	all := map[int]finding{}
	for len(plans) > 0 && len(kinds) > 0 {
		found, unexplained, err := c.try(ctx, ctx, plans, kinds)
		if err == nil && unexplained != nil && unexplained.Hung { // a search is long, and the machine may only have stalled
			found, unexplained, err = c.try(ctx, ctx, plans, kinds)
		}
		if err != nil {
			return nil, err
		}
		if unexplained == nil {
			maps.Copy(all, found)
			break
		}
		c.searches++
		if c.searches > mostSearches {
			c.giveUp(fmt.Sprintf("too many cases upset %v, so the others were not checked on it", unexplained.Copy), unexplained.Copy)
			kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind copies.Kind) bool { return kind == unexplained.Copy })
			continue
		}
		culprit, f, err := c.search(ctx, plans, unexplained.Copy)
		switch {
		case err != nil:
			return nil, err
		case f == nil:
			c.warnUnconfirmed(*unexplained)
		default:
			all[culprit.Index] = *f
			plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return p == culprit })
		}
	}
	return all, nil
}

// search halves the cases until one is left. A case whose command went unanswered is tried first.
func (c *check) search(ctx context.Context, plans []*plan.Plan, kind copies.Kind) (*plan.Plan, *finding, error) {
	if i := slices.IndexFunc(plans, func(p *plan.Plan) bool { return c.unanswered != nil && p.Index == c.unanswered.Case }); i >= 0 {
		if f, err := c.tryAlone(ctx, ctx, plans[i], kind); f != nil || err != nil {
			return plans[i], f, err
		}
	}
	var alone *finding
	culprits, err := shrink.Culprits(plans, 1, func(group []*plan.Plan) (failed bool, err error) {
		if len(group) == 1 {
			alone, err = c.tryAlone(ctx, ctx, group[0], kind)
			return alone != nil, err
		}
		_, unexplained, err := c.try(ctx, ctx, group, []copies.Kind{kind})
		return unexplained != nil, err
	})
	if culprits == nil {
		return nil, nil, err
	}
	return culprits[0], alone, err
}

// giveUp keeps the cases of those kinds of copy from passing.
func (c *check) giveUp(reason string, kinds ...copies.Kind) {
	c.ledger.Warnf("%s", reason)
	for _, kind := range kinds {
		c.givenUp[kind] = reason
	}
}

func (c *check) warnUnconfirmed(f finding) {
	m := c.mismatch(f)
	c.ledger.Warnf("a copy differed once, and no case does it alone: %s: expected %s, got %s", m.Step, m.Expected, m.Got)
}

// confirm fails each suspect that makes a difference again.
func (c *check) confirm(ctx context.Context, plans []*plan.Plan, suspects map[int]finding, kinds []copies.Kind) error {
	const tries = 2
	plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return suspects[p.Index].Copied == "" })
	alone, together := plans[:min(len(plans), mostConfirmedAlone)], plans[min(len(plans), mostConfirmedAlone):]
	shrunk := 0
	for _, p := range alone {
		var again *finding
		starved := false
		for i := 0; i < tries && again == nil; i++ {
			var err error
			if again, err = c.tryAlone(ctx, ctx, p, suspects[p.Index].Copy); err != nil {
				return err
			}
			if starved = again != nil && again.starved; again != nil && again.Hung && (again.starved || !suspects[p.Index].Hung) {
				again = nil
			}
		}
		if starved {
			c.ledger.Finish(p, results.Case{}, verdict.Inconclusivef("the machine was too busy to check %v", suspects[p.Index].Copy))
			continue
		}
		if again == nil {
			c.warnUnconfirmed(suspects[p.Index])
			continue
		}
		if !c.ledger.IsKnown(p) && !c.options.Unshrunk && shrunk < mostShrunk {
			shrunk++
			shortest, err := c.cutDown(ctx, p, *again)
			if err != nil {
				return err
			}
			again = &shortest
		}
		c.fail(p, *again)
		if c.ledger.Stopped() {
			return nil
		}
	}
	if len(together) == 0 {
		return nil
	}
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind copies.Kind) bool {
		return !slices.ContainsFunc(together, func(p *plan.Plan) bool { return suspects[p.Index].Copy == kind })
	})
	confirmed, err := c.trace(ctx, together, kinds)
	for _, p := range together {
		if f, ok := confirmed[p.Index]; ok {
			c.fail(p, f)
		} else if reason := c.givenUp[suspects[p.Index].Copy]; reason != "" {
			c.ledger.Finish(p, results.Case{}, verdict.Inconclusivef("%s", reason))
		}
	}
	return err
}

func (c *check) mismatch(f finding) *results.Mismatch {
	m := &results.Mismatch{Step: verdict.Clip(f.Step()), Expected: verdict.Clip(f.Original), Got: verdict.Clip(f.Copied), Output: f.Output}
	m.Commands = c.rig.Reproduction(f.Difference, f.commands)
	if f.primaryLost {
		m.Step = "the case's commands, on a primary that has a replica and an AOF"
		m.Commands = slices.Insert(m.Commands, 0, "CONFIG SET appendonly yes")
	}
	return m
}

func (c *check) fail(p *plan.Plan, f finding) {
	broken := *p
	broken.Rule = f.Copy.Rule()
	result := results.Case{Seconds: c.ledger.Result(p).Seconds}
	c.ledger.Finish(&broken, result, &verdict.Error{Verdict: results.VerdictFail, Mismatch: c.mismatch(f)})
}
