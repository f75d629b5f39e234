package priority

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/rueidis"
)

const (
	// checkEvery is how often a listener makes sure that its node still holds
	// the index and still sends events. It is also the time allowed for an answer.
	checkEvery = 5 * time.Second
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// Listen takes deleted, expired and evicted keys out of the index until ctx
// ends, and then returns ctx's error. The cap holds without it, but keys that
// have gone keep their places. One listener serves all clients of a cache, and
// more do no harm.
//
// Events are lost while it is disconnected, so it reconciles each time that it
// has connected. If status is not nil, Listen calls it with nil once the index
// is in step, and with the cause each time that it has to connect again.
//
// It returns [ErrNotificationsOff] if the server does not send the events, and
// [rueidis.ErrClosing] once the client is closed. It changes no setting.
func (c *Cache) Listen(ctx context.Context, status func(error)) error {
	if status == nil {
		status = func(error) {}
	}
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := c.follow(ctx, func() {
			wait = firstRetry
			status(nil)
		})
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrNotificationsOff), errors.Is(err, rueidis.ErrClosing):
			return err
		}
		status(fmt.Errorf("priority: listen: %w", err))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// follow serves one connection, and returns what ended it.
func (c *Cache) follow(ctx context.Context, inStep func()) error {
	node, _ := c.client.Dedicate()
	defer node.Close()
	feed := newFeed(c, node)
	// Subscribing before reconciling leaves no gap between the two.
	if err := within(ctx, checkEvery, feed.subscribe); err != nil {
		return err
	}
	if err := c.Reconcile(ctx); err != nil {
		return err
	}
	inStep()

	check := time.NewTicker(checkEvery)
	defer check.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case cause := <-feed.closed:
			err = cmp.Or(cause, errors.New("the connection was closed"))
		case key := <-feed.gone:
			err = c.sync(ctx, feed.drain(key))
		case <-feed.outOfStep:
			err = c.Reconcile(ctx)
		case <-check.C:
			err = within(ctx, checkEvery, feed.check)
		}
		if err != nil {
			return err
		}
	}
}

func within(ctx context.Context, limit time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return step(ctx)
}
