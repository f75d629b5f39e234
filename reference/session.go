package reference

import (
	"errors"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/reference/internal/dict"
	"github.com/evictbench/evictbench/reference/internal/wire"
	"github.com/evictbench/evictbench/reference/store"
)

// Session is one client of an Engine: its database, protocol, transaction and
// subscriptions.
type Session struct {
	engine  *Engine
	id      int64
	link    *link    // nil without a socket
	command *command // the one being run, or else the last

	data    store.Client // its database, and what else the data commands need
	reply   *wire.Writer // that of data
	pushes  []byte       // messages that answer no command
	closing bool

	negotiated3 bool // the client asked for RESP3; a script has its own say in its replies

	name, libraryName, libraryVersion string
	connectedAt, activeAt             int64

	transaction   transaction
	subscriptions [subscriptionKinds]dict.Dict[struct{}]
	tracking      tracking

	waiting *wait // nil unless the client is blocked
}

// NewSession connects a client, which starts in RESP2 on database 0.
func (e *Engine) NewSession() *Session {
	e.lastClient++
	c := &Session{engine: e, id: e.lastClient}
	c.data, c.reply = e.newClient(c), &c.data.Reply
	e.sessions[c.id] = c
	e.stats.connections++
	return c
}

// Do runs a command at now, in Unix ms, and returns its reply as it would be on
// the wire. SUBSCRIBE and its kin reply once for each channel. Do returns nil
// without arguments, and once the session is closed. A blocking command never
// waits here: if it finds nothing, it replies as it would inside MULTI.
func (c *Session) Do(now int64, args ...string) []byte {
	if len(args) == 0 || c.closing {
		return nil
	}
	words := make([][]byte, len(args))
	for i, arg := range args {
		words[i] = []byte(arg)
	}
	c.execute(now, words)
	reply := c.reply.Out
	if c.reply.Out = nil; c.closing {
		c.Close()
	}
	return reply
}

// Pushes returns the published messages, keyspace events and invalidations that
// have arrived since the last call, as they would be on the wire.
func (c *Session) Pushes() []byte {
	pushes := c.pushes
	c.pushes = nil
	return pushes
}

// Close disconnects the client.
func (c *Session) Close() {
	c.unblock()
	c.reset()
	c.closing, c.reply.Out, c.pushes = true, nil, nil
	delete(c.engine.sessions, c.id)
}

func (c *Session) reset() {
	c.endTransaction()
	c.stopTracking()
	for kind := range subscriptionKinds {
		for _, name := range c.subscriptions[kind].Names() {
			c.unsubscribeFrom(kind, []byte(name))
		}
	}
	c.data.DB, c.data.NoTouch, c.name = 0, false, ""
	c.reply.RESP3, c.negotiated3 = false, false
}

func (c *Session) db() *database { return c.engine.databases[c.data.DB] }

// execute takes a request through the checks that come before any command, in
// the order of Redis: name, arity, memory, subscriber mode, transaction.
func (c *Session) execute(now int64, args [][]byte) {
	c.engine.now, c.activeAt = now, now
	if c.connectedAt == 0 {
		c.connectedAt = now
	}
	cmd, err := c.engine.resolve(args)
	if c.command = cmd; err == nil {
		c.engine.makeRoom()
		c.interleavePushes()
		err = c.admit(cmd, args)
	}
	switch {
	case err != nil:
		c.reject(cmd, err)
	case c.transaction.open && !cmd.unqueued():
		c.enqueue(cmd, args)
	default:
		start := len(c.reply.Out)
		c.call(cmd, args)
		c.limitReply(start)
		c.tracking.commandDone(c)
		if c.data.Unmet != nil {
			c.block(cmd, start)
		}
	}
	if len(c.engine.blocking.changed) > 0 {
		c.engine.serveWaiters()
	}
	c.interleavePushes()
}

const errOutOfMemory wire.Error = "OOM command not allowed when used memory > 'maxmemory'."

func (c *Session) admit(cmd *command, args [][]byte) error {
	if c.engine.room == cache.OutOfMemory && c.mayGrow(cmd, args) {
		return errOutOfMemory
	}
	if c.subscriberOnly() && !cmd.forSubscribers() {
		return wire.Errorf("Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", cmd.name)
	}
	return nil
}

// mayGrow reports whether a request is one to refuse when memory is full.
func (c *Session) mayGrow(cmd *command, args [][]byte) bool {
	if cmd.name == "exec" {
		return slices.ContainsFunc(c.transaction.queue, func(q queued) bool { return c.mayGrow(q.command, q.args) })
	}
	return cmd.is(commands.Grows) || cmd.is(commands.Script) && c.scriptMayGrow(cmd, args[1])
}

// reject answers a request that never began, which dooms an open transaction.
func (c *Session) reject(cmd *command, err error) {
	c.transaction.doomed = c.transaction.open
	if cmd != nil {
		cmd.rejected++
	}
	if cmd != nil && cmd.name == "exec" {
		c.endTransaction()
		err = wire.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
	}
	c.replyError(err)
}

// call runs a command that has been admitted, for a client, a transaction or a script.
func (c *Session) call(cmd *command, args [][]byte) {
	caller := c.command
	c.command = cmd
	if err := c.run(cmd, args); err != nil {
		cmd.failed++
		c.replyError(err)
	}
	c.command = caller
	cmd.calls++
	c.engine.stats.commands++
}

func (c *Session) run(cmd *command, args [][]byte) error {
	if cmd.onData == nil {
		return cmd.run(c, args)
	}
	c.data.Now, c.data.Command = c.engine.now, cmd.name
	return cmd.onData(&c.data, args)
}

// push sends a message that answers no command: write appends it as if it were
// a reply, and it is set aside so that it never lands inside one.
func (c *Session) push(write func()) {
	if c.link != nil && len(c.pushes) == 0 {
		c.engine.pushedTo = append(c.engine.pushedTo, c)
	}
	out, resp3 := c.reply.Out, c.reply.RESP3
	c.reply.Out, c.reply.RESP3 = c.pushes, c.negotiated3
	write()
	c.pushes, c.reply.Out, c.reply.RESP3 = c.reply.Out, out, resp3
}

// interleavePushes puts a connection's pushes in line with its replies.
func (c *Session) interleavePushes() {
	if len(c.pushes) > 0 && c.link != nil {
		c.reply.Out = append(c.reply.Out, c.pushes...)
		c.pushes = nil
	}
}

func (c *Session) replyError(err error) {
	text := wire.OneLine(err.Error())
	if _, counted := errors.AsType[countedError](err); !counted {
		c.engine.stats.countError(resp.ServerError(text).Class())
	}
	c.reply.Out = resp.AppendLine(c.reply.Out, resp.Error, text)
}

// limitReply replaces the reply that begins at start if it was cut short.
func (c *Session) limitReply(start int) {
	if len(c.reply.Out) > wire.MaxReplyBytes {
		c.reply.Out = c.reply.Out[:start]
		c.replyError(wire.Errorf("reply is over the limit of 1 GiB"))
	}
}
