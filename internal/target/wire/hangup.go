package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// A proxy such as twemproxy has no error for a command that it lacks: it closes the
// connection. This file tells that from a crash, and turns it into an error reply.

// housekeeping are the commands that proxies commonly lack, and that are safe to send twice.
var housekeeping = strings.Fields("CLIENT CLUSTER COMMAND CONFIG DBSIZE HELLO INFO KEYS MEMORY MULTI OBJECT RANDOMKEY READONLY ROLE SCAN SELECT TIME")

// noSuchCommand shows what a peer does with a command that it does not know.
const noSuchCommand = "NOSUCHCOMMAND"

// A form is what a proxy decides by. Twemproxy takes EXPIRE with three words
// and not with four, and a script only if it names a key.
type form struct {
	name    string
	words   int // 0 for a script
	keyless bool
}

func formOf(args []string) form {
	if row := commands.Find(args); row != nil && row.Is(commands.Script) && len(args) > 3 {
		return form{name: row.Name, keyless: args[2] == "0"}
	}
	return form{name: shownName(args), words: len(args)}
}

// shownName is a command's name, with its subcommand if it has one. It never holds an argument.
func shownName(args []string) string {
	if row := commands.Find(args); row != nil {
		return strings.ReplaceAll(row.Name, "|", " ")
	}
	const longest = 40
	return strings.ToUpper(args[0][:min(len(args[0]), longest)])
}

func hangUpReason(args []string) string {
	name := shownName(args)
	if row := commands.Find(args); row != nil && !row.Takes(len(args)) {
		return "the server closes the connection on a wrong number of arguments"
	}
	if formOf(args).keyless {
		name += " with no key"
	} else if !slices.Contains(housekeeping, strings.ToUpper(args[0])) {
		name = "this form of " + name
	}
	return "the server closes the connection on " + name
}

// droppedReply stands for the reply to a command that does not get through.
func droppedReply(args []string, reason string) *resp.Value {
	return &resp.Value{Kind: resp.Error, Text: fmt.Sprintf("ERR unknown command '%s': %s", strings.ToUpper(args[0]), reason)}
}

// recoverFrom connects again if the peer has hung up on one of the commands under way. None
// of them can be known to have run, so each then gets that command's error as its reply.
func (c *Conn) recoverFrom(ctx context.Context, err error) bool {
	const mostTried = 8
	if !errors.Is(err, ErrClosed) || c.isTrial {
		return false
	}
	var tried []form
	for _, r := range c.owed {
		if r.reply != nil || slices.Contains(tried, formOf(r.args)) || len(tried) == mostTried {
			continue
		}
		tried = append(tried, formOf(r.args))
		fresh := c.confirmHangUp(ctx, r.args)
		if fresh == nil {
			continue
		}
		c.dialer.Proxy.hangUps.Store(formOf(r.args), true)
		c.dialer.Proxy.seen.Store(true)
		c.takeOver(fresh)
		for i := range c.owed {
			c.owed[i].reply = droppedReply(r.args, hangUpReason(r.args))
		}
		return true
	}
	return false
}

// confirmHangUp returns a new connection if the command ends a second one too, while a third
// lives on. A crash would end that witness as well, however soon the server were back.
//
// A peer that has an error for unknown commands, and hangs up on a command with keys, has a fault.
func (c *Conn) confirmHangUp(ctx context.Context, args []string) *Conn {
	witness, err := c.twin(ctx)
	if err != nil {
		return nil
	}
	mayLack := func() bool {
		return c.dialer.Proxy.Seen() || slices.Contains(housekeeping, strings.ToUpper(args[0])) || c.endsTwin(ctx, []string{noSuchCommand})
	}
	if witness.isAlive(ctx) && mayLack() && c.endsTwin(ctx, args) && witness.isAlive(ctx) {
		return witness
	}
	witness.Close()
	return nil
}

func (c *Conn) endsTwin(ctx context.Context, args []string) bool {
	trial, err := c.twin(ctx)
	if err != nil {
		return false
	}
	defer trial.Close()
	trial.owed = []request{{args: args}}
	_, err = trial.Receive(ctx)
	return errors.Is(err, ErrClosed)
}

func (c *Conn) isAlive(ctx context.Context) bool {
	_, err := c.Do(ctx, "PING")
	return err == nil
}

// takeOver goes on with a twin's socket, on which no command is under way.
func (c *Conn) takeOver(twin *Conn) {
	c.net.Close()
	c.net, c.replies, c.sent, c.erred = twin.net, twin.replies, 0, false
}

// twin opens a connection to the same node, with the same login, database and protocol.
func (c *Conn) twin(ctx context.Context) (*Conn, error) {
	twin, err := c.dialer.Connect(ctx, c.addr)
	if err != nil {
		return nil, err
	}
	twin.isTrial = true
	for _, args := range c.setup {
		if _, err := twin.Call(ctx, args...); err != nil {
			twin.Close()
			return nil, err
		}
	}
	return twin, nil
}

// noteSetup keeps a command that has changed the connection for good.
func (c *Conn) noteSetup(args []string) {
	same := func(name string) bool { return strings.EqualFold(args[0], name) }
	if slices.ContainsFunc([]string{"AUTH", "HELLO", "SELECT", "READONLY"}, same) {
		c.setup = append(slices.DeleteFunc(c.setup, func(old []string) bool { return same(old[0]) }), slices.Clone(args))
	}
}
