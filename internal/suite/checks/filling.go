package checks

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// This file takes a server to a limit that stays where it is, by writing. It needs
// only SET, GET, EXISTS and DEL: the room is measured by the keys that stay.

const (
	// leastRoom gives each key of a population a value of some 150 bytes.
	leastRoom = 2 << 20
	// mostOwnMemory is what an empty server may take of its limit.
	mostOwnMemory = 8 << 20
	// keyOverhead is a key's name, its deadline and its place in the tables.
	keyOverhead = 150
	// populationShare of the room is for a population, and the rest for an allocator's rounding.
	populationShare = 0.6
)

// chooseToFill decides whether the check moves the limit or fills it.
func (s *trial) chooseToFill() error {
	_, err := s.used()
	if err != nil && !verdict.Is(err, results.VerdictSkip) {
		return err
	}
	s.showsMemory = err == nil
	s.filled = s.Stage().Supply.Limit
	if s.filled == 0 && !s.showsMemory {
		s.filled, s.span = supply.ChosenLimit, supply.ChosenLimit
		return s.setLimit(s.filled)
	}
	s.span = s.filled
	_, err = s.Stage().NeedRoom(s.Context(), leastRoom)
	return err
}

// play is how far used_memory may be from the limit: larger values mean larger buffers.
func (s *trial) play() int64 { return max(memoryNoise, 64*int64(s.valueBytes)) }

// sizeValues gives each value a share of the room, which it measures by writing more than fits.
func (s *trial) sizeValues(share float64) error {
	const fitting, written = 1000, 1500
	s.valueBytes = int(s.span / fitting)
	keys := s.newKeys("room", written)
	if err := s.write(keys, always(farTTL)); err != nil {
		return err
	}
	held, err := s.settle(keys)
	if err != nil {
		return err
	}
	if err := s.judgeHeld(held, held); err != nil {
		return err
	}
	s.Trail.Remark("DEL them")
	if _, err := s.count(0, "DEL", keys); err != nil {
		return err
	}
	if err := s.Stage().AwaitRelief(s.Context()); err != nil {
		return err
	}
	const shortest = 64
	s.valueBytes = max(int(float64(held*s.valueBytes)*share)-keyOverhead, shortest)
	return nil
}

// mostHeld allows for a server that compresses its values.
func (s *trial) mostHeld() int64 { return s.span + s.span/4 + memoryNoise }

// settle counts the keys that are held, once a server that evicts in the background, or notices late that it must, has caught up.
func (s *trial) settle(keys []string) (held int, err error) {
	_, err = s.Poll(s.Patience(), func() (_ bool, err error) {
		if held > 0 {
			if err := s.nudge(); err != nil {
				return false, err
			}
		}
		held, err = s.count(0, "EXISTS", keys)
		return int64(held*s.valueBytes) <= s.mostHeld(), err
	})
	return held, err
}

// judgeHeld takes how many values a full server holds now, and the most that it has held.
func (s *trial) judgeHeld(now, peak int) error {
	const step = "the bytes of the values that the full server holds"
	least := max(leastRoom, s.span-mostOwnMemory) / 4
	if bytes := int64(now * s.valueBytes); bytes > s.mostHeld() {
		return verdict.Failure(step, fmt.Sprintf("at most %d, under a limit of %d", s.mostHeld(), s.filled), strconv.FormatInt(bytes, 10))
	}
	if bytes := int64(peak * s.valueBytes); bytes < least {
		return verdict.Failure(step, fmt.Sprintf("at least %d, under a limit of %d", least, s.filled), strconv.FormatInt(bytes, 10))
	}
	return nil
}

