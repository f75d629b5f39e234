package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

const (
	growthCase = "memory/used-follows-data"

	headroom = 2 << 20
	// overflowKeys are more than twice what the headroom holds.
	overflowKeys = 5000
)

func memoryChecks() []plan.Case {
	refusing := supply.Demand{Policy: "noeviction"}
	cases := []plan.Case{
		roomyCheck(growthCase, "used_memory rises as keys are written, and falls as they are deleted.", checkGrowth),
		roomyCheck("active/many-keys", "Thousands of keys with one deadline are reclaimed within seconds, untouched, and their memory with them.", checkReclaim),
		policy("noeviction").check("memory", "refuses-at-the-limit", "noeviction takes writes up to the limit, refuses them from there, and loses no key.", checkRefusal),
		policy("volatile-lru").check("memory", "refuses-at-the-limit", "With no key carrying a TTL, volatile-lru takes writes up to the limit, refuses them from there, and loses no key.", checkRefusal),
		policy("allkeys-lru").check("memory", "evicts-only-enough", "A server that is over its limit evicts about as much as it must, and no more.", withPopulation(checkThrift)),
		policy("volatile-ttl").check("memory", "evicts-only-enough", "Under a volatile policy, a server that is over its limit evicts about as much as it must, and no more.", withPopulation(checkThrift)),
	}
	cases = append(cases, limitCheck("oom/multi/not-rechecked", "Once EXEC has begun, crossing the limit refuses none of its writes.", refusing, func(s *trial) error {
		crossing, err := s.crossing()
		if err != nil {
			return err
		}
		return play.Steps(s.Session, "MULTI", crossing, "SET $a v", "EXEC => [any OK]", "eventually SET $b v => error OOM")
	}))
	for _, p := range evictingPolicies {
		rule := fmt.Sprintf("Under %s every write succeeds, memory stays near the limit, and evicted_keys counts the keys that went.", p)
		cases = append(cases, p.check("memory", "stays-near-the-limit", rule, checkSteadyState))
	}
	for _, remedy := range []string{"DEL $big", "UNLINK $big", "PEXPIRE $big 1"} {
		name, _, _ := strings.Cut(remedy, " ")
		id := "memory/noeviction/resumes-after-" + strings.ToLower(name)
		rule := fmt.Sprintf("A write may cross the limit, the next is refused, and writes resume once %s has removed the big key.", name)
		cases = append(cases, limitCheck(id, rule, refusing, func(s *trial) error {
			if err := s.crossTheLimit(); err != nil {
				return err
			}
			return play.Steps(s.Session, "SET $a v => error OOM", remedy+" => 1", "eventually SET $a v => OK")
		}))
	}
	return cases
}

// limitAboveUsed leaves the headroom free, and returns the limit.
func (s *trial) limitAboveUsed() (int64, error) {
	used, err := s.used()
	if err != nil {
		return 0, err
	}
	return used + headroom, s.setLimit(used + headroom)
}

// overflow returns a limit that is in force, and keys that take more than twice as much as it leaves free.
func (s *trial) overflow() (limit int64, keys []string, err error) {
	limit = s.filled
	if limit == 0 {
		limit, err = s.limitAboveUsed()
	} else {
		s.valueBytes = int(2*s.span/overflowKeys) + 1
	}
	return limit, s.newKeys("k", overflowKeys), err
}

// awaitUsed waits for memory to fall to at most limit.
func (s *trial) awaitUsed(when string, limit int64) error {
	var used int64
	fell, err := s.Poll(s.Patience(), func() (_ bool, err error) {
		used, err = s.used()
		return used <= limit, err
	})
	if err == nil && !fell {
		return verdict.Failure(fmt.Sprintf("used_memory %v %s", s.Patience(), when), fmt.Sprintf("at most %d", limit), strconv.FormatInt(used, 10))
	}
	return err
}

func (s *trial) judgeNear(when string, limit int64) error {
	if s.filled > 0 && !s.showsMemory {
		return nil
	}
	used, err := s.used()
	play := s.play()
	if err == nil && (used > limit+play || used < limit-play) {
		return verdict.Failure("used_memory "+when, fmt.Sprintf("within %d of the limit, %d", play, limit), strconv.FormatInt(used, 10))
	}
	return err
}

func (s *trial) judgeKept(kind string, keys []string) error {
	lost, err := s.missing(0, keys)
	if err == nil && lost > 0 {
		return verdict.Failure("EXISTS on the keys that "+kind, fmt.Sprintf("all %d", len(keys)), strconv.Itoa(len(keys)-lost))
	}
	return err
}

