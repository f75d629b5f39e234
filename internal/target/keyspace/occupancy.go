package keyspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
)

const (
	// UsualDatabases is how many Redis has by default.
	UsualDatabases = 16
	// maxProbedDatabases bounds the search for keys where INFO does not list them.
	maxProbedDatabases = 256
)

// occupiedDatabases lists the databases that hold keys. A resp.ServerError
// means that the server would not tell.
func (k *Own) occupiedDatabases(ctx context.Context, c *wire.Conn) ([]int, error) {
	reply, err := c.Call(ctx, "INFO", "keyspace")
	if err != nil && !resp.IsServerError(err) {
		return nil, err
	}
	if listed := serverinfo.Parse(reply.Text).Keyspace(); len(listed) > 0 {
		return slices.Sorted(maps.Keys(listed)), nil
	}
	// An empty list is not proof: some servers accept INFO and leave the section out.
	listable, limit := err == nil, maxProbedDatabases
	if listable {
		limit = UsualDatabases
	}
	// Without DBSIZE, the list is believed if it has its heading, or comes from a server that has just been started.
	believed := listable && !k.Proxy.Seen() && (strings.Contains(reply.Text, "# Keyspace") || k.Rules.Disposable)
	var occupied []int
	for db := range limit {
		_, err := c.Call(ctx, "SELECT", strconv.Itoa(db))
		if resp.ErrorClass(err) == "NOPERM" && !listable {
			return nil, err
		}
		if err != nil && db != k.DB {
			break
		}
		size, err := c.Call(ctx, "DBSIZE")
		if err != nil && !believed {
			occupied = append(occupied, db) // for SCAN to decide
		} else if size.Int > 0 {
			occupied = append(occupied, db)
		}
	}
	if _, err := c.Call(ctx, "SELECT", strconv.Itoa(k.DB)); err != nil && !resp.IsServerError(err) {
		return nil, err
	}
	return occupied, nil
}

// Others is the keys on a server that are not the run's own.
type Others struct {
	Own *Own
	// PrefixGiven says that keys under the prefix may be older than the run.
	PrefixGiven bool
}

// CheckNone returns a Refusal unless the server shows that there are none.
func (o Others) CheckNone(ctx context.Context) error {
	others, err := o.Find(ctx)
	if others.Risk == "" {
		return err
	}
	return NotDedicated(others.Risk)
}

// NotDedicated is the refusal of --dedicated.
func NotDedicated(reason string) error {
	return safety.Refusal("refusing to treat it as dedicated: " + reason)
}

// Finding is what a search for other keys has shown.
type Finding struct {
	Risk   string // empty only where the server has shown that there are none
	Unseen bool   // the server would not tell
}

// Hidden reports whether the peer is a proxy that hangs up on each command that would show them.
func (o Others) Hidden(ctx context.Context) bool {
	k := o.Own
	hangsUpOn := func(args ...string) bool { return k.Deployment.Send(ctx, args...) != nil && k.Proxy.HangsUpOn(args) }
	return k.Proxy.Seen() && hangsUpOn("INFO", "keyspace") && hangsUpOn("DBSIZE") && hangsUpOn(smallestScan...)
}

// Find searches every database of every node.
func (o Others) Find(ctx context.Context) (others Finding, err error) {
	k := o.Own
	holdsKeys := func(db int) Finding {
		return Finding{Risk: fmt.Sprintf("the server holds other keys (in database %d)", db)}
	}
	db, err := o.plainlyOccupied(ctx)
	if err != nil {
		return Finding{}, err
	} else if db != nil {
		return holdsKeys(*db), nil
	}
	err = k.Deployment.OnEveryNode(ctx, func(_ string, c *wire.Conn) error {
		unproven, err := k.occupiedDatabases(ctx, c)
		if err != nil {
			return err
		}
		err = k.inDatabases(ctx, c, slices.Clone(unproven), func(db int) error {
			foreign := false
			err := k.list(ctx, c, "*", func(keys []string) (bool, error) {
				foreign = slices.ContainsFunc(keys, k.isForeign)
				return !foreign, nil
			})
			if !foreign {
				unproven = slices.DeleteFunc(unproven, func(other int) bool { return other == db })
			}
			return err
		})
		if len(unproven) > 0 {
			others = holdsKeys(unproven[0])
		}
		return err
	})
	if resp.IsServerError(err) {
		return Finding{Risk: fmt.Sprintf("the server may hold other keys (it would not tell: %v)", err), Unseen: true}, nil
	}
	if err != nil {
		return Finding{}, err
	}
	return others, nil
}

// plainlyOccupied returns a database with someone else's keys, if that shows at the cost of
// one command name at most: the full search takes four. Nil proves nothing.
func (o Others) plainlyOccupied(ctx context.Context) (db *int, err error) {
	k := o.Own
	if k.Deployment.Identity.FullDatabase != nil && !o.PrefixGiven {
		return k.Deployment.Identity.FullDatabase, nil // before the run had any key
	}
	if k.Deployment.Identity.InfoRefused == nil {
		return nil, nil
	}
	err = k.Deployment.OnNode(ctx, "", func(c *wire.Conn) error {
		_, keys, err := scanStep(ctx, c, "0", "*", 10)
		if slices.ContainsFunc(keys, k.isForeign) {
			db = new(k.DB)
		}
		return err
	})
	if resp.IsServerError(err) {
		return nil, nil
	}
	return db, err
}
