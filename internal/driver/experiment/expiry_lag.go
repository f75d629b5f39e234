package experiment

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
)

type expiryLag struct {
	ttl       time.Duration // the mean on the live target
	modelRate int           // keys a second
}

func (s expiryLag) run(l *lab) {
	neverServed := l.claim("expired-never-served", "An expired key is never served.",
		atMost(0, "the number of reads just after a deadline that got a value"))
	leaks := l.claim("lazy-alone-leaks", "Lazy expiry alone leaks memory.",
		atLeast(0.5, "the share of expired keys that lazy expiry alone never reclaims"))
	const mean = "the mean stale share at hz 10"
	under25 := l.claim("stale-share-under-25", "In a steady flow, stale keys are under 25% of the keys with a TTL.", atMost(0.25, mean))
	under10 := l.claim("stale-share-under-10", "In a steady flow on a newer server, stale keys are under 10%.", atMost(0.10, mean))
	neverOver := l.claim("stale-share-never-over-25", "Stale keys never pass 25%, even as the flow begins.", atMost(0.25, "the peak stale share at hz 10"))
	live := workbench.Flow{Rate: 5000, TTL: s.ttl, Length: 5 * s.ttl}
	virtual := workbench.Flow{Rate: s.modelRate, TTL: 45 * time.Second, Length: 6 * time.Minute}
	l.method("Keys are written at a steady rate, and one in %d is read just after its deadline. Means and delays leave out the first two TTLs. Live: %v. Model: %v.",
		workbench.ReadOneIn, live, virtual)

	share, delay := lagCharts(fromModel)
	for _, variant := range []struct {
		name         string
		expiry       cache.Expiry
		stalePercent int
	}{
		{"lazy and active", cache.LazyAndActive, 0}, {"active only", cache.ActiveOnly, 0},
		{"25% threshold", cache.LazyAndActive, 25}, {"lazy only", cache.LazyOnly, 0},
	} {
		config := cache.DefaultConfig()
		config.Expiry, config.StalePercent = variant.expiry, variant.stalePercent
		seen := flowOnModel(l, virtual, config)
		seen.record(l, "model_", variant.name, &share, &delay)
		if variant.expiry == cache.LazyOnly {
			leaks.decide(exactly(float64(seen.left)/float64(seen.left+seen.reclaimed)), fromModel,
				"After %v, %d expired keys were still in memory.", virtual.Length, seen.left)
		}
	}
	l.chart(share, delay)

	share, delay = lagCharts(fromLive)
	l.TrySet("active-expire-effort", "1")
	var reads, served int
	for _, hz := range []int{10, 100} {
		l.Empty()
		l.Set("hz", strconv.Itoa(hz))
		seen := flowOnServer(l, live)
		seen.record(l, "", fmt.Sprint("hz ", hz), &share, &delay)
		reads, served = reads+seen.lateReads, served+seen.served
		if hz == 10 {
			steady := seen.steadyShare(live)
			under25.decide(steady, fromLive, "Half of the keys stayed more than %.0f ms past their deadline.", quantile(seen.delaysMS, 0.5))
			under10.decide(steady, fromLive, "The lowest share, once the flow was steady, was %.3f.", quantile(seen.shares, 0))
			neverOver.decide(seen.peak(live), fromLive, "The machine stalled the flow for at most %.0f ms.", 1000*quantile(seen.stalls, 1))
		}
		l.chart(share, delay)
	}
	l.metric(float64(served), "expired_keys_served")
	if reads == 0 {
		neverServed.cannotTell("no key was read after its deadline.")
	} else {
		neverServed.decide(exactly(float64(served)), fromLive, "There were %d such reads.", reads)
	}
}

func lagCharts(source string) (share, delay results.Chart) {
	share = lines("Stale share of the keys ("+source+")", "seconds", "%")
	delay = lines("Delay from deadline to reclaim ("+source+")", "percentile of the unread keys", "ms")
	return share, delay
}

// lag is what was seen of one flow.
type lag struct {
	overTime results.Series // the stale share, in percent
	// shares and delaysMS cover the steady part of the flow. The delays leave out keys that were read.
	shares, delaysMS  []float64
	lateReads, served int
	reclaimed, left   int // expired keys, at the end
	peakShare         float64
	stalls            []float64 // the seconds by which each count was late
}

func (seen *lag) meanShare() float64 { return stat.Mean(seen.shares, nil) }

// steadyShare ranges over the means of the steady flow's thirds. While the
// machine stalls, keys expire and none is reclaimed: the low end takes that off.
func (seen *lag) steadyShare(f workbench.Flow) estimate {
	const parts = 3
	if len(seen.shares) < parts {
		return exactly(math.NaN())
	}
	var means []float64
	for i := range parts {
		means = append(means, stat.Mean(seen.shares[i*len(seen.shares)/parts:(i+1)*len(seen.shares)/parts], nil))
	}
	// A stall of d seconds adds up to d/ttl to the share, for about d seconds.
	fromStalls := floats.Dot(seen.stalls, seen.stalls) / f.TTL.Seconds() / f.Length.Seconds()
	return estimate{seen.meanShare(), max(slices.Min(means)-fromStalls, 0), slices.Max(means)}
}

// peak allows for the longest stall, and for the luck of one run: the standard deviation of the steady shares.
func (seen *lag) peak(f workbench.Flow) estimate {
	luck := stat.StdDev(seen.shares, nil)
	return estimate{seen.peakShare, max(seen.peakShare-luck-quantile(seen.stalls, 1)/f.TTL.Seconds(), 0), seen.peakShare + luck}
}

func (seen *lag) record(l *lab, prefix, name string, share, delay *results.Chart) {
	l.metric(seen.meanShare(), "%sstale_share_%s", prefix, name)
	l.metric(seen.peakShare, "%speak_stale_share_%s", prefix, name)
	slices.Sort(seen.delaysMS)
	l.metric(quantile(seen.delaysMS, 0.5), "%sdelay_p50_ms_%s", prefix, name)
	l.metric(quantile(seen.delaysMS, 0.99), "%sdelay_p99_ms_%s", prefix, name)
	line := results.Series{Name: name}
	for percent := 4.0; percent <= 99; percent += 5 {
		addPoint(&line, percent, quantile(seen.delaysMS, percent/100))
	}
	seen.overTime.Name = name
	share.Series, delay.Series = append(share.Series, seen.overTime), append(delay.Series, line)
}
