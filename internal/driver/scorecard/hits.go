package scorecard

import (
	"errors"
	"io"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/replay"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/workloads"
)

// hits replays a preset, as bench hitrate does, and counts its last third. By then the cache has filled and turned over.
type hits struct {
	preset, policy string
	limit          int64
}

const (
	hitKeys     = 2_000_000
	hitRequests = 1_600_000
	// hitRate turns the cache over in about three ticks of the LRU clock. Faster, LRU would be close to random.
	hitRate = 200_000
	// hitWindow is how many requests are under way at once.
	hitWindow = 64
	// mostHitLimits is how many times the scenario's own limit a fixed one may be. The replay grows with it.
	mostHitLimits = 3
)

func (s hits) play(t *trial) {
	limit := t.beginAtLimit(s.limit, s.policy)
	switch {
	case limit > mostHitLimits*s.limit:
		t.leaveOut("a target's limit is fixed at %s, and the replay fills at most %s", printable.Memory(limit), printable.Memory(mostHitLimits*s.limit))
	case !t.standsInFor(s.policy):
		t.leaveOut("the server's policy is %s, and cannot be %s", t.otherPolicy, s.policy)
	}
	size := float64(limit) / float64(s.limit)
	length := t.span(time.Duration(max(size, 1) * hitRequests / hitRate * float64(time.Second)))
	w, err := workloads.Load(s.preset, workloads.Overrides{
		Keys: int64(hitKeys * size), Requests: int64(hitRequests * size), Rate: hitRequests * size / length.Seconds(),
	})
	if !t.OK(err) {
		return
	}
	var reads, found, refused, full int
	// A policy of the server's own may read a clock too.
	s.replay(t, w, model.ReadsLRUClock(s.policy) || t.otherPolicy != "", func(step replay.Step) {
		if step.Refused {
			refused++
		}
		if step.Time < length*2/3 || step.Op != workloads.Read {
			return
		}
		if reads++; reads == 1 {
			full = t.size()
		}
		if step.Hit {
			found++
		}
	})
	held := t.size()
	t.checkRefusals(refused, int(w.Requests)/10) // of which about so many write
	t.check(held <= full*5/4, "it was still growing at the end, far beyond what fits in %s", printable.Memory(limit))
	t.check(t.used() <= 1.1*float64(limit), "it stays over its limit of %s", printable.Memory(limit))
	t.record(standing.HitRatio, t.scenario.name, figure{value: 100 * float64(found) / float64(max(reads, 1))})
}

// replay checks the value of each hit.
func (hits) replay(t *trial, w *workloads.Workload, paced bool, observe func(replay.Step)) {
	redis, err := t.Target.Client(t.Ctx)
	if !t.OK(err) {
		return
	}
	defer redis.Close()
	client := replay.NewClient(redis, func(r workloads.Request) string { return replay.KeyName(t.Target.Prefix(), r) })
	stream := w.Stream(t.contest.Seed)
	defer stream.Close()
	requests, window, start := make([]workloads.Request, hitWindow), make([]replay.Step, hitWindow), time.Now()
	for t.OK(t.Ctx.Err()) {
		n, err := stream.Read(requests)
		if errors.Is(err, io.EOF) || !t.OK(err) {
			break
		}
		for i, r := range requests[:n] {
			window[i] = replay.Step{Request: r}
		}
		if wait := requests[0].Time - time.Since(start); paced && wait > time.Millisecond {
			t.Sleep(wait)
		}
		if _, err = client.Play(t.Ctx, window[:n]); errors.Is(err, replay.ErrWrongValue) {
			err = failedCheck(err.Error())
		}
		t.OK(err)
		for _, step := range window[:n] {
			observe(step)
		}
	}
	if planned := time.Duration(float64(w.Requests) / w.Rate * float64(time.Second)); paced && t.OK() && time.Since(start) > planned*5/4 {
		t.entrant.run.Warnings.Addf("a replay under LRU fell behind its pace: with more ticks of its clock, LRU is a little more exact")
	}
}
