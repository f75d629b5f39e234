package checks

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// anyPolicyChecks ask what any cache owes, so they also hold for a policy of the server's own.
func anyPolicyChecks() []plan.Case {
	return []plan.Case{
		anyPolicyCheck("memory/any-policy/stays-near-the-limit", "allkeys-lru", "A cache takes every write, and holds neither much more nor much less than its limit.", checkBounded),
		anyPolicyCheck("memory/any-policy/never-a-wrong-value", "allkeys-lru", "While a cache evicts, a key has the value that was last written, or none.", checkValues),
		anyPolicyCheck("policy/any-policy/keeps-hot-keys", "allkeys-lfu", "A cache serves reads and writes under a stream of new keys, and the share of hot keys that it keeps is measured.", measureHotKeys),
	}
}

// anyPolicyCheck runs under the server's fixed policy, or else under the usual one.
func anyPolicyCheck(id string, usual policy, rule string, check func(*trial) error) plan.Case {
	return limitCheck(id, rule, supply.Demand{Policy: string(usual), AnyEvicting: true}, func(s *trial) error {
		if s.filled == 0 {
			limit, err := s.limitAboveUsed()
			if err != nil {
				return err
			}
			s.filled, s.span = limit, headroom
		}
		return check(s)
	})
}

// checkBounded judges only the rise of used_memory, since a server may not count its own against the limit.
func checkBounded(s *trial) error {
	judge := func(string) error { return nil }
	if s.showsMemory {
		baseline, err := s.used()
		if err != nil {
			return err
		}
		judge = func(when string) error { return s.awaitUsed(when, baseline+s.mostHeld()) }
	}
	_, err := s.writePast(judge)
	return err
}

// checkValues overwrites, deletes and reads keys at random. Each value says whose it is.
func checkValues(s *trial) error {
	const rounds, writes, deletes, reads = 16, 400, 40, 400
	keys := s.newKeys("k", populationKeys)
	s.valueBytes = int(2 * s.span / populationKeys)
	noise := s.noise(2 * s.valueBytes)
	versions, latest := map[string]int{}, 0 // 0 for a key that is not there
	value := func(key string) string {
		version := versions[key]
		return fmt.Sprintf("%s, write %d: %s", key, version, noise[version%97:][:s.valueBytes/2+version*7919%s.valueBytes])
	}
	set := func(key string) []string {
		latest++
		versions[key] = latest
		return []string{"SET", key, value(key), "EX", strconv.Itoa(farTTL)}
	}
	del := func(key string) []string {
		delete(versions, key)
		return []string{"DEL", key}
	}
	hits, evicted := 0, 0
	judge := func(key string, reply resp.Value) error {
		switch written := versions[key] > 0; {
		case reply.Nil && written:
			evicted++
		case reply.Nil:
		case !written:
			return verdict.Failure("GET "+key, "nil, since it was deleted or never written", fmt.Sprintf("%.60s", judge.Show(reply)))
		case reply.Text != value(key):
			return verdict.Failure("GET "+key, fmt.Sprintf("nil, or the %d bytes of %.50q", len(value(key)), value(key)), fmt.Sprintf("%d bytes: %.50q", len(reply.Text), reply.Text))
		default:
			hits++
		}
		return nil
	}
	s.Trail.Remark("%d times: SET %d, DEL %d and GET %d of %d keys at random, with values of about %d bytes", rounds, writes, deletes, reads, len(keys), s.valueBytes)
	round := func() error {
		if _, err := s.Each(0, s.some(keys, writes), set); err != nil {
			return err
		}
		if _, err := s.Each(0, s.some(keys, deletes), del); err != nil {
			return err
		}
		return s.get(s.some(keys, reads), judge)
	}
	for range rounds {
		if err := round(); err != nil {
			return err
		}
	}
	for began := time.Now(); evicted == 0; { // a server may notice late that it is full
		if time.Since(began) > s.Patience() {
			return verdict.Skipf("the server was not seen to evict: see memory/any-policy/stays-near-the-limit")
		}
		if err := round(); err != nil {
			return err
		}
	}
	s.Measured = fmt.Sprintf("%d reads had the right value, and %d found the key evicted", hits, evicted)
	if hits == 0 {
		return verdict.Failure("GET", "a value for some key", "nil for all")
	}
	return nil
}

// some draws keys, with replacement.
func (s *trial) some(keys []string, n int) []string {
	drawn := make([]string, n)
	for i := range drawn {
		drawn[i] = keys[s.Random.IntN(len(keys))]
	}
	return drawn
}

// measureHotKeys reads a few keys again and again, and between the reads writes half as many new keys as fit.
func measureHotKeys(s *trial) error {
	const (
		fitting, hotKeys, newKeys = 2000, 200, 1000
		warmUp, rounds            = 3, 6
		clockTick                 = 1100 * time.Millisecond // Redis counts idle time in seconds
	)
	if err := s.sizeValues(1.0 / fitting); err != nil {
		return err
	}
	hot, stream := s.newKeys("hot", hotKeys), s.newKeys("k", rounds*newKeys)
	set, kept := s.setter(always(farTTL)), 0
	s.Trail.Remark("%d times: GET %d hot keys, SET those that are missing, and SET %d new keys, all to %d bytes", rounds, hotKeys, newKeys, s.valueBytes)
	for round := range rounds {
		if round >= warmUp-1 && s.policy.ranking() != "lfu" {
			if err := s.Pause(clockTick); err != nil {
				return err
			}
		}
		var missed []string
		err := s.get(hot, func(key string, reply resp.Value) error {
			if reply.Nil {
				missed = append(missed, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if round >= warmUp {
			kept += hotKeys - len(missed)
		}
		if _, err := s.Each(0, append(missed, stream[round*newKeys:][:newKeys]...), set); err != nil {
			return err
		}
	}
	held, err := s.count(0, "EXISTS", append(hot, stream...))
	if err != nil {
		return err
	}
	share, byChance := float64(kept)/(hotKeys*(rounds-warmUp)), math.Exp(-newKeys/float64(held))
	s.Measured = fmt.Sprintf("it kept %.0f%% of the hot keys from one read to the next, where eviction at random keeps about %.0f%%", 100*share, 100*byChance)
	return nil
}
