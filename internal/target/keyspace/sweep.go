package keyspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// sweep deletes the run's keys from one server. Once run has ended, it searches only while it finds keys.
func (k *Own) sweep(ctx, run context.Context, c *wire.Conn, left leftovers) error {
	databases := append(slices.Clone(left.databases), k.DB)
	if k.Rules.Can(safety.UseWholeServer) { // SWAPDB may have moved keys anywhere
		occupied, _ := k.occupiedDatabases(ctx, c)
		databases = append(databases, occupied...)
	}
	slices.Sort(databases)
	return k.inDatabases(ctx, c, slices.Compact(databases), func(int) error {
		if err := k.deleteNamed(ctx, c, left.keys, left.logs); err != nil || !left.search {
			return err
		}
		lastFind := time.Now()
		err := k.list(ctx, c, k.Prefix+"*", func(found []string) (bool, error) {
			found = slices.DeleteFunc(found, k.isForeign)
			deleted, err := k.delete(ctx, c, found)
			if err == nil && k.Deployment.Identity.Cluster && deleted < int64(len(found)) {
				err = deleteImported(ctx, c, found)
			}
			if deleted > 0 {
				lastFind = time.Now()
			}
			if err == nil && time.Since(lastFind) > patience {
				err = context.Cause(run)
			}
			return true, err
		})
		if resp.IsServerError(err) && isEmpty(ctx, c) { // there was nothing to search for
			return nil
		}
		return err
	})
}

func isEmpty(ctx context.Context, c *wire.Conn) bool {
	size, err := c.Call(ctx, "DBSIZE")
	return err == nil && size.Kind == resp.Integer && size.Int == 0
}

// deleteImported reaches keys that have come to a node ahead of their slot.
func deleteImported(ctx context.Context, c *wire.Conn, keys []string) error {
	replies, err := c.Pipeline(ctx, 2*len(keys), keyBatch, func(i int) []string {
		return [][]string{{"ASKING"}, {"DEL", keys[i/2]}}[i%2]
	})
	for i := 1; i < len(replies); i += 2 {
		err = cmp.Or(err, replies[i].Err())
	}
	return err
}

func (k *Own) deleteNamed(ctx context.Context, c *wire.Conn, keys []string, logs []*Log) error {
	for _, log := range logs {
		for names := range log.batches() {
			if _, err := k.delete(ctx, c, names); err != nil {
				return err
			}
		}
	}
	_, err := k.delete(ctx, c, keys)
	return err
}

// delete sends a DEL a key, since a cluster refuses one that spans slots.
func (k *Own) delete(ctx context.Context, c *wire.Conn, keys []string) (deleted int64, refused error) {
	for batch := range slices.Chunk(keys, keyBatch) {
		replies, err := c.Pipeline(ctx, len(batch), keyBatch, func(i int) []string { return []string{"DEL", batch[i]} })
		if err != nil {
			return deleted, err
		}
		for _, reply := range replies {
			deleted += reply.Int
			k.deleted.Add(reply.Int)
			switch class := resp.ErrorClass(reply.Err()); {
			case class == "", class == "MOVED", class == "ASK": // another node has the key
			case class == "READONLY" && k.isReplica(): // it never took the key
			default:
				refused = reply.Err()
			}
		}
	}
	return deleted, refused
}

// inDatabases visits each of the databases that exists, and returns to the target's own.
func (k *Own) inDatabases(ctx context.Context, c *wire.Conn, databases []int, visit func(db int) error) (err error) {
	selected := k.DB
	enter := func(db int) error {
		if db == selected {
			return nil
		}
		_, err := c.Call(ctx, "SELECT", strconv.Itoa(db))
		if err == nil {
			selected = db
		}
		return err
	}
	for _, db := range databases {
		if err = enter(db); err == nil {
			err = visit(db)
		} else if resp.IsServerError(err) {
			err = nil
		}
		if err != nil {
			break
		}
	}
	if err != nil && !resp.IsServerError(err) {
		return err
	}
	return errors.Join(err, enter(k.DB))
}
