package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// PipelineDepth is small, because a client's buffers count against the limit.
const PipelineDepth = 50

// Clients are the connections of one attempt to one server.
type Clients struct {
	Stage *stage.Stage
	// Counts is INFO as the case began, if the case needs that.
	Counts serverinfo.Info
	// Figures are those whose rise the case judges, as it began.
	Figures map[string]int64
	// Restarted says that the server has since begun to count anew.
	Restarted bool

	ctx    context.Context
	trail  *Trail
	watch  *Watch
	judge  *judge.Judge
	conns  [listenerConn + 1]*connection
	events map[string][]resp.Value // by key, those that have not been judged
}

// connection is a client as a case has left it.
type connection struct {
	*wire.Conn
	inbox      []resp.Value // messages that have come, and are not yet judged
	subscribed bool
	queuing    bool
	fragile    bool     // it has state that a new connection would not be given
	dirty      bool     // it has state that another case must not inherit
	awaited    []string // the command whose reply is left for later
	waiting    bool     // that reply has not been taken
	ahead      *readAhead
}

func (cs *Clients) conn(index int) (*connection, error) {
	if cs.conns[index] == nil {
		c, err := cs.Stage.Pool.Borrow(cs.ctx)
		if err != nil {
			return nil, err
		}
		cs.conns[index] = &connection{Conn: c}
		return cs.conns[index], nil
	}
	c := cs.conns[index]
	if c.hasLostState() {
		return nil, verdict.SkipFor(deviation.ClosesAfterError, "it needs its connection after an error, and the server closes it")
	}
	if c.waiting {
		return c, cs.needPipeline("it sends a command before the reply to the last")
	}
	return c, nil
}

// needPipeline returns a skip if the server gets one command at a time.
func (cs *Clients) needPipeline(why string) error {
	switch ways := cs.Stage.Target.Ways(); {
	case ways.DropsPipelines():
		return verdict.SkipFor(deviation.NoPipelining, why+", and the server takes no pipeline")
	case ways.ClosesAfterError():
		return verdict.SkipFor(deviation.ClosesAfterError, why+", and an error would end the connection")
	}
	return nil
}

// canWork returns a skip for a command with which one server sends a pipeline to another that takes none.
func (cs *Clients) canWork(command string) error {
	if strings.EqualFold(command, "MIGRATE") && cs.Stage.Target.Ways().DropsPipelines() {
		return cs.needPipeline("MIGRATE sends several commands at once")
	}
	return nil
}

func (c *connection) hasLostState() bool {
	return c.IsCut() && (c.fragile || c.queuing || c.subscribed)
}

// isSpoilt reports whether the error that has just come on a connection keeps the case from going on as if it had not.
func (cs *Clients) isSpoilt(index int) bool {
	return cs.conns[index].queuing || cs.conns[index].hasLostState()
}

// Connect opens a connection before its first command.
func (cs *Clients) Connect(index int) error {
	_, err := cs.conn(index)
	return err
}

// IsQueuing reports whether a command on a connection would land in a transaction.
func (cs *Clients) IsQueuing(index int) bool {
	return cs.conns[index] != nil && cs.conns[index].queuing
}

// Release ends the use of every connection. A later command gets a new one.
func (cs *Clients) Release(reusable bool) {
	for _, c := range cs.conns {
		switch {
		case c == nil:
		case reusable && !c.dirty:
			cs.Stage.Pool.GiveBack(c.Conn)
		default:
			cs.leaveTransaction(c)
			c.Close()
		}
	}
	clear(cs.conns[:])
}

// leaveTransaction is for a server that hands a closed connection's state on to the next one.
func (cs *Clients) leaveTransaction(c *connection) {
	const moment = 200 * time.Millisecond
	if c.queuing && !c.IsCut() && c.Queue(cs.ctx, "DISCARD") == nil && c.Flush(cs.ctx) == nil {
		_, _ = c.Await(cs.ctx, moment) // the case has its verdict
	}
}

