package session

import (
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// Send sends a command, and leaves its reply for later. A PING goes before it in the
// same write. Redis runs all that it has read before it answers, so once the PING is
// answered, the command has run or is blocked. On other servers that answer may itself
// wake the client, so they get the command alone, and a moment to take it.
func (cs *Clients) Send(index int, patience time.Duration, args []string) error {
	const moment = 30 * time.Millisecond
	c, err := cs.conn(index)
	if err != nil {
		return err
	}
	c.dirty, c.awaited, c.waiting = true, args, true
	pings := !c.queuing && cs.Stage.Facts.AnswersInOrder && !cs.Stage.Target.Ways().OneAtATime()
	if pings {
		if err := c.Queue(cs.ctx, "PING"); err != nil {
			return cs.explain(args, err)
		}
	}
	if err := c.Queue(cs.ctx, args...); err != nil {
		return cs.explain(args, err)
	}
	if err := c.Flush(cs.ctx); err != nil || c.queuing {
		return cs.explain(args, err)
	}
	if !pings {
		return interrupt.Sleep(cs.ctx, moment)
	}
	_, answered, err := cs.awaitReply(c, patience)
	if err == nil && !answered {
		return verdict.Skipf("the server holds back earlier replies while a command waits")
	}
	return cs.explain(args, err)
}

// Reply returns the reply that Send has left, with the command that it answers.
func (cs *Clients) Reply(index int, patience time.Duration) (reply resp.Value, command []string, err error) {
	c := cs.conns[index]
	reply, answered, err := cs.awaitReply(c, patience)
	if err != nil {
		return reply, nil, cs.explain([]string{"reply"}, err)
	}
	if !answered {
		return reply, nil, verdict.Failure(AwaitedReply, "a reply", "none in "+patience.String())
	}
	c.waiting = false
	return reply, c.awaited, cs.explain(c.awaited, nil)
}

// AwaitedReply is how a report names that step.
const AwaitedReply = "the reply to the command that waits"

// awaitReply counts short waits, so that a stalled machine stretches its patience.
func (cs *Clients) awaitReply(c *connection, patience time.Duration) (reply resp.Value, answered bool, err error) {
	const pause = 20 * time.Millisecond
	for waited := time.Duration(0); waited < max(patience, EventGrace); {
		arrived, err := c.Await(cs.ctx, pause)
		if err != nil {
			return reply, false, err
		}
		if !arrived {
			waited += pause
			continue
		}
		if reply, err = c.Receive(cs.ctx); err != nil || !c.takesMessage(reply) {
			return reply, true, err
		}
		waited += time.Millisecond // a flood of messages must end too
	}
	if patience < judge.FullPatience {
		return reply, false, nil
	}
	// A server that has nothing to say must be told from one that stands still.
	defer cs.trail.NoteSlowness(time.Now())
	_, err = cs.Stage.Pool.Ask(cs.ctx, "PING")
	return reply, false, err
}
