package size

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/clock"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/sample"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/reference/cache"
)

const (
	watchedFields = sample.Size | sample.TTL | sample.Idle
	pilotKeys     = 1000
	mostKeys      = 200_000 // in a round
	// Idle times are in whole seconds, so a use shows only in a round that is longer than one.
	shortestRound = 2.0
	// mostShared is the share of keys whose idle times may be wrong.
	mostShared = 0.05
)

// A watch takes a sample of one node's keys in each round, and sees which keys of the last one have been used.
type watch struct {
	Config
	*node
	sampler *sample.Sampler
	server  *sample.Node
	// stable says that one sample has much the same keys as the last.
	stable bool
	// previous is the last round's sample, and window is where that went.
	previous []*sample.Key
	window   *window
}

func watchNode(ctx context.Context, t *target.Target, addr string, primaries int, config Config) (*node, error) {
	w := &watch{Config: config, node: &node{addr: addr, samples: config.Samples}, stable: !t.Cluster()}
	w.sampler = sample.New(t, sample.Config{Rate: config.Rate, Seed: config.Seed, Warn: func(_ *sample.Node, warning string) { w.warn(warning) }})
	defer w.sampler.Close()
	if err := w.open(ctx, addr); err != nil {
		return nil, err
	}
	w.slotBytes = slotBytes(w.node, primaries)
	count, err := w.pilot(ctx)
	if err != nil {
		return nil, err
	}
	before, err := w.readInfo(ctx)
	if err != nil {
		return nil, err
	}
	w.first = w.info
	for rounds, due := 0, w.sampler.Now(); rounds < 2 || due+w.roundSeconds*0.9 < w.Duration.Seconds(); rounds++ {
		due += w.roundSeconds
		if err := w.round(ctx, count); err != nil {
			return nil, err
		}
		due = max(due, w.sampler.Now())
		if err := clock.Sleep(ctx, time.Duration((due-w.sampler.Now())*float64(time.Second))); err != nil {
			return nil, err
		}
		after, err := w.readInfo(ctx)
		if err != nil {
			return nil, err
		}
		soFar := after.since(before)
		if soFar.evicted < w.traffic.evicted || soFar.writes < w.traffic.writes || soFar.reads() < w.traffic.reads()/2-int64(count) {
			return nil, errors.New("the server's counters were reset during the run")
		}
		w.traffic = soFar
	}
	w.keys = w.previous
	if w.traffic.evicted > 0 && w.first["maxmemory_policy"] == cache.VolatileTTL.String() {
		return nil, obstacle{"This server evicts by TTL, of which idle times tell nothing.", "Capture MONITOR from a cold start, and give that to bench simulate, which knows volatile-ttl."}
	}
	return w.node, nil
}

func (w *watch) open(ctx context.Context, addr string) (err error) {
	w.server = w.sampler.Open(ctx, addr)
	info := w.server.Info
	switch {
	case w.server.Err != nil:
		return w.server.Err
	case w.server.InfoRefusal != nil:
		return obstacle{fmt.Sprintf("INFO is refused, so the reads cannot be counted: %v.", w.server.InfoRefusal), "Use an account that may send INFO."}
	case info["role"] == "slave":
		return obstacle{"This is a replica, and its primary decides what is evicted.", "Size the primary."}
	}
	for _, field := range []string{"used_memory", "keyspace_hits", "keyspace_misses", "evicted_keys"} {
		if _, shown := info.Int(field); !shown {
			return obstacle{fmt.Sprintf("INFO has no %s, so this server cannot be sized.", field)}
		}
	}
	w.info = info
	w.policy, err = policyFor(info["maxmemory_policy"], w.Policy)
	return err
}

// readInfo returns the counters, and brings the number of keys up to date.
func (w *watch) readInfo(ctx context.Context) (traffic, error) {
	info, err := w.server.Conn.Info(ctx)
	if err != nil {
		return traffic{}, err
	}
	if err := w.server.AddCommandStats(ctx, info); err != nil {
		return traffic{}, err
	}
	w.info = info
	w.server.Recount(info)
	if info["rdb_bgsave_in_progress"] == "1" || info["aof_rewrite_in_progress"] == "1" {
		w.warn("the server was saving for part of the time, and then keeps no idle times: the hit ratios may be too high")
	}
	counters := countersOf(info)
	counters.seconds = w.sampler.Now()
	counters.hits -= w.server.AddedHits
	counters.misses -= w.server.AddedMisses
	return counters, nil
}

