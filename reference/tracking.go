package reference

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/reference/internal/wire"
)

// maxTrackedKeys bounds the tracker. Past it, keys are invalidated early.
const maxTrackedKeys = 1_000_000

// tracking is a client's side of CLIENT TRACKING, by which it learns that a key
// that it may have cached has changed, expired or been evicted.
type tracking struct {
	on, broadcast, optIn, optOut, noLoop bool
	prefixes                             []string
	redirect                             int64 // the client that gets its invalidations; 0 for itself
	exception                            bool  // CLIENT CACHING applies to the next command or transaction
}

// tracker is the engine's side. Names are not told apart by database.
type tracker struct {
	clients   map[*Session]struct{}
	listeners []*Session // those in broadcast mode
	readers   map[string][]*Session
}

func clientTracking(c *Session, args [][]byte) error {
	t, err := c.engine.parseTracking(args[3:])
	if err != nil {
		return err
	}
	if t.on, err = wire.ParseSwitch(args[2], "on", "off"); err != nil {
		return err
	}
	if t.on {
		if err := t.check(c.tracking); err != nil {
			return err
		}
		t.prefixes = append(t.prefixes, c.tracking.prefixes...)
	}
	if c.stopTracking(); t.on {
		c.startTracking(t)
	}
	c.reply.OK()
	return nil
}

func (e *Engine) parseTracking(args [][]byte) (t tracking, err error) {
	for i := 0; i < len(args); i++ {
		switch option := wire.Keyword(args[i]); {
		case option == "bcast":
			t.broadcast = true
		case option == "optin":
			t.optIn = true
		case option == "optout":
			t.optOut = true
		case option == "noloop":
			t.noLoop = true
		case option == "prefix" && i+1 < len(args):
			i++
			t.prefixes = append(t.prefixes, string(args[i]))
		case option == "redirect" && i+1 < len(args):
			i++
			if t.redirect, err = wire.ParseInt(args[i]); err != nil {
				return t, err
			}
			if e.sessions[t.redirect] == nil {
				return t, wire.Errorf("The client ID you want redirect to does not exist")
			}
		default:
			return t, wire.ErrSyntax
		}
	}
	return t, nil
}

func (t *tracking) check(old tracking) error {
	const advice = "before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !t.broadcast && len(t.prefixes) > 0:
		return wire.Errorf("PREFIX option requires BCAST mode to be enabled")
	case old.on && old.broadcast != t.broadcast:
		return wire.Errorf("You can't switch BCAST mode on/off " + advice)
	case t.broadcast && (t.optIn || t.optOut):
		return wire.Errorf("OPTIN and OPTOUT are not compatible with BCAST")
	case t.optIn && t.optOut:
		return wire.Errorf("You can't specify both OPTIN mode and OPTOUT mode")
	case t.optIn && old.optOut || t.optOut && old.optIn:
		return wire.Errorf("You can't switch OPTIN/OPTOUT mode " + advice)
	}
	return nil
}

func (c *Session) startTracking(t tracking) {
	tracker := &c.engine.tracker
	if len(tracker.clients) == 0 {
		tracker.clients, tracker.readers = map[*Session]struct{}{}, map[string][]*Session{}
	}
	c.tracking, tracker.clients[c] = t, struct{}{}
	if t.broadcast {
		tracker.listeners = append(tracker.listeners, c)
	}
}

func (c *Session) stopTracking() {
	tracker := &c.engine.tracker
	tracker.listeners = slices.DeleteFunc(tracker.listeners, func(other *Session) bool { return other == c })
	if delete(tracker.clients, c); len(tracker.clients) == 0 {
		tracker.readers = nil
	}
	c.tracking = tracking{}
}

func clientCaching(c *Session, args [][]byte) error {
	if !c.tracking.on {
		return wire.Errorf("CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	}
	switch yes, err := wire.ParseSwitch(args[2], "yes", "no"); {
	case err != nil:
		return err
	case yes && !c.tracking.optIn:
		return wire.Errorf("CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !yes && !c.tracking.optOut:
		return wire.Errorf("CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	c.tracking.exception = true
	c.reply.OK()
	return nil
}

func (t *tracking) commandDone(c *Session) {
	if t.exception && !c.transaction.open && c.command.name != "client|caching" {
		t.exception = false
	}
}

// track notes that the client has read a key.
func (c *Session) track(key []byte) {
	t, tracker := &c.tracking, &c.engine.tracker
	if t.broadcast || !c.command.is(commands.Reads) || t.optIn != t.exception {
		return
	}
	if readers := tracker.readers[string(key)]; !slices.Contains(readers, c) {
		readers = slices.DeleteFunc(readers, func(other *Session) bool { return !other.tracking.on })
		tracker.readers[string(key)] = append(readers, c)
	}
	for name := range tracker.readers {
		if len(tracker.readers) <= maxTrackedKeys {
			break
		}
		tracker.invalidate(name, nil)
	}
}

func (t *tracker) items() (n int) {
	for _, readers := range t.readers {
		n += len(readers)
	}
	return n
}

func (t *tracker) invalidate(name string, by *Session) {
	for _, c := range slices.Concat(t.readers[name], t.listeners) {
		prefixes := c.tracking.prefixes
		wanted := len(prefixes) == 0 || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
		if wanted && (c != by || !c.tracking.noLoop) {
			c.pushInvalidation(func(to *Session) { to.reply.Strings([]string{name}) })
		}
	}
	delete(t.readers, name)
}

func (t *tracker) invalidateAll() {
	for c := range t.clients {
		c.pushInvalidation(func(to *Session) { to.reply.Null() })
	}
	clear(t.readers)
}

// pushInvalidation reaches a RESP2 client only by REDIRECT, and only while it subscribes.
func (c *Session) pushInvalidation(writeKeys func(to *Session)) {
	to := c.engine.sessions[cmp.Or(c.tracking.redirect, c.id)]
	if !c.tracking.on || to == nil {
		return
	}
	heading := []string{"invalidate"}
	if !to.negotiated3 {
		if c.tracking.redirect == 0 || to.subscriptionCount() == 0 {
			return
		}
		heading = []string{"message", "__redis__:invalidate"}
	}
	to.push(func() {
		to.reply.Aggregate(resp.Push, len(heading)+1)
		to.reply.Each(heading)
		writeKeys(to)
	})
}
