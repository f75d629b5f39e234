package size

import (
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/target"
)

// traffic is a node's counters, or their growth over some time.
type traffic struct {
	seconds          float64
	hits, misses     int64 // without the sampler's own
	evicted, expired int64
	// made is the keys that were added, less those that a command deleted.
	made int64
	// writes are the commands that can make a key, and renewals those that only move a deadline.
	writes, renewals int64
}

func countersOf(info target.Info) traffic {
	t := traffic{hits: info.Amount("keyspace_hits"), misses: info.Amount("keyspace_misses"), evicted: info.Amount("evicted_keys")}
	t.expired = info.Amount("expired_keys")
	t.made = info.Keys() + t.evicted + t.expired
	for field := range info {
		name, isCommand := strings.CutPrefix(field, "cmdstat_")
		command := commands.Lookup(name)
		switch {
		case !isCommand || command == nil:
		case command.Is(commands.Grows):
			t.writes += info.Counter(field, "calls")
		case command.Is(commands.Writes) && (strings.Contains(command.Name, "EXPIRE") || command.Name == "GETEX"):
			t.renewals += info.Counter(field, "calls")
		}
	}
	return t
}

func (t traffic) since(before traffic) traffic {
	return traffic{
		seconds: t.seconds - before.seconds, hits: t.hits - before.hits, misses: t.misses - before.misses, evicted: t.evicted - before.evicted,
		expired: t.expired - before.expired, made: t.made - before.made, writes: t.writes - before.writes, renewals: t.renewals - before.renewals,
	}
}

func (t traffic) reads() int64 { return t.hits + t.misses }

// overwrites are the writes to a key that was there: uses, but no reads.
func (t traffic) overwrites() float64 { return float64(max(t.writes-max(t.made, 0), 0)) }
