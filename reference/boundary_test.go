package reference_test

import (
	"testing"

	"github.com/evictbench/evictbench/reference"
	"github.com/evictbench/evictbench/reference/cache"
)

// These scripts pin what only a virtual clock can show: the exact millisecond,
// and what happens when no active cycle has run.
var boundaryScripts = map[string]string{
	"a key is readable in its deadline's own millisecond": `
		SET k v PX 100
		at 100
		GET k => "v"
		PTTL k => 0
		at 101
		DBSIZE => 1
		KEYS * => []
		MEMORY USAGE k => 40
		GET k => nil
		DBSIZE => 0`,
	"the active cycle reclaims at the deadline": `
		SET k v PX 100
		SET later v PX 101
		at 100
		tick
		KEYS * => ["later"]
		at 101
		tick
		tick
		DBSIZE => 0`,
	"a deadline of now deletes at once": `
		MSET a v b v c v
		PEXPIREAT a 1800000000000 => 1
		SET b v PXAT 1800000000000 => OK
		GETEX c PXAT 1800000000000 => "v"
		DBSIZE => 0`,
	"TTL rounds to the nearest second and HTTL up": `
		SET k v PX 1500
		HSETEX h PX 1001 FIELDS 1 f v
		TTL k => 2
		HTTL h FIELDS 1 f => [2]
		at 1
		TTL k => 1
		HTTL h FIELDS 1 f => [1]`,
	"SCAN and RANDOMKEY reclaim what they meet": `
		SET a v PX 1
		SET b v PX 1
		at 2
		SCAN 0 MATCH a => ["0" []]
		DBSIZE => 1
		RANDOMKEY => nil
		DBSIZE => 0`,
	"idle time counts ticks of a one-second clock": `
		at 999
		SET k v
		at 1000
		OBJECT IDLETIME k => 1
		CLIENT NO-TOUCH ON
		GET k
		OBJECT IDLETIME k => 1
		TOUCH k
		OBJECT IDLETIME k => 0`,
	"LRM ranks by the last change": `
		CONFIG SET maxmemory-policy allkeys-lrm
		SET k v
		at 5000
		GET k
		SET k w NX => nil
		OBJECT IDLETIME k => 5
		EXPIRE k 100
		OBJECT IDLETIME k => 0`,
	"frequency decays by the minute": `
		CONFIG SET maxmemory-policy allkeys-lfu
		SET k v
		at 59999
		OBJECT FREQ k => 5
		at 120000
		OBJECT FREQ k => 3`,
	"a key that expires while watched aborts EXEC": `
		SET k v PX 10
		WATCH k
		MULTI
		at 11
		EXEC => nil`,
	"a key that had expired before WATCH does not": `
		SET k v PX 10
		at 11
		WATCH k
		tick
		MULTI
		EXEC => []`,
	"eviction and SWAPDB abort EXEC": `
		SET k v
		WATCH k
		other: CONFIG SET maxmemory-policy allkeys-random maxmemory 1
		other: CONFIG SET maxmemory 0
		MULTI
		EXEC => nil
		WATCH k
		other: SELECT 1
		other: SET k v
		other: SWAPDB 0 1
		MULTI
		EXEC => nil`,
	"EXEC is refused if memory filled after a write was queued": `
		MULTI
		SET k v => QUEUED
		other: CONFIG SET maxmemory 1
		EXEC => error EXECABORT Transaction discarded because of: OOM command…`,
	"an expired field is counted and hidden until it is reclaimed": `
		HSET h a 1 b 2 c 3
		HPEXPIRE h 10 FIELDS 2 a b => [1 1]
		at 10
		HGET h a => "1"
		at 11
		HLEN h => 3
		HGETALL h => ["c" "3"]
		HGET h a => nil
		HLEN h => 2
		tick
		HLEN h => 1`,
	"field deadlines follow RENAME, COPY, MOVE and SWAPDB, and end with their key": `
		sub: CONFIG SET notify-keyspace-events Eh
		HSETEX h PX 10 FIELDS 1 f v
		HSETEX gone PX 10 FIELDS 1 f v
		SET gone v
		RENAME h g
		COPY g copy
		HPEXPIRE copy 20 FIELDS 1 f
		MOVE g 1
		SWAPDB 1 2
		sub: PSUBSCRIBE *
		at 11
		tick
		sub: pushes => ["pmessage" "*" "__keyevent@2__:hexpired" "g"]
		at 21
		tick
		KEYS * => ["gone"]`,
	"an event names the key's own database": `
		CONFIG SET notify-keyspace-events KExe
		sub: SUBSCRIBE __keyspace@3__:k __keyevent@3__:expired
		SELECT 3
		SET k v PX 10
		SELECT 0
		at 10
		tick
		sub: pushes => ["message" "__keyspace@3__:k" "expired"] ["message" "__keyevent@3__:expired" "k"]`,
	"a caching client is told once of an expiry": `
		SET k v PX 10
		SET untracked v PX 10
		app: HELLO 3
		app: CLIENT TRACKING ON OPTIN
		app: CLIENT CACHING YES
		app: GET k
		app: GET untracked
		at 10
		tick
		app: pushes => ["invalidate" ["k"]]
		SET k w
		app: pushes =>
		FLUSHALL
		app: pushes => ["invalidate" nil]`,
	"a broadcast follows its prefix": `
		HELLO 3
		CLIENT TRACKING ON BCAST PREFIX a NOLOOP
		SET a1 v
		other: MSET a2 v b v
		pushes => ["invalidate" ["a2"]]`,
}

func TestBoundaries(t *testing.T) {
	for name, script := range boundaryScripts {
		t.Run(name, func(t *testing.T) { play(t, reference.Config{}, script) })
	}
}

func TestAnUnreclaimedKeyCanBeWrittenWithoutLazyExpiry(t *testing.T) {
	config := cache.DefaultConfig()
	config.Expiry = cache.ActiveOnly
	play(t, reference.Config{Cache: &config}, `
		SET k old PX 10
		at 11
		GET k => nil
		RANDOMKEY => nil
		DBSIZE => 1
		SET k new
		tick
		DBSIZE => 1
		GET k => "new"`)
}

func TestEmulating32BitsSetsALimitOnlyIfThereIsNone(t *testing.T) {
	policy := reference.Setting{Name: "maxmemory-policy", Value: "allkeys-lru"}
	play(t, reference.Config{Emulate32Bit: true, Settings: []reference.Setting{policy}},
		`CONFIG GET maxmemory maxmemory-policy => ["maxmemory" "3221225472" "maxmemory-policy" "noeviction"]`)
	play(t, reference.Config{Emulate32Bit: true, Settings: []reference.Setting{policy, {Name: "maxmemory", Value: "1gb"}}},
		`CONFIG GET maxmemory maxmemory-policy => ["maxmemory" "1073741824" "maxmemory-policy" "allkeys-lru"]`)
}
