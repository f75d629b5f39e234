// Package own runs the cases that start servers of their own. They leave the
// target alone, so they run beside each other and beside the rest of the suite.
package own

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/triage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// Clusters have workers of their own, since a new one refuses writes for 2 s.
const (
	plainWorkers   = 5
	clusterWorkers = 3
)

// run is what those cases share.
type run struct {
	player  *play.Player // its target is only the model of their servers
	starter *starter

	mu    sync.Mutex
	hangs []triage.Crash // they must come again, alone
	late  []*plan.Plan   // they get more attempts, alone
}

// RunBeside runs the cases while rest runs the others. They must all need servers of their own.
func RunBeside(ctx context.Context, pl *play.Player, plans []*plan.Plan, rest func() error) error {
	if len(plans) == 0 {
		return rest()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	starter, err := newStarter(ctx, pl.Stage.Target, plans)
	if err != nil {
		return err
	}
	r := &run{player: pl.On(stage.New(pl.Stage.Target, pl.Stage.Facts)), starter: starter}
	plain := slices.DeleteFunc(slices.Clone(plans), (*plan.Plan).HasCluster)
	clusters := slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return !p.HasCluster() })
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.playAll(groupCtx, plain, plainWorkers) })
	group.Go(func() error { return r.playAll(groupCtx, clusters, clusterWorkers) })
	if err = rest(); err != nil {
		cancel()
	}
	if err := cmp.Or(err, group.Wait()); err != nil {
		return err
	}
	if err := r.playAll(ctx, slices.Clone(r.late), 1); err != nil {
		return err
	}
	return r.confirmHangs(ctx)
}

func (r *run) playAll(ctx context.Context, plans []*plan.Plan, workers int) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, p := range plans {
		if groupCtx.Err() != nil || r.player.Ledger.Stopped() {
			break
		}
		group.Go(func() (err error) {
			defer panics.AsError(&err)
			result, ended := r.playCase(groupCtx, p)
			if verdict.EndsRun(ended) {
				return ended
			}
			if seen := triage.HangIn(p, ended); seen != nil {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.hangs = append(r.hangs, *seen)
				return nil
			}
			if errors.Is(ended, errLate) {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.late = append(r.late, p)
			}
			r.player.Ledger.Finish(p, result, ended)
			return nil
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// confirmHangs plays each case that hung again, now that nothing else runs.
func (r *run) confirmHangs(ctx context.Context) error {
	verdicts := r.player.Ledger
	for _, seen := range r.hangs {
		if verdicts.Stopped() {
			break
		}
		var result results.Case
		var ended error
		again, err := triage.ConfirmHang(seen, func() (*triage.Crash, error) {
			if result, ended = r.playCase(ctx, seen.Plan); verdict.EndsRun(ended) {
				return nil, ended
			}
			return triage.HangIn(seen.Plan, ended), nil
		})
		if err != nil {
			return err
		}
		if again == nil {
			seen.WarnOfStall(verdicts)
		}
		verdicts.Finish(seen.Plan, result, ended)
	}
	return nil
}

func (r *run) playCase(ctx context.Context, p *plan.Plan) (results.Case, error) {
	result, ended := r.player.InRounds(p, func() (results.Case, error) { return r.playUntilTimely(ctx, p) })
	if err := cmp.Or(context.Cause(ctx), ended); verdict.EndsRun(err) {
		return result, fmt.Errorf("in case %s: %w", p.ID, err)
	}
	return result, ended
}

// playUntilTimely takes no pass that came too late for a deadline: a key that
// was to expire while its server was down may have gone before it was saved.
func (r *run) playUntilTimely(ctx context.Context, p *plan.Plan) (result results.Case, err error) {
	for attempt := range uint64(judge.MostAttempts) {
		var s *session.Session
		result, err = play.DespiteStalls(func() (results.Case, error) {
			s = r.player.Begin(ctx, p, attempt)
			err := r.player.MarkStall(s, attemptOnServers(s, p, r.starter))
			return s.Result(), err
		})
		if err == nil && s.Clock.Overtaken {
			err = errLate
		}
		if !verdict.Is(err, results.VerdictInconclusive) {
			break
		}
	}
	return result, err
}

var errLate = verdict.Inconclusivef("the machine was too slow or busy to take its steps before a deadline")