// writePast writes twice the limit, and judges the server at times once it must be full.
func (s *trial) writePast(judge func(when string) error) (keys []string, err error) {
	if _, keys, err = s.overflow(); err != nil {
		return nil, err
	}
	s.Trail.Remark("SET %d keys to %d bytes each, with a TTL", len(keys), s.valueBytes)
	written, peak, set := 0, 0, s.setter(always(farTTL))
	for batch := range slices.Chunk(keys, 500) {
		if _, err := s.Each(0, batch, set); err != nil {
			return nil, err
		}
		written += len(batch)
		if int64(written*s.valueBytes) <= s.mostHeld() {
			continue
		}
		if err := judge(fmt.Sprintf("after %d writes", written)); err != nil {
			return nil, err
		}
		held, err := s.settle(keys[:written])
		if err != nil {
			return nil, err
		}
		peak = max(peak, held)
		if written == len(keys) || int64(held*s.valueBytes) > s.mostHeld() {
			s.Measured = fmt.Sprintf("after twice its limit was written, it held %.0f%% of the limit in values", 100*float64(held*s.valueBytes)/float64(s.filled))
			return keys, s.judgeHeld(held, peak)
		}
	}
	return keys, nil
}

// checkSteadyWhenFilled judges evicted_keys and used_memory only where INFO has them.
func checkSteadyWhenFilled(s *trial) error {
	before, uncounted := s.Clients.InfoField("evicted_keys")
	if uncounted != nil && !verdict.Is(uncounted, results.VerdictSkip) {
		return uncounted
	}
	keys, err := s.writePast(func(when string) error { return s.judgeNear(when, s.filled) })
	if err != nil {
		return err
	}
	held, err := s.count(0, "DEL", keys) // a full server might evict for an EXISTS, and for the INFO after it
	if err != nil || uncounted != nil {
		return err
	}
	return s.judgeEvictedKeys(before, len(keys)-held)
}

// pushOut writes other keys until a sixth of the population has gone, and deletes those again.
// They are large, so that they are too few to draw many of the evictions to themselves.
func (pop *population) pushOut(coldConn int) error {
	const (
		wanted       = 700
		fillerValues = 16 // the size of one, in the population's values
		atOnce       = 4
		mostFillers  = 4 * populationKeys / fillerValues // more than twice the room
	)
	victims := func() (int, error) {
		cold, err := pop.missing(coldConn, pop.cold)
		if err != nil {
			return 0, err
		}
		hot, err := pop.missing(0, pop.hot)
		return cold + hot, err
	}
	if early, err := victims(); err != nil {
		return err
	} else if early > 0 {
		return verdict.Inconclusivef("%d keys went while they took only %.0f%% of the room that was measured", early, 100*populationShare)
	}
	value := pop.noise(fillerValues * (pop.valueBytes + keyOverhead))
	pop.Trail.Remark("SET other keys to %d bytes each, until EXISTS shows that %d of the first have gone", len(value), wanted)
	fillers := pop.newKeys("filler", mostFillers)
	for batch := range slices.Chunk(fillers, atOnce) {
		if _, err := pop.Each(0, batch, command("SET", value)); err != nil {
			return err
		}
		if gone, err := victims(); err != nil {
			return err
		} else if gone >= wanted {
			break
		}
	}
	var err error
	pop.fillers, err = pop.count(0, "DEL", fillers)
	return err
}

// judgeByUsualCounters tells LFU from LRU under Redis's default settings. A counter falls by one
// each minute, so the hot keys are read until five in six of them are two above a new key.
func (pop *population) judgeByUsualCounters(coldConn int, ttl func(string) int, kind string) error {
	const reads = 20
	started := time.Now()
	if err := inOrder(func() error { return pop.write(pop.hot, ttl) }, pop.read("hot", pop.hot, reads)); err != nil {
		return err
	}
	pop.Trail.Remark("SET %d cold keys, and read none of them", len(pop.cold))
	if _, err := pop.Each(coldConn, pop.cold, pop.setter(ttl)); err != nil {
		return err
	}
	if time.Since(started) > time.Minute {
		return verdict.Inconclusivef("the reads took so long that the counters may have decayed: use a smaller limit")
	}
	return pop.judgeCold(coldConn, kind)
}
