// Package checks holds the cases that need more than a transcript can say: those
// that measure memory, and those that judge thousands of evictions by statistics.
package checks

import (
	"slices"

	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/supply"
)

// All returns every check.
func All() []plan.Case {
	return slices.Concat(memoryChecks(), policyChecks(), precisionChecks(), anyPolicyChecks(), pipelineChecks(), doublingChecks())
}

// trial adds the steps that checks share to the suite's own.
type trial struct {
	*session.Session
	policy policy // in force, if the check names one
	// filled is a limit that the check reaches by writing, since it cannot move the limit
	// or cannot read the memory in use. It is 0 otherwise.
	filled int64
	// span is the most data that fits under it: all of it, unless the check knows better.
	span        int64
	showsMemory bool // INFO has a used_memory to judge under that limit
	valueBytes  int
}

func newCheck(id, rule string, check func(*trial) error) plan.Case {
	return plan.NewCheck(id, rule, func(s *session.Session) error { return check(&trial{Session: s, valueBytes: usualValueBytes}) })
}

// roomyCheck makes a case that writes a population, and expects no limit.
func roomyCheck(id, rule string, check func(*population) error) plan.Case {
	c := newCheck(id, rule, withPopulation(check))
	c.Demand.Room = populationKeys * usualValueBytes * 3 / 2
	return c
}

// limitCheck makes a case that takes the server to its limit.
func limitCheck(id, rule string, demand supply.Demand, check func(*trial) error) plan.Case {
	c := newCheck(id, rule, func(s *trial) error {
		s.policy = policy(s.Stage().Supply.PolicyFor(s.Subject.Demand))
		if err := s.Configure("maxmemory-policy", string(s.policy)); err != nil {
			return err
		}
		if err := s.chooseToFill(); err != nil {
			return err
		}
		return check(s)
	})
	c.Demand = demand
	c.Demand.Limit = true
	return c
}
