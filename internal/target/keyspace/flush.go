package keyspace

import (
	"context"
	"maps"
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// flush empties a server that the run has started, with whatever it has for that.
func (k *Own) flush(ctx context.Context, c *wire.Conn) error {
	refusal := firstThatWorks(ctx, c, []string{"FLUSHALL", "SYNC"}, []string{"FLUSHALL"})
	if !resp.IsServerError(refusal) || resp.ErrorClass(refusal) == "READONLY" { // a replica takes no other way either
		return refusal
	}
	info, err := c.Info(ctx, "keyspace")
	if err != nil && !resp.IsServerError(err) {
		return err
	}
	databases := append(slices.Collect(maps.Keys(info.Keyspace())), k.DB)
	for db := range UsualDatabases { // INFO may not tell
		databases = append(databases, db)
	}
	slices.Sort(databases)
	err = k.inDatabases(ctx, c, slices.Compact(databases), func(int) error {
		if err := firstThatWorks(ctx, c, []string{"FLUSHDB", "SYNC"}, []string{"FLUSHDB"}); !resp.IsServerError(err) {
			return err
		}
		return k.list(ctx, c, "*", func(keys []string) (bool, error) {
			_, err := k.delete(ctx, c, keys)
			return true, err
		})
	})
	if resp.IsServerError(err) {
		return refusal
	}
	return err
}

func firstThatWorks(ctx context.Context, c *wire.Conn, forms ...[]string) (err error) {
	for _, args := range forms {
		if _, err = c.Call(ctx, args...); !resp.IsServerError(err) {
			break
		}
	}
	return err
}

// FindWayToEmpty is for a server that the run has started, before it has any key. If
// that can neither list nor flush its keys, their names are kept, as on any other server.
func (k *Own) FindWayToEmpty(ctx context.Context) error {
	if !k.Rules.Disposable || k.wayKnown.Swap(true) {
		return nil
	}
	return k.Deployment.OnNode(ctx, "", func(c *wire.Conn) error {
		err := k.list(ctx, c, k.Prefix+"*", func([]string) (bool, error) { return false, nil })
		if resp.IsServerError(err) {
			err = k.flush(ctx, c)
		}
		if resp.IsServerError(err) {
			k.byName.Store(true)
			return nil
		}
		return err
	})
}

// AreFlushed reports whether Clear needs no names.
func (k *Own) AreFlushed() bool { return k.Rules.Disposable && !k.byName.Load() }

// list is scan for any server. Without SCAN it sends KEYS, but only to a server that is
// said to be the run's alone: that command holds up a server with many keys.
func (k *Own) list(ctx context.Context, c *wire.Conn, pattern string, visit func([]string) (bool, error)) error {
	refusal := scan(ctx, c, pattern, visit)
	if !resp.IsServerError(refusal) || !k.SaidDedicated || k.Proxy.Seen() || resp.ErrorClass(refusal) == "NOPERM" {
		return refusal
	}
	reply, err := c.Call(ctx, "KEYS", pattern)
	if resp.IsServerError(err) {
		return refusal
	} else if err != nil {
		return err
	}
	_, err = visit(lists.Map(reply.Elems, func(key resp.Value) string { return key.Text }))
	return err
}
