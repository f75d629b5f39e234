package experiment

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

type policyAdvice struct {
	keys     int           // that the memory holds
	pacedFor time.Duration // the length of the traffic on which LRU runs live
}

// modelLength gives LRU's clock many ticks, and ends before LFU's first decay, as a run that is flat out does.
const modelLength = 59 * time.Second

// traffic is a kind of traffic, and the policy that guides give for it.
type traffic struct {
	name, statement string
	groups          []string
	advised         cache.Policy
	hasTTLs         bool
}

const cacheAside = "key_size: 16, value_size: 200, fill_on_miss: true"

func zipfGroup(keys int) string {
	return fmt.Sprintf("keys: %d, distribution: {type: zipf, exponent: 0.99}, %s", keys, cacheAside)
}

func (s policyAdvice) traffic() []traffic {
	even := func(keys int, more string) string { return fmt.Sprintf("keys: %d, %s, %s", keys, more, cacheAside) }
	return []traffic{
		{"skewed", "For skewed traffic, allkeys-lru is the best policy.",
			[]string{zipfGroup(10 * s.keys)}, cache.AllKeysLRU, false},
		{"uniform", "For uniform traffic, allkeys-random is as good as any.",
			[]string{even(2*s.keys, "distribution: uniform")}, cache.AllKeysRandom, false},
		{"looping", "For looping traffic, allkeys-random is the best policy.",
			[]string{even(5*s.keys/4, "distribution: loop")}, cache.AllKeysRandom, false},
		{"hinted", "Where a long TTL marks the keys worth keeping, volatile-ttl is the best policy.",
			[]string{even(3*s.keys/4, "share: 1, ttl: 1d"), even(20*s.keys, "share: 1, ttl: 1h")}, cache.VolatileTTL, true},
		{name: "pinned", hasTTLs: true, groups: []string{
			fmt.Sprintf("keys: %d, share: 2, preload: true, key_size: 16, value_size: 200", s.keys/4),
			zipfGroup(10*s.keys) + ", share: 98, ttl: 1h"}},
	}
}

// fare is how one policy did on one traffic.
type fare struct {
	hitRatio            estimate
	refused, pinnedLost int
	source              string
}

func (s policyAdvice) run(l *lab) {
	kinds, claims := s.traffic(), map[string]claim{}
	for _, t := range kinds[:len(kinds)-1] {
		claims[t.name] = l.claim(fmt.Sprintf("%s-%s", t.name, t.advised), t.statement,
			atMost(0.02, "the lead in hit ratio of the best other policy that refuses no write"))
	}
	beatsLRU := l.claim("looping-random-beats-lru", "For looping traffic, allkeys-random is better than allkeys-lru.", atLeast(0.02, "its lead in hit ratio"))
	pinned := l.claim("pinned-volatile", "With pinned data beside a cache, a volatile policy keeps the data and takes every write.",
		atMost(0, "the number of pinned keys lost and writes refused, under the volatile policies,"))
	count := 24 * s.keys
	l.method("The memory holds %d keys, and each traffic has %d reads, of which the first third warms up. The loop is over a quarter more keys than fit. "+
		"Only the hinted traffic and the cache beside the pinned data have TTLs. The model runs every policy, and the server those that have keys to evict, flat out. "+
		"LRU and LRM need time for their one-second clock: allkeys-lru runs live on the skewed traffic, over %v, and elsewhere their figures are the model's, over %v.",
		s.keys, count, s.pacedFor, modelLength)

	l.Empty()
	offered := map[cache.Policy]bool{}
	for _, policy := range cache.Policies() {
		offered[policy] = l.TrySet("maxmemory-policy", policy.String())
	}
	modelChart, liveChart := policyBars(fromModel), policyBars(fromLive)
	for _, t := range kinds {
		length := modelLength
		if paceOf(t.advised) == paced {
			length = s.pacedFor
		}
		requests, fares := l.generate(count, length, t.groups...), map[cache.Policy]fare{}
		modelChart.Groups, liveChart.Groups = append(modelChart.Groups, t.name), append(liveChart.Groups, t.name)
		for i, policy := range cache.Policies() {
			cell, liveBar := holding(s.keys, policy.String()), math.NaN()
			f := fareOf(l.onModel(cell, requests), length, fromModel)
			addBar(&modelChart.Series[i], f.shown())
			if offered[policy] && t.runsLive(policy) {
				f = l.liveFare(policy, f, fareOf(l.onServer(cell, requests, paceOf(policy)), length, fromLive))
				liveBar = f.shown()
			}
			addBar(&liveChart.Series[i], liveBar)
			f.record(l, t.name, policy)
			if offered[policy] {
				fares[policy] = f
			}
		}
		l.chart(modelChart, liveChart)
		if c, advised := claims[t.name]; advised {
			t.judge(c, fares)
		} else {
			judgePinned(pinned, fares, s.keys/4)
		}
		if t.name == "looping" {
			judgeLead(beatsLRU, fares, cache.AllKeysRandom, cache.AllKeysLRU)
		}
	}
}

