package experiment

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/reference/cache"
)

// flowState is a flow, and what is seen of its expired keys.
type flowState struct {
	*workbench.FlowRecord
	counted time.Duration
	seen    lag
}

// count takes the number of keys in memory.
func (s *flowState) count(now time.Duration, resident int) {
	const chartPoints = 100
	s.seen.left = s.Dead(resident)
	s.seen.reclaimed = s.Expired - s.seen.left
	share := float64(s.seen.left) / float64(max(resident, 1))
	s.seen.peakShare = max(s.seen.peakShare, share)
	s.seen.stalls, s.counted = append(s.seen.stalls, max(now-s.counted-workbench.FlowTick, 0).Seconds()), now
	if s.Steady(now) {
		s.seen.shares = append(s.seen.shares, share)
	}
	if now >= s.Length*time.Duration(len(s.seen.overTime.X))/chartPoints {
		addPoint(&s.seen.overTime, now.Seconds(), 100*share)
	}
}

func (s *flowState) reclaim(key int, at time.Duration) {
	if key < len(s.Deadlines) && key%workbench.ReadOneIn != 0 && s.Steady(at) {
		s.seen.delaysMS = append(s.seen.delaysMS, max(workbench.Milliseconds(at-s.Deadlines[key]), 0))
	}
}

func flowOnModel(l *lab, f workbench.Flow, config cache.Config) *lag {
	s, now := flowState{FlowRecord: f.Start(l.random())}, time.Duration(0)
	c := cache.New(config, l.seed, func(id cache.ID, _ int, _ cache.Reason) { s.reclaim(int(id), now) })
	for ; now < f.Length; now += workbench.FlowTick {
		clock := model.Epoch + now.Milliseconds()
		for _, ttl := range s.NewTTLs(now) {
			id := cache.ID(len(s.Deadlines))
			c.Insert(id, 0, 1, clock)
			c.SetDeadline(id, clock+ttl.Milliseconds())
			s.Written(now + ttl)
		}
		for _, key := range s.Expire(now) {
			c.Lookup(cache.ID(key), clock)
		}
		s.count(now, c.Len())
		if now%(time.Second/time.Duration(config.Hz)) == 0 {
			c.SlowCycle(clock, config.Hz, nil)
		}
	}
	return &s.seen
}

func flowOnServer(l *lab, f workbench.Flow) *lag {
	const codeSize = 6
	s, start := flowState{FlowRecord: f.Start(l.random())}, time.Now()
	stopListening := listenForExpiry(l, start)
	s.Play(&l.Bench, start, codeSize, s.count)
	s.seen.lateReads, s.seen.served = s.LateReads, s.Served
	for key, at := range stopListening() {
		s.reclaim(key, at)
	}
	return &s.seen
}

// listenForExpiry notes when each key's expired event arrives, until stop.
func listenForExpiry(l *lab, start time.Time) (stop func() map[int]time.Duration) {
	arrivals := map[int]time.Duration{}
	nothing := func() map[int]time.Duration { return nil }
	if !l.TrySet("notify-keyspace-events", "Ex") {
		if l.OK() {
			l.run.Warnings.Addf("the server has no keyspace notifications, which the delays are measured by")
		}
		return nothing
	}
	conn, err := l.Target.Deployment.Dial(l.Ctx)
	if !l.OK(err) {
		return nothing
	}
	_, err = conn.Call(l.Ctx, "PSUBSCRIBE", "__keyevent@*__:expired")
	l.OK(err)
	ctx, cancel := context.WithCancel(l.Ctx)
	ended := make(chan error)
	go func() {
		defer panics.Handle(func(err error) { ended <- err })
		ended <- readExpired(ctx, conn, func(name string) {
			if key, err := strconv.ParseUint(strings.TrimPrefix(name, l.Target.Prefix()), 10, 31); err == nil {
				arrivals[int(key)] = time.Since(start)
			}
		})
	}()
	return func() map[int]time.Duration {
		defer conn.Close()
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			l.OK(err)
		}
		return arrivals
	}
}

func readExpired(ctx context.Context, conn *wire.Conn, expired func(name string)) error {
	for {
		arrived, err := conn.Await(ctx, time.Minute)
		var event resp.Value
		if arrived {
			event, err = conn.Receive(ctx)
		}
		if err != nil {
			return err
		}
		if len(event.Elems) == 4 {
			expired(event.Elems[3].Text)
		}
	}
}
