package stage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// This file keeps a server that is full, or that acts so, from failing the cases that expect room.

// senseLag is how far behind a server may be that reads its own use of memory once a second.
const senseLag = 1500 * time.Millisecond

// awaitSense polls until the server has noticed a change in its use of memory.
func awaitSense(ctx context.Context, noticed func() (bool, error)) (bool, error) {
	const pause = 50 * time.Millisecond
	for paused := time.Duration(0); ; paused += pause {
		if done, err := noticed(); done || err != nil || paused >= judge.FullPatience {
			return done, err
		}
		if err := interrupt.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}

// Empty deletes the run's keys, and if the server has been at its limit, sees that it has room again.
// It is told whether what comes next takes the server there, and is called while no case runs.
func (st *Stage) Empty(ctx context.Context, toBeFilled bool) error {
	wasFilled := st.filled
	st.filled = toBeFilled
	if err := st.Target.Keys.Clear(ctx); err != nil || !wasFilled {
		return err
	}
	canRestart := st.Supply.LimitBy != "" && st.Target.Rules.Can(safety.Restart)
	// A server may yet begin to act full. There is time to wait for that once, but not after each of hundreds of cases.
	if st.Supply.LimitBy == results.Fixed && !toBeFilled {
		if canRestart {
			return st.restartEmpty(ctx)
		}
		if err := interrupt.Sleep(ctx, senseLag); err != nil {
			return err
		}
	}
	if !canRestart {
		return st.AwaitRelief(ctx)
	}
	if relieved, err := st.keepsSmallKeys(ctx); relieved || err != nil {
		return err
	}
	return st.restartEmpty(ctx)
}

func (st *Stage) restartEmpty(ctx context.Context) error {
	st.Pool.CloseIdle()
	if err := st.Target.Program.RestartEmpty(ctx); err != nil {
		return fmt.Errorf("starting the server again: %w", err)
	}
	return st.Settings.Standardize(ctx)
}

// AwaitRelief waits until a server that has been emptied keeps new keys. One that never does is waited for once, and left to the cases.
func (st *Stage) AwaitRelief(ctx context.Context) error {
	if st.staysFull {
		return nil
	}
	relieved, err := awaitSense(ctx, func() (bool, error) { return st.keepsSmallKeys(ctx) })
	st.staysFull = !relieved && err == nil
	return err
}

// keepsSmallKeys writes many under a limit that is in force, since a server may evict only within a shard.
func (st *Stage) keepsSmallKeys(ctx context.Context) (bool, error) {
	if st.Supply.LimitBy == "" {
		return st.keeps(ctx, 16, "v")
	}
	return st.keeps(ctx, 500, "v")
}

// ProbeRoom writes so many bytes and deletes them, and reports whether the server had kept them all.
func (st *Stage) ProbeRoom(ctx context.Context, bytes int64) (bool, error) {
	const valueBytes = 8 << 10
	return st.keeps(ctx, int(bytes/valueBytes)+1, strings.Repeat("x", valueBytes))
}

func (st *Stage) keeps(ctx context.Context, count int, value string) (bool, error) {
	const depth = 8
	c, err := st.Pool.Borrow(ctx)
	if err != nil {
		return false, err
	}
	defer c.Close()
	key := func(i int) string { return st.Facts.Prefix + "room" + strconv.Itoa(i) }
	written, err := c.Pipeline(ctx, count, depth, func(i int) []string { return []string{"SET", key(i), value} })
	if err != nil {
		return false, err
	}
	deleted, err := c.Pipeline(ctx, count, depth, func(i int) []string { return []string{"DEL", key(i)} })
	refused := slices.ContainsFunc(written, func(reply resp.Value) bool { return reply.Err() != nil })
	return !refused && !slices.ContainsFunc(deleted, func(reply resp.Value) bool { return reply.Int != 1 }), err
}

// NeedRoom returns a skip unless so many bytes more fit under a limit that cannot be lifted. It reports whether it had to wait for that.
func (st *Stage) NeedRoom(ctx context.Context, bytes int64) (waited bool, err error) {
	limit := st.Supply.Limit
	if limit == 0 || limit >= bytes+supply.AmpleRoom {
		return false, nil
	}
	st.probing.Lock()
	defer st.probing.Unlock()
	info, err := st.Target.Deployment.Info(ctx)
	if err != nil && !judge.IsRejection(err) {
		return false, err
	}
	if memory, reported := info.Memory(); reported && memory.Used+bytes <= limit {
		return false, nil
	}
	if bytes < limit { // what a server reports may include memory that it has freed
		probe := func() (bool, error) { return st.ProbeRoom(ctx, bytes) }
		if fits, err := probe(); fits || err != nil {
			return false, err
		}
		if st.TooTight == "" {
			if fits, err := awaitSense(ctx, probe); fits || err != nil {
				return true, err
			}
		}
	}
	st.TooTight = cmp.Or(st.TooTight, fmt.Sprintf("a limit of %s leaves too little room beside the server's own memory: start it with %s",
		printable.Memory(limit), printable.Memory(max(supply.ChosenLimit, 2*limit))))
	return false, verdict.Skipf("%s", st.TooTight)
}
