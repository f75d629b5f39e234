package every

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/triage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// pair is a primary and its replica, both started like the target. The cases that use it run alone, one after another.
type pair struct {
	primary, replica *stage.Stage
	// lacking is the skip of every case, once it is known that the server cannot replicate.
	lacking error
	marks   int
	hungIn  int // the place of that case, from 1
}

func (p *pair) close() {
	for _, st := range []*stage.Stage{p.replica, p.primary} {
		if st != nil {
			st.Pool.CloseIdle()
			_ = st.Target.Close() // a spawned server has nothing to put back
		}
	}
	p.primary, p.replica = nil, nil
}

func (p *pair) open(ctx context.Context, model *stage.Stage) error {
	if p.replica != nil || p.lacking != nil {
		return p.lacking
	}
	if err := copies.Possible(model.Target, copies.Replica); err != nil {
		return verdict.Skipf("%v", err)
	}
	err := p.start(ctx, model)
	if wire.IsTimeout(err) { // the machine may only have stalled
		err = p.start(ctx, model)
	}
	if err != nil && ctx.Err() == nil {
		p.lacking = verdict.Skipf("the server cannot replicate: %v", err)
		return p.lacking
	}
	return context.Cause(ctx)
}

// start turns the primary's active expiry off where it can, so that no key goes before its call.
func (p *pair) start(ctx context.Context, model *stage.Stage) error {
	var options []string
	for _, setting := range [][2]string{{"enable-debug-command", "yes"}, {"repl-diskless-sync", "no"}, {"repl-diskless-load", "on-empty-db"}, {"hz", "100"}} {
		if _, err := model.Target.Settings.Get(ctx, setting[0]); err == nil {
			options = append(options, "--"+setting[0], setting[1])
		}
	}
	primary, err := model.Target.StartSibling(ctx, options...)
	if err != nil {
		return err
	}
	replica, err := primary.StartReplica(ctx)
	if err != nil {
		_ = primary.Close() // the error above says more
		return err
	}
	_ = primary.Deployment.Send(ctx, "DEBUG", "SET-ACTIVE-EXPIRE", "0") // each call is checked to have met its key
	_ = primary.Settings.Set(ctx, "hz", "1")
	p.primary, p.replica = stage.New(primary, model.Facts), stage.New(replica, model.Facts)
	return nil
}

// replica is the pair, as one trial talks to it.
type replica struct {
	*pair
	writer, reader *session.Clients
	keys           int64 // as watch has counted them
}

func onReplica(deaths func(calls.Call) []death, writable bool) func(*trial, []calls.Call) error {
	return func(t *trial, all []calls.Call) error {
		p, onTarget := &t.run.pair, t.Clients
		if err := p.open(t.Context(), t.Stage()); err != nil {
			return err
		}
		t.begin()
		t.Trail.Remark("start a primary and its replica, and turn the primary's active expiry off: DEBUG SET-ACTIVE-EXPIRE 0")
		if err := p.letWrite(t, writable); err != nil {
			return err
		}
		t.opening = t.Trail.Lines[:len(t.Trail.Lines):len(t.Trail.Lines)]
		at := &replica{pair: p, writer: t.NewClients(p.primary), reader: t.NewClients(p.replica)}
		err := at.judgeSurvival(t, t.checkDeaths(at, deaths, all))
		at.writer.Release(err == nil)
		at.reader.Release(err == nil)
		t.Clients, t.Trail.Server = onTarget, ""
		if end := verdict.Of(err); end != nil && end.Lost {
			p.close()
		}
		return err
	}
}

// letWrite says whether the replica takes its clients' writes.
func (p *pair) letWrite(t *trial, writable bool) error {
	const setting = "replica-read-only"
	if !writable {
		_ = p.replica.Target.Settings.Set(t.Context(), setting, "yes") // a read is judged either way
		return nil
	}
	t.Trail.Remark("on replica: CONFIG SET %s no", setting)
	if err := p.replica.Target.Settings.Set(t.Context(), setting, "no"); err != nil {
		return cmp.Or(context.Cause(t.Context()), verdict.Skipf("the server's replica cannot be made writable"))
	}
	return nil
}

// judgeSurvival keeps a crash of one of the pair from being taken for the target's.
func (r *replica) judgeSurvival(t *trial, ended error) error {
	if !wire.IsLost(ended) || t.Context().Err() != nil {
		return ended
	}

	seen := triage.Crash{Mismatch: results.Mismatch{Step: verdict.Clip(t.Trail.LastStep()), Expected: "a reply"}}
	seen.Describe(t.Context(), t.Stage().Target, ended)
	if seen.Hung && !r.hungBefore(t.Subject.Case) || seen.Starved {
		return &verdict.Error{Verdict: results.VerdictInconclusive, Reason: seen.Mismatch.Got + ", on a machine that may have been busy", Lost: true}
	}
	return seen.Failure()
}

// write then sets a key of its own, and waits for that to arrive.
func (r *replica) write(t *trial, do func() error) error {
	t.Clients, t.Trail.Server = r.writer, ""
	if err := do(); err != nil {
		return err
	}
	r.marks++
	key, mark := t.Stage().Facts.Prefix+"mark", strconv.Itoa(r.marks)
	return t.unrecorded(func() error {
		if _, err := t.help("SET", key, mark); err != nil {
			return err
		}
		t.Clients, t.Trail.Server = r.reader, "replica"
		arrived := func() (bool, error) {
			reply, err := t.Clients.Do(0, "GET", key)
			return reply.Text == mark, err
		}
		for since := time.Now(); time.Since(since) < time.Millisecond; { // it mostly takes less than the shortest sleep
			if done, err := arrived(); done || err != nil {
				return err
			}
		}
		if done, err := t.Poll(3*judge.FullPatience, arrived); done || err != nil {
			return err
		}
		r.lacking = verdict.Skipf("the server's replica does not keep up with its primary")
		return r.lacking
	})
}

func (r *replica) watch(t *trial) error {
	count, err := t.Clients.Do(0, "DBSIZE")
	r.keys = count.Int
	return err
}

// send counts the replica's keys just before the call. A replica counts a key until its primary deletes it.
func (r *replica) send(t *trial, words []string, _ string) (reply resp.Value, unreclaimed bool, err error) {
	replies, err := t.together(1, []string{"DBSIZE"}, words)
	return replies[1], r.keys > 0 && replies[0].Int == r.keys, err
}

// hungBefore notes that a case has met a hang, and reports whether the last one to do so was the same.
func (p *pair) hungBefore(index int) bool {
	again := p.hungIn == index+1
	p.hungIn = index + 1
	return again
}
