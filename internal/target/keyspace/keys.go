// Package keyspace tells the run's own keys from others. It deletes the first, and keeps the second from being evicted.
package keyspace

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/topology"
	"github.com/evictbench/evictbench/internal/target/wire"
)

const (
	keyBatch = 1000
	// patience is how long an interrupted run looks for its keys without finding one.
	patience = 3 * time.Second
)

// Own is the keys of a run. It is safe for concurrent use.
type Own struct {
	// Prefix starts the name of each.
	Prefix     string
	DB         int
	Deployment *topology.Deployment
	Proxy      *wire.Proxy
	Rules      *safety.Rules
	// SaidDedicated is the user's word, which Rules take only once the server has shown that it holds no keys.
	SaidDedicated bool

	footprint   footprint
	serial      atomic.Int64
	deleted     atomic.Int64
	spreadKnown atomic.Bool
	wayKnown    atomic.Bool
	byName      atomic.Bool // see FindWayToEmpty
	scanAsked   sync.Once
	scanRefused bool
}

// Serial returns a number that it has not returned before. A key named with it
// cannot inherit what a faulty server kept of a deleted one, such as its deadline.
func (k *Own) Serial() int64 { return k.serial.Add(1) }

// Deleted counts the keys that have been deleted by name.
func (k *Own) Deleted() int64 { return k.deleted.Load() }

// Note takes the names from a command that is about to be sent.
func (k *Own) Note(ctx context.Context, command string, args []string) {
	if k.footprint.note(k.Prefix, command, args, k.Proxy.Seen() || k.byName.Load()) {
		k.Deployment.KeepSpares(ctx)
	}
}

// NoteUnseen is for keys that are written on a detached socket.
func (k *Own) NoteUnseen(ctx context.Context) {
	k.footprint.detach()
	k.Deployment.KeepSpares(ctx)
}

// isReplica reports whether the target was a replica from the start, which never took a key.
func (k *Own) isReplica() bool {
	return k.Deployment.Identity.Replica && !k.Deployment.Identity.Cluster
}

// Clear deletes the run's keys from every database. On a dedicated target it
// returns a Refusal if someone else's keys have appeared.
func (k *Own) Clear(ctx context.Context) error {
	if k.AreFlushed() {
		return k.Deployment.OnEveryNode(ctx, func(_ string, c *wire.Conn) error { return k.flush(ctx, c) })
	}
	if err := k.Delete(ctx, ctx); err != nil || !k.Rules.Can(safety.UseWholeServer) {
		return err
	}
	return Others{Own: k}.CheckNone(ctx)
}

func (k *Own) isForeign(key string) bool { return !strings.HasPrefix(key, k.Prefix) }

// FindSpread learns whether a proxy keeps keys that start with prefix on several servers. It writes a few small keys.
func (k *Own) FindSpread(ctx context.Context, prefix string) error {
	// Many, and with long names: twemproxy's default hash keeps names together that differ only at the end.
	const keys = 64
	if !k.Proxy.Seen() || k.spreadKnown.Swap(true) {
		return nil
	}
	c, err := k.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	var names []string
	for i := range keys {
		names = append(names, prefix+strconv.Itoa(i)+":spread:"+strconv.Itoa(i*i))
		if added, err := c.Do(ctx, "SADD", names[i], strconv.Itoa(i)); err != nil || added.Err() != nil {
			return err
		}
	}
	union, err := c.Do(ctx, append([]string{"SUNION"}, names...)...)
	if err != nil {
		return err
	}
	if len(union.Elems) > 0 && len(union.Elems) < keys {
		k.Proxy.NoteSpread(k.Prefix)
	}
	_, err = k.delete(ctx, c, names)
	return err
}
