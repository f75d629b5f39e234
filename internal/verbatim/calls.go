package verbatim

import (
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/workloads"
)

// A Call is commands that are sent together, and count as one request.
type Call struct {
	// Client numbers the capture's connections in order of first use.
	Client  int
	Command int // an index into Plan.Commands
	Replies int
	// Key is the first that it names, or nil.
	Key  []byte
	RESP []byte
	// ReadOnly says that a replica can serve it.
	ReadOnly bool
	// Touches has a hash of each key that it uses. Two calls that share one must keep their order, unless both are ReadOnly.
	Touches []uint64
}

// Replay reads the capture again, and gives each of its calls to visit, until that returns an error.
// A deadline that is a Unix time is moved by as much as its command, which sentAt says when it is sent.
func (p *Plan) Replay(stream *workloads.Stream, sentAt func(time.Duration) time.Time, visit func(Call) error) error {
	clients, left := map[string]int{}, p.Calls
	numbered := 0
	var draft Call
	var bytes slab[byte]
	var touches slab[uint64]
	_, err := readUnits(stream, func(u *unit) error {
		if !u.keepSendable() || left == 0 {
			return nil // a capture that has grown since is replayed as far as it was surveyed
		}
		left--
		client, known := clients[u.client]
		if !known {
			const mostClients = 1 << 20
			if len(clients) == mostClients {
				clear(clients)
			}
			client, clients[u.client] = numbered, numbered
			numbered++
		}
		p.draft(&draft, u, sentAt(u.time))
		call := draft
		call.Client, call.Key, call.RESP, call.Touches = client, bytes.clone(draft.Key), bytes.clone(draft.RESP), touches.clone(draft.Touches)
		return visit(call)
	})
	return err
}

// draft writes a unit over an earlier call, whose memory it uses again.
func (p *Plan) draft(call *Call, u *unit, sent time.Time) {
	*call = Call{Command: p.kindOf(u), ReadOnly: len(u.commands) > 0, Key: call.Key[:0], RESP: call.RESP[:0], Touches: call.Touches[:0]}
	end := u.end
	if end == "" && u.commands[0].waits() {
		end = "EXEC" // in a transaction it does not wait, and so does not count its wait as latency
	}
	if end != "" {
		call.add("MULTI")
	}
	for _, c := range u.commands {
		call.touch(p.prefix, c)
		call.ReadOnly = call.ReadOnly && c.is(commands.Reads)
		if runsScript(c) {
			call.add(p.scripts.call(c, p.prefix, sent)...)
		} else {
			call.addRenamed(c, p.prefix, sent)
		}
		if c.row.Name == "WATCH" {
			// The capture shows which transactions won, and they must win again, whoever shares their connection.
			call.add("UNWATCH")
		}
	}
	if end != "" {
		call.add(end)
	}
}

func (call *Call) add(words ...string) {
	const mostFraming = 16 // of a word
	size := mostFraming
	for _, word := range words {
		size += len(word) + mostFraming
	}
	call.RESP = slices.Grow(call.RESP, size)
	call.RESP, call.Replies = resp.AppendCommand(call.RESP, words...), call.Replies+1
}

// addRenamed is add of c.renamed, without a copy of the words where only keys change.
func (call *Call) addRenamed(c *command, prefix string, sent time.Time) {
	if d, found := c.row.Deadline(c.Words); found && d.Unix {
		call.add(c.renamed(prefix, sent)...)
		return
	}
	prefix, places := prefixIn(prefix, c.DB), c.keys()
	out := resp.AppendHeader(call.RESP, resp.Array, int64(len(c.Words)))
	for i, word := range c.Words {
		lead := ""
		if len(places) > 0 && places[0] == i {
			lead, places = prefix, places[1:]
		}
		out = resp.AppendHeader(out, resp.Bulk, int64(len(lead)+len(word)))
		out = append(append(append(out, lead...), word...), "\r\n"...)
	}
	call.RESP, call.Replies = out, call.Replies+1
}

func (call *Call) touch(prefix string, c *command) {
	for _, place := range c.keys() {
		if len(call.Key) == 0 {
			call.Key = append(append(call.Key, prefixIn(prefix, c.DB)...), c.Words[place]...)
		}
		if !c.is(commands.Passive) {
			call.Touches = append(call.Touches, c.keyID(place))
		}
	}
	for _, inner := range c.inner {
		if inner.confined() {
			call.touch(prefix, inner)
		}
	}
}
