package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// Watch keeps track of which attempt had a command under way when a server went down.
type Watch struct {
	// takeTurns has the cases send one command at a time, though their waits still overlap.
	// It is for a server that cannot be started again, where there is no second look.
	takeTurns  bool
	turn       sync.Mutex
	unanswered atomic.Pointer[Trail]
	latest     atomic.Pointer[Trail]
}

// ChooseTurns does without turns on a distant server, where they would make the cases too late to judge.
func (w *Watch) ChooseTurns(ctx context.Context, st *stage.Stage) error {
	const near, pings = 2 * time.Millisecond, 10
	if !st.Target.Rules.Can(safety.UseWholeServer) || st.Target.Rules.Can(safety.Restart) || st.Target.Embedded() {
		return nil
	}
	c, err := st.Pool.Borrow(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	for i := 0; i < pings && !w.takeTurns; i++ {
		sent := time.Now()
		if _, err := c.Do(ctx, "PING"); err != nil {
			return err
		}
		w.takeTurns = time.Since(sent) < near
	}
	return nil
}

// inTurn sends a command. One that may wait for another client holds nobody up.
func (w *Watch) inTurn(ctx context.Context, trail *Trail, c *wire.Conn, args []string) (reply resp.Value, err error) {
	err = w.during(ctx, trail, [][]string{args}, func() (err error) {
		reply, err = c.Do(ctx, args...)
		return err
	})
	return reply, err
}

// during is inTurn for any way to send some commands.
func (w *Watch) during(ctx context.Context, trail *Trail, requests [][]string, send func() error) error {
	if slices.ContainsFunc(requests, func(args []string) bool { return commands.Find(args).Is(commands.Blocks) }) {
		return send()
	}
	if w.takeTurns {
		w.turn.Lock()
		defer w.turn.Unlock()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer trail.NoteSlowness(time.Now())
	err := send()
	if wire.IsLost(err) { // also where another case noticed first, since its error is the context's cause
		w.unanswered.CompareAndSwap(nil, trail)
	}
	return err
}

// trailError is an error that knows the attempt in which it came.
type trailError struct {
	error
	trail *Trail
}

func (e trailError) Unwrap() error { return e.error }

// Ended takes the error with which an attempt has ended, and returns it for Witness.
func (w *Watch) Ended(trail *Trail, err error) error {
	w.latest.Store(trail)
	if !wire.IsLost(err) {
		w.unanswered.CompareAndSwap(trail, nil) // the case has dealt with it
		return err
	}
	return trailError{err, trail}
}

// Witness returns the first attempt whose command got no reply, or else the one in which a connection was lost, or nil.
func (w *Watch) Witness(lost error) *Trail {
	in, _ := errors.AsType[trailError](lost)
	return cmp.Or(w.unanswered.Load(), in.trail)
}

// Latest returns the last attempt that ended, or nil.
func (w *Watch) Latest() *Trail { return w.latest.Load() }

// Forget is for a server that answers again.
func (w *Watch) Forget() { w.unanswered.Store(nil) }
