package experiment

import (
	"fmt"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

type lruApproximation struct {
	keys      int
	bands     int // the keys are read in this many groups, an even number
	victims   int // in each measurement of CPU
	skewedFor time.Duration
}

// lruTick is safely more than one tick of the LRU clock, which a server may update only ten times a second.
const lruTick = 1150 * time.Millisecond

func (s lruApproximation) run(l *lab) {
	poolWins := l.claim("pool-beats-plain-sampling", "The eviction pool picks older victims than plain sampling does.",
		atLeast(0.01, "the gain over plain sampling in the share of victims from the oldest half, at 5 samples,"))
	tenIsClose := l.claim("ten-samples-near-true-lru", "10 samples come close to true LRU.",
		atLeast(0.85, "the share of victims from the oldest half"))
	costsCPU := l.claim("more-samples-cost-cpu", "More samples cost some CPU.",
		atLeast(1.05, "the ratio of the CPU for an eviction at 10 samples to that at 5"))
	hardlyShows := l.claim("skew-hides-the-difference", "On skewed traffic the difference from true LRU hardly shows.",
		atMost(0.03, "the hit ratio lost to true LRU, at 5 samples,"))
	l.method("%d keys fill the memory. They are read in order, in %d groups that are a tick of the one-second LRU clock apart, and half as many again are added. "+
		"Exact LRU and sampling with no pool run on the model. CPU is taken from %d evictions at a time. The skewed traffic is Zipf 0.99 over ten times the keys that fit, for %v.",
		s.keys, s.bands, s.victims, s.skewedFor)

	requests := s.requests()
	plain := holding(s.keys, cache.AllKeysLRU.String())
	plain.NoPool = true
	s.picture(l, "model_oldest_share_exact_lru", "Exact LRU (model)", l.onModel(holding(s.keys, model.ExactLRU), requests).kept)
	noPool := s.picture(l, "model_oldest_share_no_pool", "5 samples and no pool, as in Redis 2.8 (model)", l.onModel(plain, requests).kept)
	live := func(samples int) estimate {
		cell := holding(s.keys, cache.AllKeysLRU.String())
		cell.Samples = samples
		return s.picture(l, fmt.Sprint("oldest_share_samples_", samples), fmt.Sprint(samples, " samples (live)"), l.onServer(cell, requests, inSteps).kept)
	}
	five := live(5)
	poolWins.decide(five.minus(noPool), fromBoth, "The share was %.3f on the server, and %.3f on the model with no pool.", five.value, noPool.value)
	tenIsClose.decide(live(10), fromLive, "True LRU has 1, and random eviction about 0.4.")
	s.skewed(l, hardlyShows)
	s.evictionCPU(l, costsCPU)
}

func (s lruApproximation) requests() (requests []workloads.Request) {
	add := func(op workloads.Op, key, tick int) {
		requests = append(requests, workloads.Request{Op: op, Key: uint32(key), KeySize: 16, ValueSize: 500, Time: time.Duration(tick) * lruTick})
	}
	for key := range s.keys {
		add(workloads.Write, key, 0)
	}
	for key := range s.keys {
		add(workloads.Read, key, key*s.bands/s.keys)
	}
	for key := range s.keys / 2 {
		add(workloads.Write, s.keys+key, s.bands)
	}
	return requests
}

// picture draws the dots, and returns the share of victims from the oldest half.
func (s lruApproximation) picture(l *lab, metric, title string, kept []bool) estimate {
	dots, victims, oldest := make([]byte, len(kept)), 0, 0
	for key := range kept {
		switch {
		case !kept[key]:
			dots[key] = 'e'
			victims++
			if key < s.keys/2 {
				oldest++
			}
		case key < s.keys:
			dots[key] = 'k'
		default:
			dots[key] = 'a'
		}
	}
	share := proportion(oldest, victims)
	l.metric(share.value, "%s", metric)
	l.chart(results.Chart{Title: title, Kind: results.DotChart, Dots: string(dots)})
	return share
}

func (s lruApproximation) skewed(l *lab, hardlyShows claim) {
	// At this rate a key that is not read again stays for about three ticks of the clock.
	const keys, rate = 2000, 2000
	requests := l.generate(int(rate*s.skewedFor.Seconds()), s.skewedFor, zipfGroup(10*keys))
	exact := l.onModel(holding(keys, model.ExactLRU), requests).hitRatio(warm(s.skewedFor)).value
	l.metric(exact, "model_skewed_hit_ratio_exact_lru")

	ratio := map[int]estimate{}
	for _, samples := range []int{5, 10} {
		cell := holding(keys, cache.AllKeysLRU.String())
		cell.Samples = samples
		ratio[samples] = l.onServer(cell, requests, paced).hitRatio(warm(s.skewedFor))
		l.metric(ratio[samples].value, "skewed_hit_ratio_samples_%d", samples)
	}
	hardlyShows.decide(exactly(exact).minus(ratio[5]), fromBoth, "The hit ratio was %.3f at 5 samples and %.3f at 10, and %.3f for true LRU on the model.",
		ratio[5].value, ratio[10].value, exact)
}

// evictionCPU lowers the limit under a full server, so that it does nothing but evict.
func (s lruApproximation) evictionCPU(l *lab, costsCPU claim) {
	const pairs = 7
	micros := map[int][]float64{}
	l.Set("maxmemory-policy", "allkeys-lru")
	l.TrySet("maxmemory-eviction-tenacity", "100") // Without the setting, an eviction always runs to its end.
	for range pairs {
		for _, samples := range []int{5, 10} {
			l.Empty()
			l.Set("maxmemory-samples", strconv.Itoa(samples))
			baseline := l.UsedMemory()
			l.Pipeline(2*s.victims, func(i int) []string { return []string{"SET", l.Key(i), value(i, 100)} })
			before := l.Info()
			l.Limit((baseline + l.MemoryIn(before)) / 2)
			after := l.Info()
			micros[samples] = append(micros[samples], 1000*(l.CPUMillis(after)-l.CPUMillis(before))/(l.Field(after, "evicted_keys")-l.Field(before, "evicted_keys")))
		}
	}
	five, ten := repeated(micros[5]).value, repeated(micros[10]).value
	l.metric(five, "eviction_cpu_us_samples_5")
	l.metric(ten, "eviction_cpu_us_samples_10")
	costsCPU.decide(ratios(micros[10], micros[5]), fromLive, "An eviction took %.2f µs at 5 samples and %.2f µs at 10.", five, ten)
}
