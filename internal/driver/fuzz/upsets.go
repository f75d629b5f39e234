package fuzz

import (
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// upset is something that a twinned sequence does to the server, and spares its twin. No reply may show it.
type upset string

// Each is named as a feature, since a run may leave it out.
const (
	keyExpires     upset = "keys that have expired"   // the twin deletes the key
	fieldExpires   upset = "fields that have expired" // the twin deletes the field
	deadlineWatch  upset = "deadlines around a write" // a look before and after the command
	fullMemory     upset = "writes over the limit"    // the twin is not sent the command
	settingChange  upset = "changes of settings"
	cycleStops     upset = "pauses of active expiry"
	replicaJoins   upset = "a replica that joins"
	replicaReads   upset = "reads on a replica"
	replicaAgrees  upset = "comparisons with a replica"
	failover       upset = "failovers"
	aofRestart     upset = "restarts from the AOF"
	rewriteRestart upset = "restarts from a rewritten AOF"
	rdbRestart     upset = "restarts from the RDB file"
)

var (
	replicaUpsets = []upset{replicaJoins, replicaReads, replicaAgrees, failover}
	aofUpsets     = []upset{aofRestart, rewriteRestart}
	// serverUpsets need servers of the sequence's own.
	serverUpsets = slices.Concat(replicaUpsets, aofUpsets, []upset{rdbRestart, cycleStops})
)

// neutralSettings change how a server keeps and frees its data, and nothing that it holds. Each is a name, then values.
var neutralSettings = [][]string{
	{"lazyfree-lazy-expire", "yes", "no"},
	{"lazyfree-lazy-server-del", "yes", "no"},
	{"lazyfree-lazy-user-del", "yes", "no"},
	{"hash-max-listpack-entries", "0", "2", "128"},
	{"hash-max-listpack-value", "1", "64"},
	{"list-max-listpack-size", "1", "-2"},
	{"set-max-intset-entries", "0", "3", "512"},
	{"set-max-listpack-entries", "0", "128"},
	{"zset-max-listpack-entries", "0", "3", "128"},
	{"stream-node-max-entries", "1", "100"},
	{"maxmemory-policy", "allkeys-lfu", "volatile-ttl", "allkeys-lru"},
	{"active-expire-effort", "1", "10"},
	{"hz", "100", "500"},
	{"notify-keyspace-events", "KEA", ""},
}

// keeperField keeps a hash from being one whose fields have all expired, on which servers differ. No call names it.
const keeperField = "keeper"

func (s sequence) has(upsets ...upset) bool {
	return slices.ContainsFunc(s.actions, func(a action) bool { return slices.Contains(upsets, a.upset) })
}

// upsets returns each kind that the sequence has, once.
func (s sequence) upsets() []upset {
	return lists.Without(lists.Distinct(lists.Map(s.actions, func(a action) upset { return a.upset })), func(u upset) bool { return u == "" })
}

// calmed returns the sequence as its twin gets it, as far as those upsets go.
func (s sequence) calmed(upsets ...upset) sequence {
	var actions []action
	for _, a := range s.actions {
		if slices.Contains(upsets, a.upset) {
			actions = append(actions, a.calmed()...)
		} else {
			actions = append(actions, a)
		}
	}
	return s.with(actions)
}

func (a action) calmed() []action {
	switch a.upset {
	case keyExpires:
		return []action{{commands: []command{look("DEL <key>", a.keys()[0])}}}
	case fieldExpires:
		return []action{{commands: []command{keepHash(a.keys()[0]), look("HDEL <key> "+a.expiringField(), a.keys()[0])}}}
	case fullMemory:
		return []action{{commands: a.commands[0].preparation()}}
	case deadlineWatch:
		looks := action{commands: a.looks}
		a.upset, a.looks = "", nil
		return []action{looks, a, looks}
	case replicaReads:
		a.upset = ""
		return []action{a}
	}
	return nil
}

func expireKey(key casefile.Word) action {
	return action{upset: keyExpires, commands: []command{look("PEXPIRE <key> 1", key)}}
}

func expireField(key casefile.Word, field string) action {
	return action{upset: fieldExpires, commands: []command{look("HPEXPIRE <key> 1 FIELDS 1 "+field, key)}}
}

func (a action) expiringField() string {
	texts := a.commands[0].texts()
	return texts[len(texts)-1]
}

func keepHash(key casefile.Word) command {
	c := look("HSET <key> "+keeperField+" 1", key)
	c.call = &calls.Call{}
	return c
}

func changeSetting(name, value string) action {
	a := configure(name, value)
	a.upset = settingChange
	return a
}

// watched adds a look at each deadline that the action's one command must keep, if there is any.
func (r *repertoire) watched(a action) action {
	if a.looks = lists.Map(a.commands[0].keptKeys(), r.deadlineOf); a.looks != nil {
		a.upset = deadlineWatch
	}
	return a
}

// keptKeys leaves out a key that the call also names in a place where it does not keep the deadline.
func (c command) keptKeys() (kept []casefile.Word) {
	keys := c.keys()
	for _, key := range keys {
		isKept := !slices.Contains(kept, key)
		for i, role := range c.call.Keys {
			isKept = isKept && (keys[i] != key || role.Fate == calls.Kept)
		}
		if isKept {
			kept = append(kept, key)
		}
	}
	return kept
}
