package stage

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// Facts are what the cases need to know about a server beforehand.
type Facts struct {
	Prefix     string // starts the name of each key
	OtherDB    int
	HasOtherDB bool
	ClockStuck bool
	CanWait    bool // it has BLPOP, with which pasted commands wait
	Deviations *deviation.Set
	Family     judge.Family
	// AnswersInOrder says that it is Redis, Valkey or the reference.
	AnswersInOrder bool
	Limit          LimitState
	Evictions      int64
}

// LimitState is what a run has learnt of a server's memory limit. Many servers take
// the setting and ignore it, and would keep each of 90 cases waiting in vain.
type LimitState int

// The states, in the order in which they are reached.
const (
	LimitTrusted LimitState = iota
	LimitDoubted            // a wait under a limit has run out
	LimitHeeded
	LimitIgnored
)

// NeedOtherDB returns the skip of a case that needs two databases, or nil.
func (f Facts) NeedOtherDB() error {
	if f.HasOtherDB {
		return nil
	}
	return verdict.SkipFor(deviation.OneDatabase, fmt.Sprintf("it needs a second database, and the server refuses SELECT %d", f.OtherDB))
}

// Questions are the parts of a survey that not every run needs.
type Questions struct{ Clock, Waiting, Deviations bool }

// Commands are those that the questions send, beside the ones that every run does.
func (q Questions) Commands() (names []string) {
	if q.Deviations {
		names = strings.Fields("DBSIZE EXEC INCR MULTI RPUSH TYPE WATCH")
	}
	if q.Waiting {
		names = append(names, "RPUSH", "BLPOP")
	}
	return names
}

// Survey makes sure that the run can write its keys at all, and fills in the Facts.
func (st *Stage) Survey(ctx context.Context, asked Questions) error {
	t, facts := st.Target, &st.Facts
	facts.Prefix = t.Prefix()
	if t.Identity.Cluster || t.Proxy.Seen() {
		facts.Prefix += "{c}" // one slot, so that a command may name several keys
	}
	facts.AnswersInOrder = slices.Contains([]string{"redis", "valkey", "evictbench"}, t.Describe().Server)
	if err := t.Keys.FindWayToEmpty(ctx); err != nil {
		return err
	}
	key := facts.Prefix + "probe"
	c, err := st.writeProbe(ctx, key)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := st.learnWays(ctx, c, key); err != nil {
		return err
	}
	if err := t.Keys.FindSpread(ctx, facts.Prefix); err != nil {
		return err
	}
	if asked.Clock {
		if facts.ClockStuck, err = clockIsStuck(ctx, c, key); err != nil {
			return err
		}
	}
	if facts.Evictions, err = Evictions(ctx, c); err != nil {
		return err
	}
	if asked.Waiting {
		if facts.CanWait, err = st.probeWaiting(ctx, c); err != nil {
			return err
		}
	}
	facts.OtherDB = t.OtherDB()
	reply, err := c.Do(ctx, "SELECT", strconv.Itoa(facts.OtherDB))
	if err != nil {
		return err
	}
	facts.HasOtherDB = reply.Err() == nil
	if !asked.Deviations || facts.Deviations.Probed {
		return nil
	}
	return st.probeDeviations(ctx)
}

func (st *Stage) writeProbe(ctx context.Context, key string) (*wire.Conn, error) {
	c, err := st.Pool.Borrow(ctx)
	if err != nil {
		return nil, err
	}
	var reply resp.Value
	_ = process.Await(ctx, "load its data", func() bool { // if it never has, its reply says so
		reply, err = c.Do(ctx, "SET", key, "v", "PX", "100000")
		return err != nil || resp.ErrorClass(reply.Err()) != "LOADING"
	})
	if err == nil && judge.SetupProblem("SET", reply, false) == nil {
		return c, nil // any other error is for the cases to judge
	}
	c.Close()
	if err != nil {
		return nil, err
	}
	if _, addr, ok := wire.ParseRedirect(reply.Text, st.Target.Addr()); ok && resp.ErrorClass(reply.Err()) == "MOVED" && st.Target.Identity.Cluster && st.Pool.node == "" {
		st.Pool.node = addr
		return st.writeProbe(ctx, key)
	}
	hint := ""
	if resp.ErrorClass(reply.Err()) == "NOPERM" {
		hint = " (--key-prefix sets where its keys go)"
	}
	return nil, fmt.Errorf("nothing can be checked, since the server refuses SET: %s%s", reply.Text, hint)
}

// clockIsStuck recognizes a test double whose time moves only when it is told to.
func clockIsStuck(ctx context.Context, c *wire.Conn, key string) (bool, error) {
	before, err := c.Do(ctx, "PTTL", key)
	if err != nil || before.Int <= 0 {
		return false, err
	}
	for range 20 {
		if err := interrupt.Sleep(ctx, 5*time.Millisecond); err != nil {
			return false, err
		}
		if after, err := c.Do(ctx, "PTTL", key); err != nil || after.Int != before.Int {
			return false, err
		}
	}
	return true, nil
}

const unknownCount = -1

// Evictions is the server's count of evicted keys, or unknownCount where it will not tell.
func Evictions(ctx context.Context, c *wire.Conn) (int64, error) {
	info, err := c.Info(ctx, "stats")
	if err != nil && !judge.IsRejection(err) {
		return 0, err
	}
	if count, known := info.Int("evicted_keys"); known {
		return count, nil
	}
	return unknownCount, nil
}
