package reference

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/reference/internal/script"
	"github.com/evictbench/evictbench/reference/internal/wire"
)

// scriptRun is a script in progress. It borrows its client's session.
type scriptRun struct {
	client   *Session
	flags    script.Flags
	readOnly bool
	wrote    atomic.Bool
	stop     context.CancelCauseFunc
	// lastError is the reply to the last command that failed.
	lastError string
}

// countedError is a command's error that a script hands on. INFO has counted it already.
type countedError struct{ error }

func (r *scriptRun) evaluate(s *script.Script, keys, args [][]byte) (resp.Value, error) {
	c, all := r.client, &r.client.engine.scripts
	var ctx context.Context
	ctx, r.stop = context.WithCancelCause(all.lifetime)
	defer r.stop(nil)
	all.running.Store(r)
	defer all.running.Store(nil)

	out, db := c.reply.Out, c.data.DB
	defer func() { c.reply.Out, c.data.DB, c.reply.RESP3 = out, db, c.negotiated3 }()
	c.reply.Out = nil
	limit := time.Duration(min(c.engine.settings.scriptMillis, 1<<30)) * time.Millisecond
	result, err := all.runner.Run(ctx, s, script.Request{Keys: keys, Args: args, Call: r.call, Limit: limit})
	if err != nil && r.lastError != "" && strings.HasPrefix(err.Error(), r.lastError) {
		err = countedError{err}
	}
	return result, err
}

// call is redis.call: it returns the reply as it would be on the wire.
func (r *scriptRun) call(args [][]byte, resp3 bool) []byte {
	c := r.client
	c.reply.Out, c.reply.RESP3 = c.reply.Out[:0], resp3
	if cmd, err := r.admit(args); err != nil {
		c.replyError(err)
	} else {
		c.call(cmd, args)
		c.limitReply(0)
	}
	if text, failed := bytes.CutPrefix(c.reply.Out, []byte("-")); failed {
		r.lastError = string(bytes.TrimSpace(text))
	}
	return c.reply.Out
}

// admit refuses a script without flags for lack of memory only at its first
// write, so that it never stops half done.
func (r *scriptRun) admit(args [][]byte) (*command, error) {
	e := r.client.engine
	cmd, err := e.resolve(args)
	switch {
	case cmd == nil:
		return nil, wire.Errorf("Unknown Redis command called from script")
	case err != nil:
		err = wire.Errorf("Wrong number of args calling Redis command from script")
	case cmd.is(commands.NoScript):
		err = wire.Errorf("This Redis command is not allowed from script")
	case r.readOnly && (cmd.is(commands.Writes) || cmd.name == "publish"):
		err = wire.Errorf("Write commands are not allowed from read-only scripts.")
	case e.room == cache.OutOfMemory && cmd.is(commands.Grows) && !r.flags.Declared && !r.wrote.Load():
		err = errOutOfMemory
	case cmd.is(commands.Writes):
		r.wrote.Store(true)
	}
	if err != nil {
		cmd.rejected++
	}
	return cmd, err
}

// kill is SCRIPT KILL for the running script, and is safe from any goroutine.
// It returns the reply, or nil if no script is running.
func (s *scripts) kill() []byte {
	switch r := s.running.Load(); {
	case r == nil:
		return nil
	case r.wrote.Load():
		return resp.AppendLine(nil, resp.Error, "UNKILLABLE Sorry the script already executed write commands against the dataset. "+
			"It will be stopped at busy-reply-threshold.")
	default:
		r.stop(errors.New("Script killed by user with SCRIPT KILL...")) //nolint:staticcheck,revive // the words of Redis
		return resp.AppendLine(nil, resp.Simple, "OK")
	}
}

// replyWith writes a script's result in the client's protocol.
func (c *Session) replyWith(v resp.Value) {
	switch v.Kind {
	case resp.Null:
		c.reply.Null()
	case resp.Error:
		c.replyError(wire.Error(v.Text))
	case resp.Simple:
		c.reply.Status(wire.OneLine(v.Text))
	case resp.Bulk:
		c.reply.String(v.Text)
	case resp.Double, resp.BigNumber:
		c.reply.Numeral(v.Kind, wire.OneLine(v.Text))
	case resp.Verbatim:
		c.reply.Verbatim(v.Text[:3], v.Text[4:])
	case resp.Integer, resp.Boolean:
		if c.reply.RESP3 {
			c.reply.Out = resp.AppendValue(c.reply.Out, v)
		} else {
			c.reply.Int(v.Int)
		}
	default:
		count := len(v.Elems)
		if v.Kind == resp.Map {
			count /= 2
		}
		c.reply.Aggregate(v.Kind, count)
		for _, elem := range v.Elems {
			c.replyWith(elem)
		}
	}
}
