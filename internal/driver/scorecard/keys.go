package scorecard

import (
	"math"
	"strconv"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/workloads"
)

// shape is a kind of key: a string, or a hash of so many fields.
type shape struct{ fields, valueSize int }

const (
	fieldSize = 8
	// longTTL, in seconds, outlasts any trial.
	longTTL = "3600"
)

// bytes is what a key's name and data take, with no overhead.
func (s shape) bytes() int {
	if s.fields == 0 {
		return keySize + s.valueSize
	}
	return keySize + s.fields*(fieldSize+s.valueSize)
}

// overflow is how many keys exceed a limit by their data alone.
func (s shape) overflow(limit int64) int { return int(limit*11/10) / s.bytes() }

func fieldName(n int) string { return "f" + strconv.Itoa(1e7 + n)[1:] }

func (s shape) value(key, field int) string {
	return workloads.Value(uint64(key)<<24|uint64(field), s.valueSize)
}

// hset writes the fields from first up to end.
func (t *trial) hset(s shape, key, first, end int) []string {
	words := append(make([]string, 0, 2+2*(end-first)), "HSET", t.Key(key))
	for field := first; field < end; field++ {
		words = append(words, fieldName(field), s.value(key, field))
	}
	return words
}

// stretch is the keys with the numbers from first up to end.
type stretch struct {
	shape
	first, end int
}

func (s stretch) len() int { return s.end - s.first }

func (s stretch) next(count int, kind shape) stretch { return stretch{kind, s.end, s.end + count} }

// send pipelines commands of about that size each.
func (t *trial) send(count, size int, command func(i int) []string) {
	const batchBytes = 64 << 10
	t.Depth = max(batchBytes/size, 2)
	allowed := t.strayRefusals(count)
	t.MayRefuse = allowed
	t.Each(count, command, func(resp.Value) {})
	refused := allowed - t.MayRefuse
	if t.MayRefuse = 0; resp.ErrorClass(t.Err) == "OOM" {
		t.Err, refused = nil, refused+1
	}
	t.checkRefusals(refused, count)
}

// strayRefusals is how many of so many writes a full server may refuse.
// Redis refuses one when its sample of a sparse table finds no key to evict.
func (t *trial) strayRefusals(writes int) int {
	if !t.evicts {
		return 0
	}
	return 10 + writes/20
}

func (t *trial) checkRefusals(refused, writes int) {
	t.check(refused <= t.strayRefusals(writes), "it refused writes with the OOM error, where it had room or was to evict")
	if refused > 0 && t.OK() {
		t.entrant.run.Warnings.Addf("in %s it refused a few writes with the OOM error, though it had keys to evict", t.scenario.name)
	}
}

// write gives each key a long TTL.
func (t *trial) write(keys stretch) {
	if keys.fields == 0 {
		t.send(keys.len(), keys.bytes(), func(i int) []string {
			return []string{"SET", t.Key(keys.first + i), keys.value(keys.first+i, 0), "EX", longTTL}
		})
		return
	}
	t.send(2*keys.len(), keys.bytes()/2, func(i int) []string {
		if i%2 == 0 {
			return t.hset(keys.shape, keys.first+i/2, 0, keys.fields)
		}
		return []string{"EXPIRE", t.Key(keys.first + i/2), longTTL}
	})
}

// found reads keys that are spread over the stretch, and returns how many it tried and the share that is there.
func (t *trial) found(keys stretch) (share float64, tried int) {
	const mostTried, goldenRatio = 1000, 0.6180339887498949
	tried = min(keys.len(), mostTried)
	// Even steps could fall in with a server that drops every nth write. Each
	// sample starts elsewhere, since a read keeps a key from being evicted.
	t.samples++
	start := float64(t.samples) * math.Sqrt2
	keyOf := func(i int) int {
		if tried == keys.len() {
			return keys.first + i
		}
		return keys.first + int(math.Mod(start+float64(i)*goldenRatio, 1)*float64(keys.len()))
	}
	fieldOf := func(i int) int { return i % max(keys.fields, 1) }
	t.Depth = 10 // replies count against the limit
	replies := t.Pipeline(tried, func(i int) []string {
		if keys.fields == 0 {
			return []string{"GET", t.Key(keyOf(i))}
		}
		return []string{"HGET", t.Key(keyOf(i)), fieldName(fieldOf(i))}
	})
	for i, reply := range replies {
		if !reply.Nil {
			t.check(reply.Text == keys.value(keyOf(i), fieldOf(i)), "it answered a read with a value that was never written to that key")
			share++
		}
	}
	return share / float64(max(tried, 1)), tried
}

// checkAllThere is for keys that had room, and whose time has not come.
func (t *trial) checkAllThere(keys stretch) {
	share, _ := t.found(keys)
	t.check(share == 1, "it lost %s of the keys, though it had room", printable.Percent(1-share))
}

// held is DBSIZE, if reads bear it out. An honest server fails that less than once in a million.
func (t *trial) held(stretches ...stretch) int {
	const deviations = 6
	counted := t.size()
	var estimate, variance float64
	for _, keys := range stretches {
		share, tried := t.found(keys)
		count := float64(keys.len())
		estimate += share * count
		variance += count * count * (share*(1-share) + deviations/float64(tried)) / float64(tried)
	}
	t.check(math.Abs(float64(counted)-estimate) <= deviations*math.Sqrt(variance),
		"DBSIZE gives %s keys, and reads find about %s", printable.Count(counted), printable.Number(estimate, 0))
	return counted
}
