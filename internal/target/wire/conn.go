// Package wire has the connections to a server: dialling, logging in, pipelines, and what a proxy hides.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
)

// Conn is a RESP connection. One goroutine uses it at a time. After an error that
// is not a safety.Refusal or a resp.ServerError, close it.
type Conn struct {
	dialer  *Dialer
	warden  Warden // nil for the code that carries out the safety rules
	addr    string
	net     net.Conn
	replies *resp.Reader
	out     []byte // a buffer

	owed         []request  // the commands whose replies have not been taken
	sent         int        // how many of the first of those need no more sending
	setup        [][]string // see noteSetup
	erred        bool       // the last thing read was an error reply
	isTrial      bool       // it is not opened again when the peer hangs up
	mustPipeline bool       // to find out whether the server can
}

// request is a command that was queued.
type request struct {
	args  []string
	reply *resp.Value // set if none will come from the server
	// unasked says that its reply is not the caller's.
	unasked bool
}

// Queue adds a command to the pipeline that Flush or Receive will send.
// The words must not change until its reply has come.
func (c *Conn) Queue(ctx context.Context, args ...string) error {
	if c.warden != nil {
		if err := c.warden.Admit(ctx, args); err != nil {
			return err
		}
	}
	c.queue(args...)
	return nil
}

func (c *Conn) queue(args ...string) {
	r := request{args: args}
	if reason := c.dialer.Proxy.Drops(args); reason != "" {
		r.reply = droppedReply(args, reason)
	}
	c.owed = append(c.owed, r)
	if login := c.dialer.Login; r.reply == nil && login.Given() && strings.EqualFold(args[0], "RESET") { // which logs the connection out
		c.owed = append(c.owed, request{args: authCommand(login), unasked: true})
	}
}

// Flush sends the queued commands. To a server that takes one at a time, each goes once the one before it has its reply.
func (c *Conn) Flush(ctx context.Context) error {
	for c.sent < len(c.owed) && (c.sent == 0 || !c.goesOneAtATime()) {
		if c.IsCut() {
			if err := c.reopen(ctx); err != nil {
				return err
			}
		}
		if err := c.within(ctx, c.dialer.Timeout(), c.write); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) write() (err error) {
	end := len(c.owed)
	if c.goesOneAtATime() {
		end = c.sent + 1
	}
	c.out = c.out[:0]
	for _, r := range c.owed[c.sent:end] {
		if r.reply == nil {
			c.out = resp.AppendCommand(c.out, r.args...)
		}
	}
	if c.sent = end; len(c.out) > 0 {
		_, err = c.net.Write(c.out)
	}
	return err
}

// Receive sends the queued commands and returns the next reply. An error
// reply is a Value, not an error.
func (c *Conn) Receive(ctx context.Context) (resp.Value, error) {
	var reply [1]resp.Value
	err := c.receiveInto(ctx, reply[:])
	return reply[0], err
}

func (c *Conn) receiveInto(ctx context.Context, replies []resp.Value) (err error) {
	wanted := func() bool { return len(replies) > 0 || len(c.owed) > 0 && c.owed[0].unasked }
	for err == nil && wanted() { // again after a hang-up, and for each command that goes by itself
		if err := c.Flush(ctx); err != nil {
			return err
		}
		err = c.within(ctx, c.dialer.Timeout(), func() error {
			for wanted() && (c.sent > 0 || len(c.owed) == 0) {
				unasked := len(c.owed) > 0 && c.owed[0].unasked // a refusal shows at the next command
				reply, err := c.next()
				if err != nil {
					return err
				}
				if !unasked {
					replies[0], replies = reply, replies[1:]
				}
			}
			return nil
		})
	}
	return err
}

// next reads a reply or a message.
func (c *Conn) next() (resp.Value, error) {
	if c.hasStandIn() {
		return *c.takeOwed().reply, nil
	}
	reply, err := c.replies.Read()
	if err == nil {
		c.erred, err = reply.Err() != nil, c.dialer.Proxy.backendLoss(reply)
	}
	if err != nil || len(c.owed) == 0 {
		return reply, err
	}
	args := c.owed[0].args
	if reply.Kind == resp.Push && !strings.HasSuffix(strings.ToUpper(args[0]), "SUBSCRIBE") {
		return reply, nil
	}
	c.takeOwed()
	reply = c.dialer.Ways.inRedisWords(args, reply)
	if reply.Elems != nil || reply.Kind == resp.Simple && reply.Text == "OK" {
		c.noteSetup(args)
	}
	return reply, nil
}

func (c *Conn) takeOwed() request {
	first := c.owed[0]
	c.owed, c.sent = c.owed[1:], max(c.sent-1, 0)
	return first
}

func (c *Conn) hasStandIn() bool { return len(c.owed) > 0 && c.owed[0].reply != nil }

// Await reports whether a reply or message begins within wait. The connection
// stays usable when none does.
func (c *Conn) Await(ctx context.Context, wait time.Duration) (bool, error) {
	if err := c.Flush(ctx); err != nil || c.hasStandIn() {
		return err == nil, err
	}
	arrived := false
	err := c.within(ctx, wait, func() error {
		err := c.replies.Wait()
		if arrived = err == nil; errors.Is(err, os.ErrDeadlineExceeded) {
			return ctx.Err()
		}
		return err
	})
	return arrived || c.hasStandIn(), err
}

// Do sends a command and returns its reply. An error reply is a Value, not an error.
func (c *Conn) Do(ctx context.Context, args ...string) (resp.Value, error) {
	if err := c.Queue(ctx, args...); err != nil {
		return resp.Value{}, err
	}
	return c.Receive(ctx)
}

// Call is Do for a command that should work: an error reply is a resp.ServerError.
func (c *Conn) Call(ctx context.Context, args ...string) (resp.Value, error) {
	reply, err := c.Do(ctx, args...)
	if err == nil {
		err = reply.Err()
	}
	return reply, err
}

// Info returns one section of INFO, or with no argument the default ones.
func (c *Conn) Info(ctx context.Context, section ...string) (serverinfo.Info, error) {
	reply, err := c.Call(ctx, append([]string{"INFO"}, section...)...)
	if err != nil {
		return nil, err
	}
	return serverinfo.Parse(reply.Text), nil
}

// within runs io until it ends, the time is up or ctx is cancelled. Its error names the command
// under way. There is none if the peer has only hung up on a command that it lacks.
func (c *Conn) within(ctx context.Context, limit time.Duration, io func() error) error {
	err := c.timed(ctx, limit, io)
	switch {
	case err == nil || ctx.Err() != nil || len(c.owed) == 0:
		return err
	case c.recoverFromCut(ctx, err), c.recoverFrom(ctx, err):
		return nil
	}
	return fmt.Errorf("at %s: %w", shownName(c.owed[0].args), err)
}

func (c *Conn) timed(ctx context.Context, limit time.Duration, io func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := c.net.SetDeadline(time.Now().Add(limit)); err != nil {
		return c.dialer.Explain(ctx, err)
	}
	socket := c.net
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })()
	return c.dialer.Explain(ctx, io())
}

// Detach hands over the socket, with no deadline and no reply outstanding. The
// caller must then send only key commands, on keys under the run's prefix: see keyspace.Log.
func (c *Conn) Detach() net.Conn {
	c.warden.Detached()
	_ = c.net.SetDeadline(time.Time{}) // a broken socket shows at its first use
	return c.net
}

// Close ends the connection.
func (c *Conn) Close() error { return c.net.Close() }
