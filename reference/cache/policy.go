package cache

import (
	"fmt"
	"strings"
)

// Policy is a value of maxmemory-policy.
type Policy uint8

// The policies. LRM is least recently modified.
const (
	NoEviction Policy = iota
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	AllKeysLRM
	VolatileLRU
	VolatileLFU
	VolatileRandom
	VolatileTTL
	VolatileLRM
)

// order is what a policy ranks its candidates by.
type order uint8

const (
	never order = iota
	byAccess
	byFrequency
	byChance
	byDeadline
	byModification
)

type rule struct {
	name  string
	scope scope
	order order
}

var rules = [...]rule{
	NoEviction:     {"noeviction", allKeys, never},
	AllKeysLRU:     {"allkeys-lru", allKeys, byAccess},
	AllKeysLFU:     {"allkeys-lfu", allKeys, byFrequency},
	AllKeysRandom:  {"allkeys-random", allKeys, byChance},
	AllKeysLRM:     {"allkeys-lrm", allKeys, byModification},
	VolatileLRU:    {"volatile-lru", volatileKeys, byAccess},
	VolatileLFU:    {"volatile-lfu", volatileKeys, byFrequency},
	VolatileRandom: {"volatile-random", volatileKeys, byChance},
	VolatileTTL:    {"volatile-ttl", volatileKeys, byDeadline},
	VolatileLRM:    {"volatile-lrm", volatileKeys, byModification},
}

// Policies returns every policy.
func Policies() []Policy {
	all := make([]Policy, len(rules))
	for i := range all {
		all[i] = Policy(i)
	}
	return all
}

// ParsePolicy returns the policy of that name, in any case.
func ParsePolicy(name string) (Policy, error) {
	var names []string
	for p, r := range rules {
		if strings.EqualFold(name, r.name) {
			return Policy(p), nil
		}
		names = append(names, r.name)
	}
	return 0, fmt.Errorf("unknown policy %q: use one of %s", name, strings.Join(names, ", "))
}

// String returns the policy's name in redis.conf.
func (p Policy) String() string { return rules[p].name }

// Volatile reports whether the policy evicts only keys with a deadline.
func (p Policy) Volatile() bool { return rules[p].scope == volatileKeys }

// LFU reports whether keys carry a frequency rather than an idle time.
func (p Policy) LFU() bool { return rules[p].order == byFrequency }
