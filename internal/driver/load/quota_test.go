package load

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/evictbench/evictbench/workloads"
)

// counting is a test that only its number of requests ends.
func counting(c Config, requests int64) Config {
	c.Requests, c.Duration, c.Preload = requests, MaxDuration, new(false)
	return c
}

func TestTheServerCountsExactlyTheRequestsAskedFor(t *testing.T) {
	t.Parallel()
	forEachClient(t, func(t *testing.T, c Config) {
		t.Helper()
		server := redis(t)
		for i, shape := range []struct {
			requests                       int64
			connections, pipeline, threads int
			rate                           float64
			arrivals                       Arrivals
		}{
			{1, 8, 4, 3, 0, Even}, {2, 4, 1, 4, 1000, Even}, {1003, 7, 16, 1, 0, Even}, {1003, 7, 3, 3, 0, Even},
			{1003, 5, 2, 2, 20_000, Even}, {1003, 5, 2, 2, 20_000, Poisson}, {1003, 2, 1, 1, maxRate, Even},
		} {
			c := counting(c, shape.requests)
			c.Workload = preset(t, []string{"get-set", "cache-aside"}[i%2], workloads.Overrides{Keys: 5000}) // fills count too
			c.Connections, c.Pipeline, c.Threads, c.Rate, c.Arrivals = shape.connections, shape.pipeline, shape.threads, shape.rate, shape.arrivals
			call(t, server, "CONFIG", "RESETSTAT")
			l, what := mustRun(t, server, c).Load, fmt.Sprintf("%+v: ", shape)
			same(t, what+"the server's count", counted(t, "cmdstat_get", server)+counted(t, "cmdstat_set", server)+counted(t, "cmdstat_del", server), shape.requests)
			same(t, what+"due", l.Due, shape.requests)
			same(t, what+"succeeded", l.Succeeded, shape.requests)
			same(t, what+"recorded", l.Params.Requests, shape.requests)
			if shape.rate > 0 && shape.arrivals == Even && *l.OpsPerSec > shape.rate*1.000001 {
				t.Errorf("%sthe throughput is %v", what, *l.OpsPerSec)
			}
		}
	})
}

func TestShardsShareTheRequestsAndAWarmUpTakesNone(t *testing.T) {
	t.Parallel()
	server := redis(t)
	for _, rate := range []float64{0, 5000} {
		var sum int64
		for shard := range 3 {
			c := counting(shortTest(t), 100)
			c.Rate, c.Warmup, c.Shard, c.KeepKeys = rate, 20*time.Millisecond, Shard{shard, 3}, true
			sum += mustRun(t, server, c).Load.Completed
		}
		same(t, fmt.Sprint("the requests of all shards at the rate ", rate), sum, 100)
	}
}

func TestADurationThatComesFirstIsSaidToHave(t *testing.T) {
	t.Parallel()
	c := shortTest(t)
	c.Requests, c.Duration = 1_000_000, 50*time.Millisecond
	wantWarning(t, mustRun(t, redis(t), c), "after 100 of its 1000000 requests")
}

func TestAnInterruptedTestOwesNoMoreThanItsRequests(t *testing.T) {
	t.Parallel()
	c := counting(shortTest(t), 100_000_000)
	c.Rate, c.Connections = maxRate, 1
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	afterFirstSecond(&c, interrupt)
	run, err := Run(ctx, redis(t), c)
	wantError(t, err, "canceled")
	checkBooks(t, run.Load)
	same(t, "due", run.Load.Due, c.Requests)
}
