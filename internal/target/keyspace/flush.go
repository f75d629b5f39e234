package keyspace

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// flush empties a server that the run has started, with whatever it has for that.
func (k *Own) flush(ctx context.Context, c *wire.Conn) error {
	refusal := firstThatWorks(ctx, c, []string{"FLUSHALL", "SYNC"}, []string{"FLUSHALL"})
	if !resp.IsServerError(refusal) || isPassing(refusal) {
		return refusal
	}
	info, err := c.Info(ctx, "keyspace")
	if err != nil && !resp.IsServerError(err) {
		return err
	}
	databases := append(slices.Collect(maps.Keys(info.Keyspace())), k.DB)
	for db := range usualDatabases { // INFO may not tell
		databases = append(databases, db)
	}
	slices.Sort(databases)
	err = k.inDatabases(ctx, c, slices.Compact(databases), func(int) error {
		if err := firstThatWorks(ctx, c, []string{"FLUSHDB", "SYNC"}, []string{"FLUSHDB"}); !resp.IsServerError(err) {
			return err
		}
		return k.everyKey(ctx, c, func(keys []string) (bool, error) {
			_, err := k.delete(ctx, c, keys)
			return true, err
		})
	})
	if resp.IsServerError(err) {
		return fmt.Errorf("the server cannot be emptied, by FLUSHALL, FLUSHDB, SCAN or KEYS: %w", refusal)
	}
	return err
}

// isPassing tells a refusal for the server's state, such as LOADING, from one of the command.
func isPassing(refusal error) bool {
	class := resp.ErrorClass(refusal)
	return resp.IsErrorCode([]byte(class)) && class != "ERR" && class != "NOPERM"
}

func firstThatWorks(ctx context.Context, c *wire.Conn, forms ...[]string) (err error) {
	for _, args := range forms {
		if _, err = c.Call(ctx, args...); !resp.IsServerError(err) {
			break
		}
	}
	return err
}

// everyKey is a scan for all keys. Without SCAN it sends KEYS, but only to a server that the run has started, which that cannot hold up.
func (k *Own) everyKey(ctx context.Context, c *wire.Conn, visit func([]string) (bool, error)) error {
	refusal := scan(ctx, c, "*", visit)
	if !resp.IsServerError(refusal) || !k.Rules.Disposable || k.Proxy.Seen() {
		return refusal
	}
	reply, err := c.Call(ctx, "KEYS", "*")
	if resp.IsServerError(err) {
		return refusal
	} else if err != nil {
		return err
	}
	_, err = visit(lists.Map(reply.Elems, func(key resp.Value) string { return key.Text }))
	return err
}
