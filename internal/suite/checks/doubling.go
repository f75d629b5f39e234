package checks

import (
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

func doublingChecks() []plan.Case {
	c := policy("allkeys-lru").check("memory", "evicts-as-its-table-doubles", "allkeys-lru takes every write, also when eviction begins just after the table of keys has doubled.", checkDoubling)
	c.Demand.ExactLimit = true
	return []plan.Case{c}
}

// checkDoubling has many tries, since a server that samples a table which is being moved finds no victim only by chance.
func checkDoubling(s *trial) error {
	const (
		doubled, further = 1<<12 + 1, 500
		mostTries        = 40
		enough           = time.Second
	)
	if s.filled > 0 {
		return verdict.Skipf("INFO has no used_memory")
	}
	s.valueBytes = 100
	keys, set := s.newKeys("k", doubled+further), s.setter(always(farTTL))
	before := slices.Clip(s.Trail.Lines)
	for try, started := 0, time.Now(); try < mostTries && time.Since(started) < enough; try++ {
		s.Trail.Lines = before
		err := inOrder(
			func() error { return s.setLimit(0) },
			func() error { return s.Stage().Target.Keys.Clear(s.Context()) },
			func() error { return s.write(keys[:doubled], always(farTTL)) },
		)
		if err != nil {
			return err
		}
		used, err := s.used()
		if err != nil {
			return err
		}
		if err := s.setLimit(used); err != nil {
			return err
		}
		s.Trail.Remark("that limit was used_memory: at once SET %d more keys, and if all are taken, FLUSHALL and start again, up to %d times", further, mostTries)
		if _, err := s.Each(0, keys[doubled:], set); err != nil {
			return err
		}
	}
	return nil
}