// runsLive leaves to the model what would take long and tell little.
func (t traffic) runsLive(policy cache.Policy) bool {
	return policy == t.advised || paceOf(policy) == flatOut && policy != cache.NoEviction && (t.hasTTLs || !policy.Volatile())
}

func policyBars(source string) results.Chart {
	chart := bars("Policies that refuse no write and lose no pinned key ("+source+")", "hit ratio")
	for _, policy := range cache.Policies() {
		chart.Series = append(chart.Series, results.Series{Name: policy.String()})
	}
	return chart
}

// fareOf takes the keys that are written, and not filled on a miss, for the pinned ones.
func fareOf(played playback, length time.Duration, source string) fare {
	f := fare{hitRatio: played.hitRatio(warm(length)), refused: played.refused, source: source}
	for _, r := range played.requests {
		if r.Op == workloads.Write && !played.kept[r.Key] {
			f.pinnedLost++
		}
	}
	return f
}

// liveFare does not hold a server's stray refusal against a policy under which the model takes every write.
func (l *lab) liveFare(policy cache.Policy, modelled, live fare) fare {
	if modelled.refused == 0 && l.excusesRefusals(policy, live.refused) {
		live.refused = 0
	}
	return live
}

func (f fare) shown() float64 {
	if f.refused+f.pinnedLost > 0 {
		return math.NaN()
	}
	return f.hitRatio.value
}

func (f fare) record(l *lab, traffic string, policy cache.Policy) {
	prefix := ""
	if f.source == fromModel {
		prefix = "model_"
	}
	if f.refused > 0 {
		l.metric(float64(f.refused), "%s%s_%s_refused", prefix, traffic, policy)
	} else {
		l.metric(f.hitRatio.value, "%s%s_%s_hit_ratio", prefix, traffic, policy)
	}
	if f.pinnedLost > 0 {
		l.metric(float64(f.pinnedLost), "%s%s_%s_lost", prefix, traffic, policy)
	}
}

func (t traffic) judge(c claim, fares map[cache.Policy]fare) {
	rival, best := t.advised, math.Inf(-1)
	for _, policy := range cache.Policies() {
		if f, offered := fares[policy]; offered && policy != t.advised && f.refused == 0 && f.hitRatio.value > best {
			rival, best = policy, f.hitRatio.value
		}
	}
	judgeLead(c, fares, rival, t.advised)
}

// judgeLead decides a claim by the first policy's hit ratio, less the second's.
func judgeLead(c claim, fares map[cache.Policy]fare, first, second cache.Policy) {
	a, b, source := fares[first], fares[second], fromLive
	if a.source == "" || b.source == "" || first == second {
		c.cannotTell("the server lacks a policy to compare.")
		return
	}
	if a.source != b.source {
		source = fromBoth
	}
	c.decide(a.hitRatio.minus(b.hitRatio), source, "%s had %.3f, and %s %.3f.", first, a.hitRatio.value, second, b.hitRatio.value)
}

func judgePinned(c claim, fares map[cache.Policy]fare, pinned int) {
	harm, tried := 0, 0
	var losses []string
	for _, policy := range cache.Policies() {
		f, offered := fares[policy]
		switch {
		case !offered:
		case policy.Volatile():
			harm, tried = harm+f.refused+f.pinnedLost, tried+1
		case policy == cache.AllKeysLFU, policy == cache.AllKeysRandom:
			losses = append(losses, fmt.Sprintf("%s lost %d", policy, f.pinnedLost))
		}
	}
	switch control, offered := fares[cache.AllKeysRandom]; {
	case tried == 0 || !offered:
		c.cannotTell("the server lacks a policy to compare.")
	case control.pinnedLost == 0:
		c.cannotTell("allkeys-random lost no pinned key either.")
	default:
		c.decide(exactly(float64(harm)), fromBoth, "Of %d pinned keys, %s.", pinned, strings.Join(losses, " and "))
	}
}
