package session

import (
	"slices"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// readAhead is a read that goes in one write with the command before it.
type readAhead struct {
	before, read []string
	reply        *resp.Value // once it has come
}

// ReadAtOnce has a read follow a command with no round trip between them, where the connection allows.
// Each is still given to Do, in its turn.
func (cs *Clients) ReadAtOnce(index int, command, read []string) {
	if c := cs.conns[index]; c != nil && !c.dirty && !c.queuing && !cs.Stage.Target.Ways().OneAtATime() {
		c.ahead = &readAhead{before: command, read: read}
	}
}

// exchange sends a command, unless its reply has been read ahead.
func (cs *Clients) exchange(c *connection, args []string) (resp.Value, error) {
	ahead := c.ahead
	c.ahead = nil
	switch {
	case ahead != nil && ahead.reply != nil && slices.Equal(args, ahead.read):
		return *ahead.reply, nil
	case ahead == nil || ahead.reply != nil || !slices.Equal(args, ahead.before):
		return cs.watch.inTurn(cs.ctx, cs.trail, c.Conn, args)
	}
	both := [][]string{args, ahead.read}
	var replies []resp.Value
	err := cs.watch.during(cs.ctx, cs.trail, both, func() (err error) {
		replies, err = c.Pipeline(cs.ctx, len(both), len(both), func(i int) []string { return both[i] })
		return err
	})
	if err != nil {
		return resp.Value{}, err
	}
	if replies[0].Err() == nil { // or else something may be sent in its place
		ahead.reply, c.ahead = &replies[1], ahead
	}
	return replies[0], nil
}
