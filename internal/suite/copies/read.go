package copies

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/keyspace"
	"github.com/evictbench/evictbench/internal/target/wire"
)

const (
	batchSize = 500
	// clockGrain covers a clock that is rounded to a millisecond, and read once for several commands.
	clockGrain = 2
	missing    = -2 // the deadline of a key or field that is not there
)

// Read returns all that a server on this machine holds, in every database. Nothing
// may write to it meanwhile. A resp.ServerError says that it refused to tell.
// It waits for a server that is loading, as a replica may be although its link is up.
func Read(ctx context.Context, t *target.Target) (snapshot Snapshot, err error) {
	err = poll(ctx, "it does not finish loading", func() (_ bool, err error) {
		if snapshot, err = readOnce(ctx, t); resp.ErrorClass(err) == "LOADING" {
			return false, nil
		}
		return true, err
	})
	return snapshot, err
}

func readOnce(ctx context.Context, t *target.Target) (Snapshot, error) {
	c, err := t.Deployment.Dial(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer c.Close()
	info, err := c.Info(ctx, "keyspace")
	hidden := resp.IsServerError(err) && t.Identity.InfoRefused != nil
	if err != nil && !hidden {
		return Snapshot{}, fmt.Errorf("INFO: %w", err)
	}
	r := reader{ctx: ctx, conn: c}
	if r.hasFieldDeadlines, err = r.knows("HPEXPIRETIME", t.Prefix(), "FIELDS", "1", "f"); err != nil {
		return Snapshot{}, err
	}
	if r.hasExpireTime, err = r.knows("PEXPIRETIME", t.Prefix()); err != nil {
		return Snapshot{}, err
	}
	databases := info.Keyspace()
	databases[t.DB()] = serverinfo.Database{} // some servers count their keys only now and then
	for db := 0; hidden && db < keyspace.UsualDatabases; db++ {
		databases[db] = serverinfo.Database{}
	}
	snapshot, selected := Snapshot{keys: map[keyID]*key{}}, t.DB()
	for db := range databases {
		if db != selected {
			if _, err := c.Call(ctx, "SELECT", strconv.Itoa(db)); hidden && resp.IsServerError(err) {
				continue
			} else if err != nil {
				return Snapshot{}, fmt.Errorf("SELECT: %w", err)
			}
			selected = db
		}
		keys, err := r.database()
		if err != nil {
			return Snapshot{}, err
		}
		for name, k := range keys {
			snapshot.keys[keyID{db, name}] = k
		}
	}
	snapshot.end = time.Now().UnixMilli() + clockGrain
	return snapshot, nil
}

type reader struct {
	ctx  context.Context
	conn *wire.Conn

	hasExpireTime, hasFieldDeadlines bool
}

// knows asks with plain words, since the error for an unknown command may repeat a binary name as it is.
func (r reader) knows(args ...string) (bool, error) {
	reply, err := r.conn.Do(r.ctx, args...)
	return resp.ErrorClass(reply.Err()) != "ERR", err
}

// database reads the deadlines last, so that what expires on the way is left out whole.
func (r reader) database() (map[string]*key, error) {
	keys := map[string]*key{}
	for _, read := range []func(map[string]*key) error{r.names, r.kinds, r.values, r.groups, r.fieldDeadlines, r.deadlines} {
		if err := read(keys); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(keys, func(_ string, k *key) bool { return k.kind == "none" || k.kind == "hash" && len(k.parts) == 0 })
	return keys, nil
}

func (r reader) names(keys map[string]*key) error {
	for cursor := "0"; ; {
		reply, err := r.conn.Call(r.ctx, "SCAN", cursor, "COUNT", strconv.Itoa(batchSize))
		if err != nil {
			return fmt.Errorf("SCAN: %w", err)
		}
		if len(reply.Elems) != 2 {
			return resp.ProtocolError("the reply to SCAN is malformed")
		}
		for _, name := range reply.Elems[1].Elems {
			keys[name.Text] = &key{parts: map[string]part{}}
		}
		if cursor = reply.Elems[0].Text; cursor == "0" {
			return nil
		}
	}
}

// each sends a command for every key that has one, and hands the reply to use.
func (r reader) each(keys map[string]*key, command func(name string, k *key) []string, use func(k *key, args []string, reply resp.Value) error) error {
	var asked []*key
	var commands [][]string
	for name, k := range keys {
		if args := command(name, k); args != nil {
			asked, commands = append(asked, k), append(commands, args)
		}
	}
	replies, err := r.conn.Pipeline(r.ctx, len(commands), batchSize, func(i int) []string { return commands[i] })
	for i, reply := range replies {
		if err := use(asked[i], commands[i], reply); err != nil {
			return fmt.Errorf("%s: %w", commands[i][0], err)
		}
	}
	return err
}

func (r reader) kinds(keys map[string]*key) error {
	return r.each(keys,
		func(name string, _ *key) []string { return []string{"TYPE", name} },
		func(k *key, _ []string, reply resp.Value) error {
			k.kind = reply.Text
			return reply.Err()
		})
}

func (r reader) values(keys map[string]*key) error {
	return r.each(keys,
		func(name string, k *key) []string { return valueCommand(k.kind, name) },
		func(k *key, _ []string, reply resp.Value) error {
			k.setValue(reply)
			return reply.Err()
		})
}

// groups takes an error for no groups: the server may lack XINFO, or the stream has just expired.
func (r reader) groups(keys map[string]*key) error {
	return r.each(keys,
		func(name string, k *key) []string {
			if k.kind != "stream" {
				return nil
			}
			return []string{"XINFO", "STREAM", name, "FULL", "COUNT", "0"}
		},
		func(k *key, _ []string, reply resp.Value) error {
			k.setGroups(reply)
			return nil
		})
}

func (r reader) fieldDeadlines(keys map[string]*key) error {
	const firstField = 4
	return r.each(keys,
		func(name string, k *key) []string {
			if !r.hasFieldDeadlines || k.kind != "hash" || len(k.fields) == 0 {
				return nil
			}
			return slices.Concat([]string{"HPEXPIRETIME", name, "FIELDS", strconv.Itoa(len(k.fields))}, k.fields)
		},
		func(k *key, args []string, reply resp.Value) error {
			for i, field := range args[firstField:] {
				switch name := fieldName(field); {
				case i >= len(reply.Elems):
				case reply.Elems[i].Int == missing:
					delete(k.parts, name)
				case reply.Elems[i].Int >= 0:
					k.parts[name] = part{k.parts[name].value, at(reply.Elems[i].Int)}
				}
			}
			return nil
		})
}

func (r reader) deadlines(keys map[string]*key) error {
	if !r.hasExpireTime {
		return r.timesLeft(keys)
	}
	err := r.each(keys,
		func(name string, _ *key) []string { return []string{"PEXPIRETIME", name} },
		func(k *key, _ []string, reply resp.Value) error {
			if reply.Err() == nil {
				k.setDeadline(reply.Int, at(reply.Int))
			}
			return reply.Err()
		})
	if resp.IsServerError(err) {
		return r.timesLeft(keys)
	}
	return err
}

// timesLeft is for a server without PEXPIRETIME. Each PTTL stands between two
// readings of the server's clock, and is asked again if a busy machine has moved those apart.
func (r reader) timesLeft(keys map[string]*key) error {
	const tries = 5
	names := slices.Collect(maps.Keys(keys))
	for try := 0; try < tries && len(names) > 0; try++ {
		if err := r.timesLeftOf(names, keys); err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !keys[name].deadline.isVague() })
	}
	return nil
}

