package wire

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// This file finds out how a server says that it lacks a command, in whatever words.

// unknownError is what a server says to a command that it lacks, if Redis's words are not among those.
type unknownError struct {
	// kind is not always that of an error.
	kind resp.Kind
	// text is in lower case, and has noSuchCommand where the server repeats the name.
	text string
	// goesOn says that more may follow the text, such as the arguments.
	goesOn bool
	// lacks is set if the server says the same of other mistakes. It takes a name in lower case.
	lacks func(name string) bool
}

func (u *unknownError) fits(name string, reply resp.Value) bool {
	if reply.Kind != u.kind {
		return false
	}
	name = strings.ToLower(name)
	rest, begins := strings.CutPrefix(strings.ToLower(reply.Text), strings.ReplaceAll(u.text, noSuchCommand, name))
	return begins && (rest == "" || u.goesOn) && (u.lacks == nil || u.lacks(name))
}

// inRedisWords lets a missing command be recognised in the same way on every server.
func (w *Ways) inRedisWords(args []string, reply resp.Value) resp.Value {
	if unknown := w.unknown.Load(); unknown != nil && unknown.fits(args[0], reply) {
		return *droppedReply(args, reply.Text)
	}
	return reply
}

// learnUnknownError sends two names that cannot exist, and keeps what the replies have in common.
func (c *Conn) learnUnknownError(ctx context.Context, key string) error {
	const shortestStatus = len("OK") + 1
	var texts []string
	var kind resp.Kind
	for _, args := range [][]string{{noSuchCommand}, {"WITHOUTANYDOUBTNONE", key}} {
		reply, err := c.Do(ctx, args...)
		if kind = reply.Kind; err != nil || reply.Err() == nil && kind != resp.Simple {
			return err
		}
		texts = append(texts, strings.ReplaceAll(strings.ToLower(reply.Text), strings.ToLower(args[0]), noSuchCommand))
	}
	unknown := &unknownError{kind: kind, text: commonStart(texts[0], texts[1]), goesOn: texts[0] != texts[1]}
	if kind == resp.Error && strings.HasPrefix(unknown.text, "err unknown command") || kind == resp.Simple && len(unknown.text) < shortestStatus {
		return nil
	}
	// None has too few arguments, on which a young server may crash.
	confused, err := c.thoseThatGet(ctx, unknown, key+":mistake", "SET key v PX x", "SET key v NOSUCHOPTION", "GET key key")
	if err == nil && len(confused) > 0 {
		unknown.lacks, err = c.askWhatItLacks(ctx, unknown, key+":missing")
	}
	if err == nil {
		c.dialer.Ways.unknown.Store(unknown)
	}
	return err
}

// plainCalls work on any server that has the command, and write nothing, since their key is missing.
var plainCalls = []string{
	"DUMP key", "ECHO key", "EXISTS key", "EXPIRE key 1", "EXPIREAT key 1", "EXPIRETIME key", "GETDEL key", "GETEX key", "HGETALL key",
	"LLEN key", "MGET key", "PERSIST key", "PEXPIRE key 1", "PEXPIREAT key 1", "PEXPIRETIME key", "PTTL key", "SCARD key", "STRLEN key",
	"TIME", "TOUCH key", "TTL key", "TYPE key", "UNLINK key", "ZCARD key",
}

// askWhatItLacks is for a server with one error for everything. Where it has no table of
// commands, only those that refuse a plain call are known to be missing.
func (c *Conn) askWhatItLacks(ctx context.Context, unknown *unknownError, key string) (func(name string) bool, error) {
	table, err := c.Do(ctx, "COMMAND")
	if err != nil {
		return nil, fmt.Errorf("asking for its commands: %w", err)
	}
	listed := map[string]bool{}
	for _, row := range table.Elems {
		if len(row.Elems) > 0 {
			listed[strings.ToLower(row.Elems[0].Text)] = true
		}
	}
	if listed["get"] {
		return func(name string) bool { return !listed[name] }, nil
	}
	refused, err := c.thoseThatGet(ctx, unknown, key, plainCalls...)
	return func(name string) bool { return slices.Contains(refused, name) }, err
}

// thoseThatGet sends calls, in which "key" stands for the key, and returns the names of those that get the error.
func (c *Conn) thoseThatGet(ctx context.Context, unknown *unknownError, key string, calls ...string) (names []string, _ error) {
	for _, call := range calls {
		args := strings.Fields(call)
		for i := range args {
			if args[i] == "key" {
				args[i] = key
			}
		}
		reply, err := c.Do(ctx, args...)
		if err != nil {
			return nil, err
		}
		if unknown.fits(args[0], reply) {
			names = append(names, strings.ToLower(args[0]))
		}
	}
	return names, nil
}

func commonStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
