package copycheck

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/triage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// try plays cases on an empty primary, within playCtx, and compares its copies.
func (c *check) try(ctx, playCtx context.Context, plans []*plan.Plan, kinds []copies.Kind) (found map[int]finding, unexplained *finding, err error) {
	if err := c.rig.Begin(ctx); err != nil {
		return nil, nil, err
	}
	sessions, differences, err := c.playAndCompare(ctx, playCtx, plans, kinds)
	var findings []finding
	for _, d := range differences {
		findings = append(findings, finding{Difference: d, starved: d.Hung && c.rig.Primary().AllowForStarvation()})
	}
	if err != nil {
		c.rig.Spoil()
		lost := finding{Difference: copies.Difference{Copy: kinds[0], Broken: true, Original: "a reply"}, primaryLost: true}
		switch _, garbled := errors.AsType[resp.ProtocolError](err); {
		case playCtx.Err() != nil:
			return nil, nil, context.Cause(ctx)
		case wire.IsLost(err):
			var seen triage.Crash
			seen.Describe(ctx, c.rig.Primary(), err)
			lost.Copied, lost.Output, lost.Hung, lost.starved = seen.Mismatch.Got, seen.Mismatch.Output, seen.Hung, seen.Starved
		case garbled || resp.IsServerError(err):
			lost.Copied = err.Error()
		default:
			return nil, nil, err
		}
		findings = append(findings, lost)
	}
	found = map[int]finding{}
	for _, f := range findings {
		i := slices.IndexFunc(sessions, func(s *session.Session) bool { return strings.HasPrefix(f.Key, s.Prefix) })
		if i < 0 && len(plans) == 1 {
			i = len(sessions) - 1
		}
		if i < 0 {
			unexplained = cmp.Or(unexplained, &f)
			continue
		}
		p := plans[slices.IndexFunc(plans, func(p *plan.Plan) bool { return p.Index == sessions[i].Subject.Case })]
		own, standsForOne := plan.CopyOf(p.ID)
		if _, seen := found[p.Index]; !seen && (!standsForOne || own == f.Copy) {
			f.commands = sessions[i].Trail.Lines
			found[p.Index] = f
		}
	}
	if len(plans) == 1 {
		unexplained = nil
	}
	return found, unexplained, nil
}

func (c *check) playAndCompare(ctx, playCtx context.Context, plans []*plan.Plan, kinds []copies.Kind) (sessions []*session.Session, differences []copies.Difference, err error) {
	player, err := c.player.Understudy(ctx, c.rig.Primary())
	if err != nil {
		return nil, nil, err
	}
	defer player.Stage.Pool.CloseIdle()
	defer func() { c.unanswered = player.Watch.Witness(nil) }()
	c.rig.Hurry(ctx)
	compare := func(kinds ...copies.Kind) error {
		more, err := c.rig.Check(ctx, kinds...)
		differences = append(differences, more...)
		return err
	}
	all := plan.ReplayBatches(plans)
	// No case touches this key, so it goes only if one sweeps unannounced.
	mark, marked := player.Stage.Facts.Prefix+"mark", false
	for i, batch := range all {
		if !marked && !batch[0].Sweeps() && len(plans) > 1 {
			marked = true
			if _, err := player.Stage.Pool.Ask(ctx, "SET", mark, "v"); err != nil {
				return sessions, differences, err
			}
		}
		played, err := replayBatch(playCtx, player, batch)
		sessions = append(sessions, played...)
		nextSweeps := i+1 < len(all) && all[i+1][0].Sweeps()
		if err == nil && nextSweeps && slices.Contains(kinds, copies.Replica) {
			err = compare(copies.Replica)
		}
		if err != nil || slices.ContainsFunc(differences, func(d copies.Difference) bool { return d.Broken }) {
			return sessions, differences, err
		}
	}
	if marked {
		if left, err := player.Stage.Pool.Ask(ctx, "DEL", mark); err != nil {
			return sessions, differences, err
		} else if left.Int == 0 {
			c.giveUp("a case has deleted the keys of the others, so not all of their copies were compared", kinds...)
		}
	}
	err = compare(kinds...)
	return sessions, differences, err
}

func (c *check) tryAlone(ctx, playCtx context.Context, p *plan.Plan, kind copies.Kind) (*finding, error) {
	found, _, err := c.try(ctx, playCtx, []*plan.Plan{p}, []copies.Kind{kind})
	if f, ok := found[p.Index]; ok {
		return &f, nil
	}
	return nil, err
}

// These cases have been judged already, so they need no empty server, and many more can run at once.
const replayWorkers = 32

// replayBatch returns a session for each time that it played a case.
func replayBatch(ctx context.Context, pl *play.Player, batch []*plan.Plan) (sessions []*session.Session, err error) {
	const mostRepeats = 3
	if !batch[0].Alone {
		if err := pl.Stage.Settings.Set(ctx, batch[0].Settings...); verdict.EndsRun(err) {
			return nil, err
		}
	}
	var mu sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(replayWorkers)
	for _, p := range batch {
		group.Go(func() error {
			// A play that came too late for a deadline has not done what the case says.
			wanted := min(max(p.Repeat, 1), mostRepeats)
			for tries := 0; wanted > 0 && tries < judge.MostAttempts; tries++ {
				s := pl.Begin(groupCtx, p, 0)
				mu.Lock()
				sessions = append(sessions, s)
				mu.Unlock()
				if err := play.Unjudged(s, p); err != nil {
					return err
				}
				if !s.Clock.Overtaken {
					wanted--
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return sessions, err
	}
	return sessions, pl.Stage.Settings.Reset(ctx)
}