// Do sends a command, and returns the first thing that is not a message.
func (cs *Clients) Do(index int, args ...string) (resp.Value, error) {
	c, err := cs.conn(index)
	if err != nil {
		return resp.Value{}, err
	}
	name := strings.ToUpper(args[0])
	if err := cs.canWork(name); err != nil {
		return resp.Value{}, err
	}
	c.dirty = c.dirty || commands.Lookup(name).Is(commands.Stateful)
	c.fragile = c.fragile || name == "WATCH" || name == "CLIENT" && c.dirty || name == "SELECT" && c.queuing
	cs.trail.noteDatabases(args)
	reply, err := cs.exchange(c, args)
	for err == nil && c.takesMessage(reply) {
		reply, err = c.Receive(cs.ctx)
	}
	if commands.Lookup(name).Is(commands.Subscribes) && err == nil && reply.Err() == nil && !c.queuing {
		c.subscribed = true
		for range len(args) - 2 { // each further channel has a reply of its own
			if _, err = c.Receive(cs.ctx); err != nil {
				break
			}
		}
	}
	if c.IsCut() && !judge.LacksCommand(reply) { // only the first case to need that command sends it
		cs.judge.Meet(deviation.ClosesAfterError)
	}
	c.queuing = name == "MULTI" || c.queuing && name != "EXEC" && name != "DISCARD"
	return reply, cs.explain(args, err)
}

// explain turns the errors that concern only this case into its verdict.
func (cs *Clients) explain(args []string, err error) error {
	if malformed, ok := errors.AsType[resp.ProtocolError](err); ok {
		return verdict.Failure(resp.JoinWords(args), "a reply in RESP", string(malformed))
	}
	switch {
	case judge.NeedsPermission(err):
		return verdict.Skipf("%v", err)
	case judge.IsRejection(err):
		return verdict.Skipf("the server does not allow CONFIG")
	case err == nil && cs.Stage.Target.Proxy.Drops(args) != "":
		return verdict.Skipf("%s", cs.Stage.Target.Proxy.Drops(args))
	}
	return err
}

// Info returns the default sections of INFO.
func (cs *Clients) Info() (serverinfo.Info, error) {
	c, err := cs.conn(0)
	if err != nil {
		return nil, err
	}
	info, err := c.Info(cs.ctx)
	if judge.IsRejection(err) {
		return nil, cs.Stage.SkipForInfo()
	}
	return info, err
}

// InfoField returns a number from INFO, or a skip if there is none.
func (cs *Clients) InfoField(name string) (int64, error) {
	info, err := cs.Info()
	n, ok := info.Int(name)
	if err == nil && !ok {
		err = verdict.Skipf("INFO has no %s", name)
	}
	return n, err
}

// Pipeline sends a command for each key on a connection, and returns the replies.
func (cs *Clients) Pipeline(conn int, keys []string, command func(key string) []string) ([]resp.Value, error) {
	c, err := cs.conn(conn)
	if err != nil {
		return nil, err
	}
	replies, err := c.Pipeline(cs.ctx, len(keys), PipelineDepth, func(i int) []string { return command(keys[i]) })
	if err != nil {
		return nil, cs.explain(command(keys[0]), err)
	}
	return replies, nil
}

// Flood sends many commands, fast, and returns the place of the first that is refused, or -1.
func (cs *Clients) Flood(conn, times int, command func(i int) []string) (refused int, reply resp.Value, err error) {
	const batch = 1000
	c, err := cs.conn(conn)
	if err := cmp.Or(err, cs.canWork(command(0)[0])); err != nil {
		return -1, reply, err
	}
	for first := 0; first < times; first += batch {
		replies, err := c.Pipeline(cs.ctx, min(batch, times-first), batch, func(i int) []string { return command(first + i) })
		if err != nil {
			return -1, reply, cs.explain(command(first), err)
		}
		if i := slices.IndexFunc(replies, func(reply resp.Value) bool { return reply.Err() != nil }); i >= 0 {
			return first + i, replies[i], nil
		}
	}
	return -1, reply, nil
}
