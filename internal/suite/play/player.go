// Package play plays cases on a stage: step by step, in as many attempts as it takes, and side by side.
package play

import (
	"cmp"
	"context"
	"hash/fnv"
	"math/rand/v2"

	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/ledger"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// Options say how cases are played and judged.
type Options struct {
	Seed uint64
	// Strict makes the wording of errors count.
	Strict bool
	// Thorough plays each quick case that passes several times.
	Thorough bool
	// Audit holds the server's counts against its data after each batch, and Hasty keeps an audit's waits short.
	Audit, Hasty bool
}

// Player makes attempts at cases on one server.
type Player struct {
	Stage  *stage.Stage
	Ledger *ledger.Ledger
	Watch  session.Watch

	options Options
	pulse   *pulse
}

// New returns a player that can be used until ctx ends.
func New(ctx context.Context, st *stage.Stage, verdicts *ledger.Ledger, options Options) *Player {
	return &Player{Stage: st, Ledger: verdicts, options: options, pulse: startPulse(ctx)}
}

// On returns a player for another stage, whose verdicts count as this one's do.
func (pl *Player) On(st *stage.Stage) *Player {
	return &Player{Stage: st, Ledger: pl.Ledger, options: pl.options, pulse: pl.pulse}
}

// Understudy returns a player whose verdicts do not count, for the same server or one like it.
func (pl *Player) Understudy(ctx context.Context, t *target.Target) (*Player, error) {
	st, err := pl.Stage.Again(ctx, t)
	other := pl.On(st)
	other.Ledger, other.options.Thorough = pl.Ledger.Scratch(), false
	return other, err
}

// Begin starts an attempt at a case. Its number and the seed fix its random choices.
func (pl *Player) Begin(ctx context.Context, p *plan.Plan, number uint64) *session.Session {
	s := session.New(ctx, pl.Stage, &pl.Watch, session.Subject{
		Case: p.Index, Demand: p.Demand, IsAbout: p.IsAbout, HasOwnServers: p.NeedsSpawn(), Undisturbed: p.SeesSideEffects(), TakesWholeSeconds: p.TakesWholeSeconds(),
	})
	id := fnv.New64a()
	id.Write([]byte(p.ID))
	s.Random, s.Judge.Strict = rand.New(rand.NewPCG(pl.options.Seed, id.Sum64()+number)), pl.options.Strict
	return s
}

func (pl *Player) attempt(ctx context.Context, p *plan.Plan, number uint64) (results.Case, error) {
	st := pl.Stage
	if p.Alone {
		if err := st.Empty(ctx, p.MemoryDemand().Limit); err != nil {
			return results.Case{}, err
		}
	}
	s := pl.Begin(ctx, p, number)
	s.Trail.Lines = st.Supply.HowToStart(p.MemoryDemand())
	var err error
	if p.Check != nil {
		err = p.Check(s)
	} else {
		err = transcript{s: s, plan: p, hasty: pl.options.Hasty}.play()
	}
	s.Clients.Release(err == nil && !p.Strays)

	err = cmp.Or(Conclude(s, p, err), pl.doubtPass(s, p))
	switch {
	case p.Strays:
		err = cmp.Or(deleteStrays(s, p), err)
	case !st.Target.Rules.Can(safety.UseWholeServer) && !verdict.EndsRun(err):
		err = cmp.Or(deleteKeys(s, p), err)
	case pl.options.Thorough && !p.Alone && err == nil:
		// The keys of many rounds would pile up, and change how the server behaves. If it has gone, the next round will tell.
		_ = deleteKeys(s, p)
	}
	if p.Alone && !verdict.EndsRun(err) {
		err = cmp.Or(st.Settings.Reset(ctx), err)
	}
	return s.Result(), pl.Watch.Ended(&s.Trail, pl.MarkStall(s, err))
}

// runUntilConclusive makes attempts at a case until one can tell.
func (pl *Player) runUntilConclusive(ctx context.Context, p *plan.Plan) (result results.Case, err error) {
	evicted := pl.Stage.Facts.Evictions
	for attempt := range uint64(judge.MostAttempts) {
		result, err = DespiteStalls(func() (results.Case, error) { return pl.attempt(ctx, p, attempt) })
		err = pl.blameLimit(ctx, p, err)
		if verdict.Is(err, results.VerdictFail) && !pl.Stage.Target.Rules.Can(safety.UseWholeServer) {
			evicted, err = pl.blameEvictions(ctx, evicted, err)
		}
		if !verdict.Is(err, results.VerdictInconclusive) {
			break
		}
	}
	return result, err
}

// blameEvictions withdraws a failure if the server has evicted keys meanwhile,
// since the case's own may be among them.
func (pl *Player) blameEvictions(ctx context.Context, before int64, failed error) (int64, error) {
	c, err := pl.Stage.Pool.Borrow(ctx)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	now, err := stage.Evictions(ctx, c)
	if err == nil && now != before {
		err = verdict.Inconclusivef("the server is evicting keys, and may have taken the case's own")
	}
	return now, cmp.Or(err, failed)
}

// blameLimit withdraws a failure if the server is so full that it may have refused or evicted the
// case's keys. A check that fills the limit has asked for its room beforehand.
func (pl *Player) blameLimit(ctx context.Context, p *plan.Plan, ended error) error {
	if !verdict.Is(ended, results.VerdictFail) || !pl.Stage.Supply.HasFixedLimit() || p.Demand.Limit {
		return ended
	}
	fills := p.MemoryDemand().Limit
	if p.Alone {
		if err := pl.Stage.Empty(ctx, fills); err != nil {
			return err
		}
	}
	waited, err := pl.Stage.NeedRoom(ctx, p.Room()+supply.NeighboursRoom)
	if err == nil && waited && !fills {
		return verdict.Inconclusivef("the server was full for a while, and may have refused or evicted the case's keys")
	}
	return cmp.Or(err, ended)
}

// probeLimit settles a doubt. The limit is ignored if, at one byte, it never
// refuses a write and never evicts a key.
func (pl *Player) probeLimit(ctx context.Context, after *plan.Plan) error {
	if pl.Stage.Facts.Limit != stage.LimitDoubted {
		return nil
	}
	pl.Stage.Facts.Limit = stage.LimitHeeded
	if u := pl.Stage.Supply; !u.Sets(supply.LimitSetting) || !u.Sets(supply.PolicySetting) {
		return nil
	}
	probe := plan.NewCheck("", "", func(s *session.Session) error {
		key := s.Prefix + "a"
		if _, err := s.Call("SET", key, "v"); err != nil {
			return err
		}
		if err := s.Configure("maxmemory-policy", "allkeys-lru", "maxmemory", "1"); err != nil {
			return err
		}
		heeded, err := s.Poll(judge.FullPatience, func() (bool, error) {
			written, writeErr := s.Clients.Do(0, "SET", s.Prefix+"b", "v")
			value, readErr := s.Clients.Do(0, "GET", key)
			return written.Err() != nil || value.Text != "v", cmp.Or(writeErr, readErr)
		})
		if err == nil && !heeded {
			pl.Stage.Facts.Limit = stage.LimitIgnored
		}
		return err
	})
	if _, err := pl.attempt(ctx, plan.New(after.Index, probe), 0); verdict.EndsRun(err) {
		return err
	}
	return nil
}

// Conclude takes the error with which the steps ended.
func Conclude(s *session.Session, p *plan.Plan, ended error) error {
	if mismatch, failed := verdict.MismatchOf(ended); failed {
		mismatch.Commands, mismatch.OnExpired = s.Trail.Lines, s.Clock.MetExpired(mismatch.Expected, mismatch.Got)
	}
	if id, _ := p.Blinding(s.Stage().Facts.Deviations); id != "" && verdict.Is(ended, results.VerdictFail) {
		end := verdict.Of(ended)
		end.Deviation = cmp.Or(end.Deviation, id)
	}
	return cmp.Or(ended, s.Judge.Unaccepted())
}