// pilot finds out whether idle times can be had, and returns the keys to take in
// a round. A longer round has more keys, but must be short beside the life of an unused one.
func (w *watch) pilot(ctx context.Context) (int, error) {
	started := w.sampler.Now()
	keys, err := w.take(ctx, pilotKeys, watchedFields|sample.Sharing)
	if err != nil {
		return 0, err
	}
	keysPerSecond := float64(w.Rate)
	if len(keys) >= pilotKeys {
		keysPerSecond = min(keysPerSecond, float64(len(keys))/(w.sampler.Now()-started))
	}
	if !w.stable {
		keysPerSecond /= 2
	}
	if shared := lists.Without(keys, func(k *sample.Key) bool { return !k.Shared }); float64(len(shared)) > mostShared*float64(len(keys)) {
		return 0, obstacle{
			fmt.Sprintf("%s of the keys hold a small integer that they share with others, and its idle time too, so this server cannot be sized as it is.",
				printable.Percent(float64(len(shared))/float64(len(keys)))),
			"Redis stops that once it has a maxmemory and an LRU policy. Set both, wait until those keys have been written again, and run this again.",
		}
	}
	first := &window{}
	first.addSample(keys, w.node)
	seconds := min(w.Duration.Seconds()/3.2, float64(min(w.info.Keys(), mostKeys))/keysPerSecond)
	sizes := w.Sizes
	if len(sizes) == 0 {
		sizes = defaultSizes(w.usedMemory())
	}
	for _, size := range sizes {
		if fate, fits := first.without(noGroup).survivalAt(size, w.rule()); fits {
			seconds = min(seconds, fate.medianLife()/3)
		}
	}
	w.roundSeconds = max(seconds, shortestRound)
	return max(int(0.9*keysPerSecond*w.roundSeconds), leastRate), nil
}

func (w *watch) take(ctx context.Context, count int, fields sample.Fields) ([]*sample.Key, error) {
	keys := w.sampler.Take(ctx, []*sample.Node{w.server}, count, fields)
	return keys, w.failure()
}

func (w *watch) failure() error {
	const remedy = "Use an account that may send SCAN, RANDOMKEY, MEMORY USAGE, PTTL and OBJECT for every key."
	if w.server.Err != nil {
		return w.server.Err
	}
	if w.sampler.Blind != "" {
		return obstacle{w.sampler.Blind, remedy}
	}
	for _, field := range []sample.Fields{sample.Size, sample.TTL, sample.Idle} {
		if refusal := w.sampler.Refusal(field); refusal != nil {
			return obstacle{fmt.Sprintf("The server does not give its keys' sizes, TTLs and idle times: %v.", refusal), remedy}
		}
	}
	return nil
}

func (w *watch) round(ctx context.Context, count int) error {
	earlier, now := w.window, w.windowAt(w.sampler.Now()/w.Duration.Seconds())
	var later []*sample.Key
	if !w.stable && w.info.Keys() > int64(count) { // first, so that each key has rested for one round
		later = w.sampler.Again(ctx, w.previous, watchedFields)
	}
	keys, err := w.take(ctx, count, watchedFields)
	if err != nil {
		return err
	}
	if later == nil {
		later = w.findAgain(ctx, keys)
	}
	if err := w.failure(); err != nil {
		return err
	}
	now.addSample(keys, w.node)
	w.addUses(w.previous, later, earlier, now)
	w.previous, w.window = keys, now
	return nil
}

// findAgain returns a new observation of each previous key. It asks only about those that the new sample lacks.
func (w *watch) findAgain(ctx context.Context, keys []*sample.Key) []*sample.Key {
	type place struct {
		db   int
		name string
	}
	seen := make(map[place]*sample.Key, len(keys))
	for _, k := range keys {
		seen[place{k.DB.Number, k.Name}] = k
	}
	absent := slices.DeleteFunc(slices.Clone(w.previous), func(k *sample.Key) bool { return seen[place{k.DB.Number, k.Name}] != nil })
	for _, k := range w.sampler.Again(ctx, absent, watchedFields) {
		seen[place{k.DB.Number, k.Name}] = k
	}
	return lists.Map(w.previous, func(k *sample.Key) *sample.Key { return seen[place{k.DB.Number, k.Name}] })
}