func (r reader) timesLeftOf(names []string, keys map[string]*key) error {
	began := time.Now().UnixMilli()
	replies, err := r.conn.Pipeline(r.ctx, 3*len(names), 3*batchSize, func(i int) []string {
		if i%3 == 1 {
			return []string{"PTTL", names[i/3]}
		}
		return []string{"TIME"}
	})
	if err != nil {
		return err
	}
	ended := time.Now().UnixMilli()
	for i, name := range names {
		from, left, to := cmp.Or(unixMS(replies[3*i]), began), replies[3*i+1], cmp.Or(unixMS(replies[3*i+2]), ended)
		if left.Err() != nil {
			return fmt.Errorf("PTTL: %w", left.Err())
		}
		keys[name].setDeadline(left.Int, after(left.Int, from-clockGrain, to+clockGrain))
	}
	return nil
}

func (k *key) setDeadline(reply int64, d deadline) {
	if reply == missing {
		k.kind = "none"
	} else if reply >= 0 {
		k.deadline = d
	}
}

// unixMS reads the reply to TIME, and is 0 for anything else.
func unixMS(reply resp.Value) int64 {
	if len(reply.Elems) != 2 {
		return 0
	}
	seconds, _ := resp.ParseInt(reply.Elems[0].Text)
	micros, _ := resp.ParseInt(reply.Elems[1].Text)
	return seconds*1000 + micros/1000
}
