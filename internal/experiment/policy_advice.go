package experiment

import (
	"fmt"
	"math"
	"time"

	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

type policyAdvice struct {
	keys   int // that the memory holds
	length time.Duration
}

// traffic is a kind of traffic, and the policy that guides give for it.
type traffic struct {
	name, statement string
	groups          []string
	advised         cache.Policy
	// withLRU marks the traffic for which a live run of LRU is worth its time.
	withLRU bool
}

const cacheAside = "key_size: 16, value_size: 200, fill_on_miss: true"

func zipfGroup(keys int) string {
	return fmt.Sprintf("keys: %d, distribution: {type: zipf, exponent: 0.99}, %s", keys, cacheAside)
}

func (s policyAdvice) traffic() []traffic {
	even := func(keys int, more string) string { return fmt.Sprintf("keys: %d, %s, %s", keys, more, cacheAside) }
	return []traffic{
		{"skewed", "For skewed traffic, allkeys-lru is the best policy.",
			[]string{zipfGroup(10 * s.keys)}, cache.AllKeysLRU, true},
		{"uniform", "For uniform traffic, allkeys-random is as good as any.",
			[]string{even(2*s.keys, "distribution: uniform")}, cache.AllKeysRandom, false},
		{"looping", "For looping traffic, allkeys-random is the best policy.",
			[]string{even(5*s.keys/4, "distribution: loop")}, cache.AllKeysRandom, true},
		{"hinted", "Where a long TTL marks the keys worth keeping, volatile-ttl is the best policy.",
			[]string{even(3*s.keys/4, "share: 1, ttl: 1d"), even(20*s.keys, "share: 1, ttl: 1h")}, cache.VolatileTTL, false},
		{name: "pinned", groups: []string{
			fmt.Sprintf("keys: %d, share: 2, preload: true, key_size: 16, value_size: 200", s.keys/4),
			zipfGroup(10*s.keys) + ", share: 98, ttl: 1h"}},
	}
}

// fare is how one policy did on one traffic.
type fare struct {
	hitRatio            estimate
	refused, pinnedLost int
	modelled            bool
}

func (s policyAdvice) run(l *lab) {
	kinds, claims := s.traffic(), map[string]claim{}
	for _, t := range kinds[:len(kinds)-1] {
		claims[t.name] = l.claim(fmt.Sprintf("%s-%s", t.name, t.advised), t.statement,
			atMost(0.02, "the lead in hit ratio of the best other policy that refuses no write"))
	}
	pinned := l.claim("pinned-volatile", "With pinned data beside a cache, a volatile policy keeps the data and takes every write.",
		atMost(0, "the number of pinned keys lost and writes refused, under the volatile policies,"))
	count := 24 * s.keys
	l.method("The memory holds %d keys, and each traffic has %d reads over %v, of which the first third warms up. Only the hinted traffic and the cache beside the pinned data have TTLs. "+
		"The model runs every policy. The one-second clock of LRU and LRM needs the full time, so of those only allkeys-lru runs live, on the skewed and the looping traffic; "+
		"elsewhere their figures are the model's. The other policies run live, flat out.", s.keys, count, s.length)

	l.empty()
	offered := map[cache.Policy]bool{}
	for _, policy := range cache.Policies() {
		offered[policy] = l.trySet("maxmemory-policy", policy.String())
	}
	modelChart, liveChart := policyBars(fromModel), policyBars(fromLive)
	for _, t := range kinds {
		requests := l.readAll(l.stream(count, s.length, t.groups...))
		fares := map[cache.Policy]fare{}
		modelChart.Groups, liveChart.Groups = append(modelChart.Groups, t.name), append(liveChart.Groups, t.name)
		for i, policy := range cache.Policies() {
			config := holding(s.keys, policy)
			predicted := s.fare(l.onModel(config, requests))
			addBar(&modelChart.Series[i], predicted.shown())

			switch {
			case !offered[policy]:
				addBar(&liveChart.Series[i], math.NaN())
			case paceOf(policy) == flatOut || t.withLRU && policy == cache.AllKeysLRU:
				fares[policy] = s.fare(l.onServer(config, requests, paceOf(policy)))
				fares[policy].record(l, "", t.name, policy)
				addBar(&liveChart.Series[i], fares[policy].shown())
			default:
				predicted.modelled = true
				fares[policy] = predicted
				predicted.record(l, "model_", t.name, policy)
				addBar(&liveChart.Series[i], math.NaN())
			}
		}
		l.chart(modelChart, liveChart)
		if c, advised := claims[t.name]; advised {
			t.judge(c, fares)
		} else {
			judgePinned(pinned, fares, s.keys/4)
		}
	}
}

func policyBars(source string) results.Chart {
	chart := bars("Policies that refuse no write and lose no pinned key ("+source+")", "hit ratio")
	for _, policy := range cache.Policies() {
		chart.Series = append(chart.Series, results.Series{Name: policy.String()})
	}
	return chart
}

// fare takes the keys that are written, and not filled on a miss, for the pinned ones.
func (s policyAdvice) fare(played replay) fare {
	f := fare{hitRatio: played.hitRatio(warm(s.length)), refused: played.refused}
	for _, r := range played.requests {
		if r.Op == workloads.Write && !played.kept[r.Key] {
			f.pinnedLost++
		}
	}
	return f
}

func (f fare) shown() float64 {
	if f.refused+f.pinnedLost > 0 {
		return math.NaN()
	}
	return f.hitRatio.value
}

func (f fare) record(l *lab, prefix, traffic string, policy cache.Policy) {
	l.metric(f.hitRatio.value, "%s%s_%s_hit_ratio", prefix, traffic, policy)
	if f.refused > 0 {
		l.metric(float64(f.refused), "%s%s_%s_refused", prefix, traffic, policy)
	}
	if f.pinnedLost > 0 {
		l.metric(float64(f.pinnedLost), "%s%s_%s_lost", prefix, traffic, policy)
	}
}

func (t traffic) judge(c claim, fares map[cache.Policy]fare) {
	rival, best := t.advised, exactly(math.NaN())
	advised, offered := fares[t.advised]
	if !offered {
		c.cannotTell("the server has no %s.", t.advised)
		return
	}
	for _, policy := range cache.Policies() {
		if f, ran := fares[policy]; ran && policy != t.advised && f.refused == 0 && (!best.known() || f.hitRatio.value > best.value) {
			rival, best = policy, f.hitRatio
		}
	}
	source := fromLive
	if fares[rival].modelled {
		source = fromBoth
	}
	c.decide(best.minus(advised.hitRatio), source, "%s had %.3f, and %s %.3f.", t.advised, advised.hitRatio.value, rival, best.value)
}

func judgePinned(c claim, fares map[cache.Policy]fare, pinned int) {
	harm := 0
	for policy, f := range fares {
		if policy.Volatile() {
			harm += f.refused + f.pinnedLost
		}
	}
	if fares[cache.AllKeysRandom].pinnedLost == 0 {
		c.cannotTell("allkeys-random lost no pinned key either.")
		return
	}
	c.decide(exactly(float64(harm)), fromBoth, "Of %d pinned keys, allkeys-lfu lost %d and allkeys-random %d; noeviction refused %d writes.",
		pinned, fares[cache.AllKeysLFU].pinnedLost, fares[cache.AllKeysRandom].pinnedLost, fares[cache.NoEviction].refused)
}
