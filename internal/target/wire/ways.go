package wire

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// Ways are the ways in which a server differs from Redis on the wire. Every connection
// allows for those that are known. It is safe for concurrent use.
type Ways struct {
	learnt           atomic.Bool
	dropsPipelines   atomic.Bool
	closesAfterError atomic.Bool
	unknown          atomic.Pointer[unknownError]
	refusals         sync.Map // by form
}

// NoteRefusal keeps the reply to a command of so many words that the server lacks.
func (w *Ways) NoteRefusal(name string, words int, reply resp.Value) {
	w.refusals.Store(form{name: name, words: words}, reply)
}

// Refusal returns what NoteRefusal has kept.
func (w *Ways) Refusal(name string, words int) (reply resp.Value, known bool) {
	kept, _ := w.refusals.Load(form{name: name, words: words})
	reply, known = kept.(resp.Value)
	return reply, known
}

// DropsPipelines reports whether the server fails to answer each command of a pipeline.
func (w *Ways) DropsPipelines() bool { return w.dropsPipelines.Load() }

// ClosesAfterError reports whether it ends a connection with each error reply.
func (w *Ways) ClosesAfterError() bool { return w.closesAfterError.Load() }

// OneAtATime reports whether a command must wait for the reply to the one before it.
func (w *Ways) OneAtATime() bool { return w.DropsPipelines() || w.ClosesAfterError() }

// LearnWays asks the server about them, once for a target and its siblings. The key must be the run's own, and hold a string.
func (c *Conn) LearnWays(ctx context.Context, key string) error {
	if c.dialer.Ways.learnt.Swap(true) {
		return nil
	}
	if err := c.learnPipelining(ctx, key); err != nil || c.dialer.Proxy.Seen() {
		return err
	}
	asker, err := c.twin(ctx)
	if err != nil {
		return err
	}
	defer asker.Close()
	asker.isTrial, asker.warden = false, c.warden
	return asker.learnUnknownError(ctx, key)
}

// learnPipelining does not take a server that has stalled once for one that drops commands.
func (c *Conn) learnPipelining(ctx context.Context, key string) error {
	for range 2 {
		trial, err := c.twin(ctx)
		if err != nil {
			return err
		}
		answered := trial.answersPipeline(ctx, key)
		trial.Close()
		if answered {
			return nil
		}
		if _, err := c.Do(ctx, "PING"); err != nil {
			return err
		}
	}
	c.dialer.Ways.dropsPipelines.Store(true)
	return nil
}

// answersPipeline needs no timeout to see that a command was dropped: the reply to a later one comes in its place.
func (c *Conn) answersPipeline(ctx context.Context, key string) bool {
	c.queue("PING")
	c.queue("DEL", key+":pipeline")
	c.mustPipeline = true
	first, err := c.Receive(ctx)
	if err != nil {
		return false
	}
	second, err := c.Do(ctx, "PING")
	if err != nil || second.Kind != resp.Integer && second.String() == first.String() {
		return false
	}
	third, err := c.Receive(ctx)
	return err == nil && third.String() == first.String()
}

func (c *Conn) goesOneAtATime() bool { return c.dialer.Ways.OneAtATime() && !c.mustPipeline }

// IsCut reports whether the server has closed the connection after an error. The next command
// goes on a new one, which has the same login, database and protocol, and no other state.
func (c *Conn) IsCut() bool { return c.erred && c.dialer.Ways.ClosesAfterError() }

func (c *Conn) reopen(ctx context.Context) error {
	fresh, err := c.twin(ctx)
	if err == nil {
		c.takeOver(fresh)
	}
	return err
}

// recoverFromCut is for the first connection that is found closed after an error. It has the commands under way sent
// again if an error ends a second connection too, while a third lives on: a crash would end that witness as well.
func (c *Conn) recoverFromCut(ctx context.Context, err error) bool {
	if !errors.Is(err, ErrClosed) || !c.erred || c.isTrial {
		return false
	}
	witness, err := c.twin(ctx)
	if err != nil {
		return false
	}
	defer witness.Close()
	if !c.errorEndsTwin(ctx) || !witness.isAlive(ctx) {
		return false
	}
	c.dialer.Ways.closesAfterError.Store(true)
	return c.reopen(ctx) == nil
}

func (c *Conn) errorEndsTwin(ctx context.Context) bool {
	trial, err := c.twin(ctx)
	if err != nil {
		return false
	}
	defer trial.Close()
	if _, err := trial.Call(ctx, noSuchCommand); !resp.IsServerError(err) {
		return false
	}
	_, err = trial.Do(ctx, "PING")
	return errors.Is(err, ErrClosed)
}
