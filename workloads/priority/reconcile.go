package priority

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/rueidis"
)

// Reconcile makes the index equal to the live keys, and evicts down to the
// cap. Members whose key has gone are dropped; keys without a member, as after
// the server evicted the index itself, join at the lowest rank. It is safe
// beside writers, and scans the node's whole database in small steps.
//
// [Cache.Listen] calls it whenever events may have been lost.
func (c *Cache) Reconcile(ctx context.Context) error {
	node, release := c.client.Dedicate()
	defer release()
	// The first command with a key binds node to the index's node of a cluster,
	// which is where SCAN has to run.
	err := c.syncScan(ctx, node, 2, "", func(cursor uint64) rueidis.Completed {
		return node.B().Zscan().Key(c.index).Cursor(cursor).Count(batchSize).Build()
	})
	if err == nil {
		err = c.syncScan(ctx, node, 1, c.keyPrefix, func(cursor uint64) rueidis.Completed {
			return node.B().Scan().Cursor(cursor).Match(startingWith(c.keyPrefix)).Count(batchSize).Build()
		})
	}
	for over := int64(1); over > 0 && err == nil; {
		over, err = trimScript.Exec(ctx, c.client, []string{c.index}, c.args()).AsInt64()
	}
	if err != nil {
		return fmt.Errorf("priority: reconcile: %w", err)
	}
	return nil
}

// syncScan syncs every key that a scan names. Every stride-th element of a
// page is a key, after prefix.
func (c *Cache) syncScan(ctx context.Context, node rueidis.DedicatedClient, stride int, prefix string, page func(cursor uint64) rueidis.Completed) error {
	for cursor := uint64(0); ; {
		entry, err := node.Do(ctx, page(cursor)).AsScanEntry()
		if err != nil {
			return err
		}
		var keys []string
		for i := 0; i < len(entry.Elements); i += stride {
			keys = append(keys, strings.TrimPrefix(entry.Elements[i], prefix))
		}
		if err := c.sync(ctx, keys); err != nil || entry.Cursor == 0 {
			return err
		}
		cursor = entry.Cursor
	}
}

// sync makes the index agree with whether each of keys exists.
func (c *Cache) sync(ctx context.Context, keys []string) error {
	for batch := range slices.Chunk(keys, batchSize) {
		if err := syncScript.Exec(ctx, c.client, []string{c.index}, c.args(batch...)).Error(); err != nil {
			return err
		}
	}
	return nil
}

// startingWith returns the glob pattern for names that start with prefix.
func startingWith(prefix string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(prefix) + "*"
}