func checkGrowth(pop *population) error {
	if err := pop.write(pop.keys, always(0)); err != nil {
		return err
	}
	const data = populationKeys * usualValueBytes
	used, err := pop.used()
	if err != nil {
		return err
	}
	if grown := used - pop.baseline; grown < data*3/4 || grown > data*3 {
		return verdict.Failure("the rise of used_memory", fmt.Sprintf("%d to %d", data*3/4, data*3), strconv.FormatInt(grown, 10))
	}
	pop.Trail.Remark("write the keys again, then DEL them")
	if err := pop.write(pop.keys, always(farTTL)); err != nil {
		return err
	}
	if _, err := pop.Each(0, pop.keys, command("DEL")); err != nil {
		return err
	}
	return pop.awaitUsed("after the keys were deleted", pop.baseline+data/5)
}

func checkReclaim(pop *population) error {
	lasting := pop.newKeys("lasting", 200)
	if _, err := pop.Each(0, lasting[:100], command("SET", "v", "EX", strconv.Itoa(farTTL))); err != nil {
		return err
	}
	if _, err := pop.Each(0, lasting[100:], command("SET", "v")); err != nil {
		return err
	}
	if err := pop.write(pop.keys, always(0)); err != nil {
		return err
	}
	pop.Trail.Remark("PEXPIRE each after 50 ms, and touch none of them again")
	if _, err := pop.Each(0, pop.keys, command("PEXPIRE", "50")); err != nil {
		return err
	}
	if err := pop.awaitUsed("after the deadline", pop.baseline+populationKeys*usualValueBytes/4); err != nil {
		return err
	}
	return pop.judgeKept("had a far deadline or none", lasting)
}

func checkRefusal(s *trial) error {
	limit, keys, err := s.overflow()
	if err != nil {
		return err
	}
	ttl := always(farTTL)
	if s.policy.volatile() {
		ttl = always(0)
	}
	s.Trail.Remark("SET %d keys to %d bytes each", len(keys), s.valueBytes)
	replies, err := s.Clients.Pipeline(0, keys, s.setter(ttl))
	if err != nil {
		return err
	}
	var taken []string
	for i, reply := range replies {
		if reply.Err() == nil {
			taken = append(taken, keys[i])
		} else if resp.ErrorClass(reply.Err()) != "OOM" {
			return verdict.Failure("SET", "OK or error OOM", judge.Show(reply))
		}
	}
	if err := s.judgeNear("after the writes", limit); err != nil {
		return err
	}
	if len(taken) == len(keys) {
		return verdict.Failure("the writes past the limit", "error OOM", "OK")
	}
	if s.filled > 0 {
		if err := s.judgeHeld(len(taken), len(taken)); err != nil {
			return err
		}
	}
	return s.judgeKept("were written", taken)
}

func checkSteadyState(s *trial) error {
	if s.filled > 0 {
		return checkSteadyWhenFilled(s)
	}
	before, err := s.Clients.InfoField("evicted_keys")
	if err != nil {
		return err
	}
	limit, err := s.limitAboveUsed()
	if err != nil {
		return err
	}
	keys, written := s.newKeys("k", overflowKeys), 0
	s.Trail.Remark("SET %d keys to %d bytes each, with a TTL", len(keys), usualValueBytes)
	for batch := range slices.Chunk(keys, 500) {
		if _, err := s.Each(0, batch, s.setter(always(farTTL))); err != nil {
			return err
		}
		written += len(batch)
		if written*usualValueBytes > headroom {
			if err := s.judgeNear(fmt.Sprintf("after %d writes", written), limit); err != nil {
				return err
			}
		}
	}
	if err := s.setLimit(0); err != nil {
		return err
	}
	gone, err := s.missing(0, keys)
	if err != nil {
		return err
	}
	return s.judgeEvictedKeys(before, gone)
}

func (s *trial) judgeEvictedKeys(before int64, gone int) error {
	after, err := s.Clients.InfoField("evicted_keys")
	if err == nil && after-before != int64(gone) {
		return verdict.Failure("the rise of evicted_keys", fmt.Sprintf("%d, the keys that are gone", gone), strconv.FormatInt(after-before, 10))
	}
	return err
}

func checkThrift(pop *population) error {
	if err := pop.write(pop.keys, always(farTTL)); err != nil {
		return err
	}
	_, _, err := pop.evict(0)
	return err
}

// crossing returns a step with short arguments that makes $big take the headroom more than is free.
// Unless the limit is filled, it leaves only the headroom free.
func (s *trial) crossing() (step string, err error) {
	args, err := s.Stage().Stretch(s.Context(), "$big", max(s.filled, headroom)+headroom)
	if err == nil && s.filled == 0 {
		_, err = s.limitAboveUsed()
	}
	return strings.Join(args, " "), err
}

// crossTheLimit writes $big.
func (s *trial) crossTheLimit() error {
	if s.Stage().Supply.Limit > 0 {
		return s.Overfill(s.Value("big"))
	}
	step, err := s.crossing()
	if err != nil {
		return err
	}
	return play.Steps(s.Session, step, "EXISTS $big => 1")
}
