package load

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/rueidis"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/workloads"
)

// library sends through one shared rueidis client, as an application does. Each
// link is a goroutine that makes one call at a time; rueidis pipelines and routes them.
type library struct{ *mailbox }

func (lib library) dial(ctx context.Context, _ string, _ connector) (port, error) {
	ctx, cancel := context.WithTimeout(ctx, lib.w.target.Timeout())
	defer cancel()
	client, err := lib.w.library.borrow(0)
	if err != nil {
		return nil, plainly(err)
	}
	defer client.giveBack()
	if err := client.Do(ctx, client.B().Ping().Build()).NonRedisError(); err != nil {
		return nil, plainly(err)
	}
	if lib.w.mustTakeWrites("") {
		err := client.Do(ctx, client.B().Del().Key(lib.w.unusedKey()).Build()).Error()
		if err != nil && saysReadOnly([]byte(err.Error())) {
			return nil, errDemoted
		}
	}
	return &caller{sender: lib.newSender(), calls: make(chan workloads.Call, 1)}, nil
}

type caller struct {
	sender
	calls chan workloads.Call
}

func (c *caller) bind(l *link) error {
	c.link = l
	go c.callAll()
	return nil
}

func (c *caller) send([]byte) error {
	c.calls <- c.link.pending.first().call
	return nil
}

func (c *caller) close() {
	close(c.closed)
	close(c.calls)
}

func (c *caller) callAll() {
	defer panics.Handle(c.box.w.abort)
	var reply []byte
	for call := range c.calls {
		client, err := c.box.w.library.borrow(1)
		if err != nil {
			c.post(nil, err)
			return
		}
		result := c.do(client, c.box.w.encoder.Args(call))
		client.giveBack()
		message, _ := result.ToMessage() // its error is either the next line's, or is in the message
		reply = appendOutline(reply[:0], &message)
		if !c.post(reply, result.NonRedisError()) {
			return
		}
	}
}

// do sends a script's text if the server lacks it, as rueidis's own Lua type does.
func (c *caller) do(client rueidis.Client, args []string) rueidis.RedisResult {
	result := client.Do(context.Background(), c.build(client, args))
	if refusal, ok := rueidis.IsRedisErr(result.Error()); ok && refusal.IsNoScript() {
		if args, known := withText(args, c.box.w.scripts); known {
			return client.Do(context.Background(), c.build(client, args))
		}
	}
	return result
}

func (c *caller) build(client rueidis.Client, args []string) rueidis.Completed {
	w := c.box.w
	key := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, w.target.Prefix()) })
	if key < 0 {
		return client.B().Arbitrary(args...).Build()
	}
	return client.B().Arbitrary(args[:key]...).Keys(args[key]).Args(args[key+1:]...).Build()
}

// appendOutline writes a reply in RESP2, with only what the accounts look at.
func appendOutline(dst []byte, m *rueidis.RedisMessage) []byte {
	if m.IsNil() {
		return resp.AppendHeader(dst, resp.Bulk, -1)
	}
	if err := m.Error(); err != nil {
		return resp.AppendLine(dst, resp.Error, strings.Join(strings.Fields(err.Error()), " "))
	}
	switch {
	case m.IsInt64():
		n, _ := m.ToInt64()
		return resp.AppendHeader(dst, resp.Integer, n)
	case m.IsMap():
		if fields, _ := m.ToMap(); len(fields) == 0 {
			return resp.AppendHeader(dst, resp.Array, 0)
		}
	case m.IsArray():
		elements, _ := m.ToArray()
		dst = resp.AppendHeader(dst, resp.Array, int64(len(elements)))
		for i := range elements {
			dst = appendOutline(dst, &elements[i])
		}
		return dst
	}
	return append(resp.AppendHeader(dst, resp.Bulk, 0), "\r\n"...)
}
