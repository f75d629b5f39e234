package scorecard

import (
	"cmp"
	"strings"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// beginWithRoom readies an empty server that has room for so many keys.
func (t *trial) beginWithRoom(keys int, s shape) {
	const overhead = 200 // bytes a key, more than any server is known to need
	u, needed := t.entrant.supply, int64(keys)*int64(s.bytes()*3/2+overhead)
	if u.HasFixedLimit() && u.Limit < needed {
		t.leaveOut("the server's limit is fixed at %s, which leaves too little room: write {maxmemory} in its spawn: command", printable.Memory(u.Limit))
	}
	t.begin(process.Startup{})
}

// beginAtLimit readies an empty server that evicts. It returns the limit, which is the same for all targets.
func (t *trial) beginAtLimit(full int64, policy string) int64 {
	const least = 3 * mebibyte // an empty server takes one
	limit := cmp.Or(t.contest.fixedLimit, max(int64(float64(full)*t.contest.Scale)/mebibyte*mebibyte, least))
	u := t.entrant.supply
	switch {
	case u.LimitBy == results.Fixed && u.Limit == 0:
		t.leaveOut("the server shows no memory limit, and none can be set: start it with one and give --maxmemory, or write {maxmemory} in its spawn: command")
	case u.LimitBy == results.Fixed && u.Limit != limit:
		t.leaveOut("the server's limit is fixed at %s, and the scenario's is %s", printable.Memory(u.Limit), printable.Memory(limit))
	case u.Policy == supply.NoEviction:
		t.leaveOut("the server's policy is fixed, and evicts nothing")
	case u.PolicyBy == results.Fixed && u.Policy != policy:
		t.otherPolicy = cmp.Or(u.Policy, supply.OtherPolicy)
	}
	t.begin(process.Startup{Maxmemory: limit, Policy: policy})
	t.evicts = true
	if u.PolicyBy == "" && !t.TrySet(supply.PolicySetting, policy) && t.OK() {
		if t.otherPolicy = t.entrant.ownPolicy; t.otherPolicy == "" || t.otherPolicy == supply.NoEviction {
			t.leaveOut("the server does not accept the policy %s", policy)
		}
		t.Set(supply.PolicySetting, t.otherPolicy)
	}
	if empty := t.used(); empty > 0.75*float64(limit) {
		t.leaveOut("the server takes %s when it is empty, which leaves too little of %s", printable.Mebibytes(int64(empty)), printable.Memory(limit))
	}
	if u.LimitBy == "" {
		t.Limit(float64(limit))
	}
	return limit
}

// standsInFor reports whether the policy in force may take that one's row. LRU may not take LFU's, nor the other way round.
func (t *trial) standsInFor(policy string) bool {
	_, family, _ := strings.Cut(t.otherPolicy, "-")
	return family != "lru" && family != "lfu" || strings.HasSuffix(policy, family)
}

// begin restarts a spawned server, since a process keeps the memory and the luck of its earlier trials. Any other is already empty.
func (t *trial) begin(startup process.Startup) {
	spawned := t.Target.Rules.Can(safety.Restart)
	if spawned && t.OK() {
		err := t.Target.Program.RestartWith(t.Ctx, startup)
		given := t.Target.Program.StartsWithLimit() || t.Target.Program.StartsWithPolicy()
		if err != nil && given && startup.Policy != "" && t.Ctx.Err() == nil {
			t.leaveOut("it does not start with %s and %s: %v", printable.Memory(startup.Maxmemory), startup.Policy, err)
		}
		t.OK(err)
	}
	if !t.OK() {
		return
	}
	t.Conn, t.Err = t.Target.Deployment.Dial(t.Ctx)
	if t.entrant.supply.LimitBy == "" {
		t.Limit(0)
	}
	if !spawned {
		t.attempt("CONFIG", "RESETSTAT") // Redis keeps 24 kB for each command that it has seen, which is megabytes after the conformance suite
		t.attempt("MEMORY", "PURGE")
	}
}

func (t *trial) clear() {
	if t.OK() {
		t.OK(t.Target.Keys.Clear(t.Ctx))
	}
}

func (t *trial) hangUp() {
	if t.Conn != nil {
		t.Conn.Close()
	}
}

// attempt sends a command that the server may refuse.
func (t *trial) attempt(args ...string) (reply resp.Value) {
	if t.OK() {
		reply, t.Err = t.Conn.Do(t.Ctx, args...)
	}
	return reply
}

// optionalInfo is empty where the server refuses INFO.
func (t *trial) optionalInfo(section string) serverinfo.Info {
	if reply := t.attempt("INFO", section); reply.Err() == nil {
		return serverinfo.Parse(reply.Text)
	}
	return nil
}

// used is the server's own count of its memory, or 0 if it gives none.
func (t *trial) used() float64 {
	memory, _ := t.optionalInfo("memory").Memory()
	return float64(max(memory.Used, 0))
}

func (t *trial) size() int { return int(t.Call("DBSIZE").Int) }
