package experiment

import (
	"sort"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/replay"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/workloads"
)

// pace says what a live replay makes of its requests' times.
type pace int

const (
	flatOut pace = iota
	paced
	// inSteps waits out each gap between two times in full, however long the requests before it took.
	inSteps
)

// paceOf paces LRU and LRM, which see only ties unless their one-second clock moves.
func paceOf(policy cache.Policy) pace {
	if model.ReadsLRUClock(policy.String()) {
		return paced
	}
	return flatOut
}

// onServer is onModel for the live target.
func (l *lab) onServer(cell model.Cell, requests []workloads.Request, p pace) playback {
	played, next := newPlayback(requests), 0
	l.tune(cell.Variant)
	if !l.OK() {
		return played
	}
	totals, err := replay.Replay{
		Policy: cell.Policy, MaxKeys: cell.Keys, Paced: p == paced,
		Observe: func(step replay.Step) {
			played.hits[next] = step.Hit
			if step.Refused {
				played.refused++
			}
			next++
		},
	}.Play(l.Ctx, l.Target, l.source(requests, p))
	if l.OK(err) && p == paced {
		l.checkPace(cell.Policy, requests, totals.Elapsed)
	}
	l.findKept(played, func(r workloads.Request) string { return replay.KeyName(l.Target.Prefix(), r) })
	return played
}

// tune overrides the server's own settings for a policy, so that it can be compared with the model.
func (l *lab) tune(v model.Variant) {
	for _, setting := range v.Tunables() {
		if v.Reads(setting) {
			l.Set(setting.Name, strconv.Itoa(*setting.Value))
		}
	}
}

func (l *lab) checkPace(policy string, requests []workloads.Request, took time.Duration) {
	if planned := requests[len(requests)-1].Time; took > planned*5/4 {
		l.run.Warnings.Addf("a replay under %s took %.0f s, not %.0f s: with more ticks of its clock, LRU is a little more exact", policy, took.Seconds(), planned.Seconds())
	}
}

// source gives all the requests at once or, in steps, those of one time after another.
func (l *lab) source(rest []workloads.Request, p pace) replay.Source {
	var reached time.Duration
	return func([]workloads.Request) (next []workloads.Request, _ error) {
		n := len(rest)
		if p == inSteps && n > 0 {
			l.Sleep(rest[0].Time - reached)
			reached = rest[0].Time
			n = sort.Search(n, func(i int) bool { return rest[i].Time > reached })
		}
		next, rest = rest[:n], rest[n:]
		return next, nil
	}
}

// findKept asks the server which keys it still has. The limit goes first, or the asking would evict some.
func (l *lab) findKept(played playback, name func(workloads.Request) string) {
	l.Limit(0)
	var keys []workloads.Request
	seen := make([]bool, len(played.kept))
	for _, r := range played.requests {
		if !seen[r.Key] {
			seen[r.Key], keys = true, append(keys, r)
		}
	}
	for i, reply := range l.Pipeline(len(keys), func(i int) []string { return []string{"EXISTS", name(keys[i])} }) {
		played.kept[keys[i].Key] = reply.Int == 1
	}
}
