// Package triage makes a failed case of a crash or a hang. Cases run side by side, and all
// of them lose their connections, so the one to blame is found by running them again.
package triage

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/suite/ledger"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// Crash is a server that died, hung or dropped a connection, with what led there.
type Crash struct {
	Plan     *plan.Plan // nil if no case was under way
	Mismatch results.Mismatch
	// Hung says that it only took too long, as it also does on a starved machine.
	Hung bool
	// Starved says that the machine was seen to be too slow for the timeout, which is now longer.
	Starved bool

	noticed time.Time
}

// Failure is the verdict on the case that is to blame.
func (c Crash) Failure() error {
	return &verdict.Error{Verdict: results.VerdictFail, Mismatch: &c.Mismatch, Lost: true, Hung: c.Hung, Starved: c.Starved}
}

// Describe says what became of a server whose connection was lost.
func (c *Crash) Describe(ctx context.Context, t *target.Target, lost error) {
	const reportTime = 2 * time.Second // a crashing server may close its sockets before it has written all
	process := t.Program.Process()
	// On a busy machine, a crash report can take longer than a reply may.
	c.Hung = wire.IsTimeout(lost) && (process == nil || !process.IsDying())
	closedOnly := !wire.IsTimeout(lost) && Ping(ctx, t) == nil
	if process != nil {
		for waited := time.Duration(0); !c.Hung && !closedOnly && !process.Exited() && waited < reportTime; waited += time.Millisecond {
			_ = interrupt.Sleep(ctx, time.Millisecond) // the caller notices an interruption
		}
		c.Mismatch.Output = process.LastWords()
	}
	switch {
	case c.Hung:
		c.Mismatch.Got = fmt.Sprintf("a hang: no answer within %v", t.Timeout())
		// A server that has been at work for that long may answer at once because it has just finished.
		mayBeSlow := !answersAtOnce(ctx, t) || process != nil && process.Worked() >= t.Timeout()
		c.Starved = mayBeSlow && t.AllowForStarvation()
	case closedOnly:
		c.Mismatch.Got = "the server closed the connection"
	default:
		c.Mismatch.Got = aCrash
	}
}

const aCrash = "a crash"

// answersAtOnce shows that a server is not still at work on the command that got no reply.
func answersAtOnce(ctx context.Context, t *target.Target) bool {
	ctx, cancel := context.WithTimeout(ctx, session.StallTime)
	defer cancel()
	return Ping(ctx, t) == nil
}

// Ping tries a new connection.
func Ping(ctx context.Context, t *target.Target) error {
	c, err := t.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.Do(ctx, "PING")
	return err
}

// ConfirmHang plays a case alone, and returns what that did to the server, if anything. A crash is believed at
// once. A hang is if it comes at the same step as the one before, or else in each of several plays, but never on a starved machine.
func ConfirmHang(before Crash, playAlone func() (*Crash, error)) (again *Crash, err error) {
	for range play.MostStalledPlays {
		again, err = playAlone()
		if again == nil || !again.Hung {
			return again, err
		}
		if !again.Starved && before.Hung && before.Plan == again.Plan && hangsAsBefore(&before.Mismatch, &again.Mismatch) {
			break
		}
		before = *again
	}
	if again.Starved {
		return nil, errors.New("the machine is too busy to tell a hang from a slow reply: use another, or a longer --timeout")
	}
	return again, err
}

// hangsAsBefore reports whether two plays of one case got no reply at the same step.
func hangsAsBefore(a, b *results.Mismatch) bool {
	command := func(m *results.Mismatch) string { // its keys are new in each play
		name, _, _ := strings.Cut(m.Step, " ")
		return name
	}
	return len(a.Commands) == len(b.Commands) && command(a) == command(b)
}

// HangIn returns the hang that a case ended with, or nil.
func HangIn(p *plan.Plan, ended error) *Crash {
	if end, ok := errors.AsType[*verdict.Error](ended); ok && end.Hung {
		return &Crash{Plan: p, Mismatch: *end.Mismatch, Hung: true, Starved: end.Starved}
	}
	return nil
}

// WarnOfStall is for a hang that did not come again.
func (c Crash) WarnOfStall(verdicts *ledger.Ledger) {
	verdicts.Warnf("%s. It did not come again when its cases ran alone, so it fails none: the machine may have been busy", c.Mismatch.Got)
}
