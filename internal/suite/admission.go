package suite

import (
	"cmp"
	"slices"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
)

// admission says which cases cannot run on a server, and why.
type admission struct {
	stage     *stage.Stage
	knownBugs []bugs.Release // of the server's release, or of those around it
}

// clockCase is the one built-in case that fails, and is not skipped, where time stands still.
const clockCase = "ttl/clock-moves"

// permits returns the skip of a case that may not run on this target.
func (a admission) permits(p *plan.Plan) error {
	if kind, standsForOne := plan.CopyOf(p.ID); standsForOne && p.Trusted {
		if err := copies.Possible(a.stage.Target, kind); err != nil {
			return a.skipCopy(kind, err)
		}
	}
	if p.NeedsSpawn() {
		return a.permitsServers(p)
	}
	if p.Disposable && !a.stage.Target.Rules.Disposable {
		return verdict.Skipf("needs a spawn: target: it could stop the server, or change it for good")
	}
	if p.FillsStrays() && !a.stage.Target.Rules.Can(safety.Restart) && !a.stage.Target.Embedded() {
		return verdict.Skipf("needs a spawn: target: it fills keys that are not its own, such as $a:$i")
	}
	if p.Why != "" {
		if err := a.stage.Target.Rules.Require(safety.UseWholeServer, p.Why); err != nil {
			return verdict.Skipf("%v", err)
		}
	}
	for _, step := range p.Steps {
		if step.Op == casefile.Command {
			if err := a.stage.Target.Rules.Permits(step.Texts()); err != nil {
				return verdict.Skipf("%v", err)
			}
		}
	}
	return a.spares(p)
}

// spares returns the skip of a case that is known to stop a server which the run could not start again.
func (a admission) spares(p *plan.Plan) error {
	if !p.Trusted || a.stage.Target.Rules.Can(safety.Restart) {
		return nil
	}
	for _, list := range a.knownBugs {
		if slices.ContainsFunc(list.Entries, func(e bugs.Entry) bool { return e.Stops() && e.Covers(p.ID) }) {
			return verdict.Skipf("needs a spawn: target: it crashes or hangs %s", list.Name())
		}
	}
	return nil
}

// supports returns the skip of a case that cannot run on this server.
func (a admission) supports(p *plan.Plan) error {
	facts := a.stage.Facts
	blind, skip := p.Blinding(facts.Deviations)
	switch {
	case p.UsesOtherDB && !facts.HasOtherDB:
		return facts.NeedOtherDB()
	case blind != "" && facts.Deviations.IsAccepted(blind):
		return skip
	case p.Waits && p.Trusted && facts.ClockStuck && p.ID != clockCase:
		return verdict.Skipf("the server's clock does not move: see %s", clockCase)
	}
	return nil
}

// permitsServers returns the skip of a case whose servers cannot be started like this target.
func (a admission) permitsServers(p *plan.Plan) error {
	kind := copies.RDB
	if p.Has(casefile.Attach) {
		kind = copies.Replica
	}
	switch err := copies.Possible(a.stage.Target, kind); {
	case err == nil:
		return nil
	case a.stage.Target.Embedded():
		return verdict.Skipf("the reference has no replicas, saves nothing and forms no cluster")
	case a.stage.Target.Identity.Cluster:
		return verdict.Skipf("it starts servers like the target, which must not be in cluster mode")
	default:
		return a.skipCopy(kind, err)
	}
}

func (a admission) skipCopy(kind copies.Kind, impossible error) error {
	if kind == copies.Replica && a.stage.LacksInfo() && a.stage.Target.Rules.Can(safety.Reload) {
		return a.stage.SkipForInfo()
	}
	return verdict.Skipf("%v", impossible)
}

// cannotHold returns the skip of a case that may not fit in a fixed limit.
func (a admission) cannotHold(p *plan.Plan) error {
	u := a.stage.Supply
	_, isCopy := plan.CopyOf(p.ID)
	switch {
	case !u.HasFixedLimit():
		return nil
	case p.Has(casefile.Fill), !p.Alone && p.Room() > max(u.Limit/4, supply.NeighboursRoom):
		return verdict.Skipf("it may write more than the server's fixed limit holds")
	case u.IsTight() && (isCopy && p.Trusted || p.NeedsSpawn()):
		return verdict.Skipf("replicas and restarts need a limit of %s or more, or none", printable.Memory(supply.AmpleRoom))
	}
	return nil
}

// suits returns the skip of a case that the server, now that it has been surveyed, cannot serve.
func (a admission) suits(p *plan.Plan) error {
	if skip := cmp.Or(a.supports(p), a.cannotHold(p)); skip != nil || p.NeedsSpawn() {
		return skip
	}
	return a.stage.Supply.CannotMeet(p.MemoryDemand())
}
