package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
)

// copyCases are the built-in cases that stand for one kind of copy each. They
// carry the reason why it is skipped, and a fault that it has throughout.
var copyCases = map[string]copies.Kind{
	"copies/replica": copies.Replica, "copies/aof": copies.AOF, "copies/rewritten-aof": copies.RewrittenAOF, "copies/rdb": copies.RDB,
}

// CopyOf returns the kind of copy that a built-in case stands for.
func CopyOf(id string) (kind copies.Kind, ok bool) {
	kind, ok = copyCases[id]
	return kind, ok
}

var (
	// flushes finds the command also in a script, or among its arguments.
	flushes = regexp.MustCompile(`(?i)\b(FLUSHALL|FLUSHDB|SWAPDB)\b`)
	// upsetsCopies are the commands with which a case takes replication or saving into its own hands.
	upsetsCopies = strings.Fields("ACL BGREWRITEAOF BGSAVE DEBUG FAILOVER MIGRATE MODULE PSYNC REPLICAOF SHUTDOWN SLAVEOF SYNC WAIT WAITAOF")
	// copySettings start the names of the settings that do the same.
	copySettings = []string{"append", "aof-", "repl", "min-replicas", "dbfilename", "dir", "requirepass"}
)

// AsTranscripts replaces each check that can be replayed by its steps, once it has run.
func AsTranscripts(plans []*Plan) []*Plan {
	plans = slices.Clone(plans)
	for i, p := range plans {
		if p.Replay == nil {
			continue
		}
		c := p.Case
		if c.Check, c.Steps = nil, p.Replay(); c.Steps != nil {
			plans[i] = New(p.Index, c)
		}
	}
	return plans
}

// IsAboutModule reports whether the case is about a command that is not built into Redis or Valkey.
func (p *Plan) IsAboutModule() bool {
	row := commands.Lookup(p.Command)
	return p.Command != "" && (row == nil || row.Is(commands.Module))
}

// Replayable reports whether a case's copies can be checked.
func (p *Plan) Replayable() bool {
	return p.Check == nil && !p.NeedsSpawn() && !p.Disposable && !p.IsAtScale() && !slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		args := step.Texts()
		switch {
		case isScripting(step.Name()):
			return strings.Contains(strings.Join(args, " "), "set_repl")
		case changesSettings(step):
			return hasPrefixed(args, copySettings...)
		}
		return slices.Contains(upsetsCopies, step.Name())
	})
}

func changesSettings(step casefile.Step) bool {
	return step.Op == casefile.Config || step.Name() == "CONFIG"
}

func hasPrefixed(args []string, prefixes ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(arg), prefix) })
	})
}

// Sweeps reports whether a case may flush or evict the keys of other cases.
func (p *Plan) Sweeps() bool {
	limited, evicting := false, false
	for _, step := range p.Steps {
		args := step.Texts()
		if slices.ContainsFunc(args, flushes.MatchString) {
			return true
		}
		if changesSettings(step) {
			limited = limited || slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "maxmemory") })
			evicting = evicting || hasPrefixed(args, "allkeys-", "volatile-")
		}
	}
	return limited && evicting
}

// ReplayBatches puts the cases that sweep first, so that what the others leave lasts until the restarts.
func ReplayBatches(plans []*Plan) [][]*Plan {
	var sweeping, others []*Plan
	for _, p := range plans {
		replayed := *p
		replayed.Alone = p.Alone && (p.Strays || p.Sweeps() || slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
			return changesSettings(step) || isScripting(step.Name()) || step.Name() == "CLIENT"
		}))
		if p.Sweeps() {
			sweeping = append(sweeping, &replayed)
		} else {
			others = append(others, &replayed)
		}
	}
	return append(Batches(sweeping), Batches(others)...)
}
