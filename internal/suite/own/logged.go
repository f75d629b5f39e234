package own

import (
	"context"
	"errors"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/logs"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
)

// record taps each log that the server keeps, and passes over what is already there.
func (g *group) record(on *server) error {
	on.closeTaps()
	var lacking []string
	for _, open := range []func(context.Context, *target.Target) (*logs.Tap, error){logs.OfReplicas, logs.OfAOF} {
		switch tap, err := open(g.s.Context(), on.target); {
		case errors.Is(err, logs.ErrSilent):
			return verdict.Inconclusivef("the server has not answered SYNC")
		case errors.Is(err, logs.ErrNoLog):
			lacking = append(lacking, strings.TrimPrefix(err.Error(), logs.ErrNoLog.Error()+": "))
		case err != nil:
			return err
		default:
			on.taps = append(on.taps, tap)
		}
	}
	if on.taps == nil {
		return verdict.Skipf("the server has no log to read: %s", strings.Join(lacking, ", and "))
	}
	g.s.Trail.Remark("in another redis-cli: %s, which prints what replicas are sent", g.s.Trail.OnServer("SYNC"))
	return g.readLogs(on, func(tap *logs.Tap, _ []resp.Value, err error) error {
		if err != nil {
			return verdict.Skipf("what is %s cannot be read: %v", tap.Name, err)
		}
		return nil
	})
}

// judgeLogs holds each log, since it was last read, against the step.
func (g *group) judgeLogs(on *server, step casefile.Step) error {
	g.s.Trail.Remark("see what SYNC has printed, and the end of the AOF")
	return g.readLogs(on, func(tap *logs.Tap, entries []resp.Value, err error) error {
		if step.Args == nil {
			logs.FoldUnlink(entries)
		}
		logged := resp.Value{Kind: resp.Array, Elems: entries}
		if err != nil {
			return verdict.Failure("what is "+tap.Name, "every write so far", judge.Show(logged)+", then "+err.Error())
		}
		return g.s.Judge.Reply(step, "what is "+tap.Name, logged, g.s.Trail.Lines)
	})
}

// readLogs writes and deletes a key, which shows where each log ends for now.
func (g *group) readLogs(on *server, take func(tap *logs.Tap, entries []resp.Value, err error) error) error {
	ctx, mark := g.s.Context(), g.s.Prefix+"end-of-the-log"
	for _, write := range [][]string{{"SET", mark, "v"}, {"DEL", mark}} {
		reply, err := g.s.Stage().Pool.Ask(ctx, write...)
		if err != nil {
			return err
		}
		if reply.Err() != nil {
			return verdict.Skipf("a log is read up to a write, which the server refuses here: %s", judge.Show(reply))
		}
	}
	g.s.Clock.Observe(nil)
	for _, tap := range on.taps {
		entries, err := tap.Until(mark)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := take(tap, entries, err); err != nil {
			return err
		}
	}
	return nil
}

func (on *server) closeTaps() {
	for _, tap := range on.taps {
		tap.Close()
	}
	on.taps = nil
}
