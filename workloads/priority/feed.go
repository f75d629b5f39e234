package priority

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// ErrNotificationsOff means that the server does not send the keyspace events
// that [Cache.Listen] needs.
var ErrNotificationsOff = errors.New("priority: keyspace notifications are off: notify-keyspace-events needs Kgxe or Egxe")

// backlog is how many events may wait. Past it they are dropped, and the index reconciled.
const backlog = 1 << 14

// removals are the events after which a key is gone.
var removals = []string{"del", "expired", "evicted", "rename_from", "move_from"}

// probeScript causes a del event at once and an expired event 1 ms later. Its
// first write is a DEL so that it also runs on a full server.
var probeScript = rueidis.NewLuaScript(`
redis.call('DEL', KEYS[1])
redis.call('SET', KEYS[1], '')
redis.call('DEL', KEYS[1])
return redis.call('SET', KEYS[1], '', 'PX', 1)`)

// The two families of channels, by their letters in notify-keyspace-events.
const (
	byKey   = "K"
	byEvent = "E"
)

// feed is one connection's subscription to the events of a cache's keys.
type feed struct {
	cache  *Cache
	node   rueidis.DedicatedClient
	family string

	gone      chan string
	outOfStep chan struct{}
	closed    <-chan error

	probeKey                   string
	probeDeleted, probeExpired atomic.Bool
}

func newFeed(c *Cache, node rueidis.DedicatedClient) *feed {
	return &feed{
		cache:     c,
		node:      node,
		gone:      make(chan string, backlog),
		outOfStep: make(chan struct{}, 1),
		probeKey:  c.config.Prefix + "probe:" + rand.Text(),
	}
}

// subscribe prefers the channels by key, where the server leaves out the events of other keys.
func (f *feed) subscribe(ctx context.Context) error {
	flags, known, err := f.flags(ctx)
	if err != nil {
		return err
	}
	f.closed = f.node.SetPubSubHooks(rueidis.PubSubHooks{OnMessage: f.receive})
	for _, f.family = range []string{byKey, byEvent} {
		if known && f.servedBy(flags) {
			return f.psubscribe(ctx)
		}
		if !known {
			if heard, err := f.probe(ctx); heard || err != nil {
				return err
			}
		}
	}
	if known {
		return fmt.Errorf("%w, and is %q", ErrNotificationsOff, flags)
	}
	return fmt.Errorf("%w, and a test key caused no del and expired events", ErrNotificationsOff)
}

// check fails if the subscription has gone deaf, or if the client has been
// closed, which leaves a dedicated connection open.
func (f *feed) check(ctx context.Context) error {
	client := f.cache.client
	if err := client.Do(ctx, client.B().Exists().Key(f.cache.index).Build()).Error(); err != nil {
		return err
	}
	flags, known, err := f.flags(ctx)
	if known && !f.servedBy(flags) {
		return fmt.Errorf("notify-keyspace-events has changed to %q", flags)
	}
	return err
}

// flags returns notify-keyspace-events, which hosted servers do not reveal.
func (f *feed) flags(ctx context.Context) (flags string, known bool, err error) {
	// On a cluster this binds the connection to the index's node, the only one
	// that has its events, and later fails if the slot has moved.
	if err := f.node.Do(ctx, f.node.B().Exists().Key(f.cache.index).Build()).Error(); err != nil {
		return "", false, err
	}
	const name = "notify-keyspace-events"
	reply := f.node.Do(ctx, f.node.B().ConfigGet().Parameter(name).Build())
	settings, _ := reply.AsStrMap() // A refusal leaves the flags unknown.
	flags, known = settings[name]
	return flags, known, reply.NonRedisError()
}

func (f *feed) servedBy(flags string) bool {
	has := func(letter string) bool { return strings.Contains(flags, letter) }
	return has(f.family) && (has("A") || has("g") && has("x") && has("e"))
}

// psubscribe listens to all databases, because a client does not tell which
// is its own. An event from another costs one needless check.
func (f *feed) psubscribe(ctx context.Context) error {
	patterns := []string{"__keyspace@*__:" + startingWith(f.cache.config.Prefix)}
	if f.family == byEvent {
		patterns = nil
		for _, event := range removals {
			patterns = append(patterns, "__keyevent@*__:"+event)
		}
	}
	return f.node.Do(ctx, f.node.B().Psubscribe().Pattern(patterns...).Build()).Error()
}

// probe subscribes, and reports whether the events of a test key arrive.
func (f *feed) probe(ctx context.Context) (bool, error) {
	if err := f.psubscribe(ctx); err != nil {
		return false, err
	}
	err := probeScript.Exec(ctx, f.cache.client, []string{f.probeKey}, nil).Error()
	for exists := true; exists && err == nil; {
		time.Sleep(2 * time.Millisecond)
		exists, err = f.node.Do(ctx, f.node.B().Exists().Key(f.probeKey).Build()).AsBool()
	}
	if err == nil {
		err = f.psubscribe(ctx) // Its confirmation queues behind any events.
	}
	return f.probeDeleted.Load() && f.probeExpired.Load(), err
}

// receive runs on the connection's reader, so it must not block.
func (f *feed) receive(message rueidis.PubSubMessage) {
	family, key, _ := strings.Cut(message.Channel, "__:")
	event := message.Message
	if strings.HasPrefix(family, "__keyevent") {
		key, event = event, key
	}
	member, isValue := strings.CutPrefix(key, f.cache.keyPrefix)
	switch {
	case isValue && slices.Contains(removals, event):
		select {
		case f.gone <- member:
		default:
			f.loseStep()
		}
	case key == f.cache.index && (event == "evicted" || event == "expired"):
		f.loseStep()
	case key == f.probeKey && event == "del":
		f.probeDeleted.Store(true)
	case key == f.probeKey && event == "expired":
		f.probeExpired.Store(true)
	}
}

func (f *feed) loseStep() {
	select {
	case f.outOfStep <- struct{}{}:
	default:
	}
}

// drain returns first and the keys that wait behind it.
func (f *feed) drain(first string) []string {
	keys := []string{first}
	for range len(f.gone) {
		keys = append(keys, <-f.gone)
	}
	return keys
}
