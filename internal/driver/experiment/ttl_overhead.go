package experiment

import (
	"fmt"
	"math"
	"slices"

	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
)

type ttlOverhead struct {
	// keys is best a little under 7/8 of a power of two, where the hash tables of
	// Redis and of Valkey are both nearly full, and neither is in mid-growth.
	keys int
}

func (s ttlOverhead) run(l *lab) {
	costs := l.claim("ttl-costs-memory", "A TTL costs memory.",
		atLeast(1, "the number of bytes that a TTL adds to a key"))
	holdsMore := l.claim("no-ttl-holds-more-keys", "Under allkeys-lru, the same memory holds more keys without TTLs.",
		atLeast(1.02, "the ratio of keys held without TTLs to keys held with them"))
	l.method("Live: the growth of used_memory over %d keys, for each size of name and value. "+
		"Then twice as many keys of 16 + 100 bytes are written under allkeys-lru, into the memory that %[1]d take without TTLs.", s.keys)

	s.fill(l, 1, 16, 1, true) // A server allocates on the first use of a command.
	chart := bars("Memory a key, by bytes of name + value (live)", "bytes beyond name and value")
	chart.Series = []results.Series{{Name: "no TTL"}, {Name: "TTL"}}
	var overheads []float64
	for _, keySize := range []int{16, 32, 64} {
		for _, valueSize := range []int{10, 100, 1000} {
			without, with := s.bytesPerKey(l, keySize, valueSize, false), s.bytesPerKey(l, keySize, valueSize, true)
			l.metric(without, "bytes_key_%d_value_%d_no_ttl", keySize, valueSize)
			l.metric(with, "bytes_key_%d_value_%d_ttl", keySize, valueSize)
			overheads = append(overheads, with-without)
			chart.Groups = append(chart.Groups, fmt.Sprintf("%d+%d", keySize, valueSize))
			addBar(&chart.Series[0], without-float64(keySize+valueSize))
			addBar(&chart.Series[1], with-float64(keySize+valueSize))
			l.chart(chart)
		}
	}
	overhead := estimate{quantile(overheads, 0.5), slices.Min(overheads), slices.Max(overheads)}
	l.metric(overhead.value, "ttl_bytes")
	costs.decide(overhead, fromLive, "The range is over %d sizes.", len(overheads))

	l.Set("maxmemory-policy", "allkeys-lru")
	l.Empty()
	s.fill(l, s.keys, 16, 100, false)
	limit := l.SettledMemory()
	without, with := s.keysHeld(l, limit, false), s.keysHeld(l, limit, true)
	l.metric(without, "keys_held_no_ttl")
	l.metric(with, "keys_held_ttl")
	holdsMore.decide(exactly(without/with), fromLive, "It held %.0f keys without TTLs and %.0f with them.", without, with)
}

func (ttlOverhead) fill(l *lab, keys, keySize, valueSize int, ttl bool) {
	var rest []string
	if ttl {
		rest = []string{"EX", "3600"}
	}
	l.Pipeline(keys, func(i int) []string {
		return append([]string{"SET", l.SizedKey(i, keySize), value(i, valueSize)}, rest...)
	})
}

func (s ttlOverhead) bytesPerKey(l *lab, keySize, valueSize int, ttl bool) float64 {
	l.Empty()
	before := l.SettledMemory()
	s.fill(l, s.keys, keySize, valueSize, ttl)
	growth := l.SettledMemory() - before
	if growth <= 0 {
		l.OK(fmt.Errorf("the memory that keys take %w: used_memory does not grow with them", workbench.ErrNotReported))
	}
	return math.Round(10*growth/float64(s.keys)) / 10
}

func (s ttlOverhead) keysHeld(l *lab, limit float64, ttl bool) float64 {
	l.Empty()
	l.Limit(limit)
	s.fill(l, 2*s.keys, 16, 100, ttl)
	return float64(l.Call("DBSIZE").Int)
}
