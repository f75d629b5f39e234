package suite

import (
	"cmp"
	"slices"

	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/play"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/results"
)

// This file orders and counts the cases by what they need of the memory limit.

// inOrder puts the checks that fill a fixed limit first. Redis keeps 24 kB for each command that it has met, so the other
// cases can use up a small limit for good. Those with ballast are next, so that the rest wait for room only once.
func inOrder(u supply.Supply, batches [][]*plan.Plan) [][]*plan.Plan {
	if u.LimitBy != results.Fixed {
		return batches
	}
	var filling, ballasted, rest [][]*plan.Plan
	for _, batch := range batches {
		switch {
		case batch[0].Demand.Limit:
			filling = append(filling, batch)
		case batch[0].MemoryDemand().Limit:
			ballasted = append(ballasted, batch)
		default:
			rest = append(rest, batch)
		}
	}
	return slices.Concat(filling, ballasted, rest)
}

// copiable leaves out the cases that a second server, started like the target, could not replay.
func copiable(u supply.Supply, plans []*plan.Plan) []*plan.Plan {
	return slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool {
		d := p.MemoryDemand()
		return u.IsTight() || d.Limit && u.LimitBy != "" || d.Policy != "" && u.PolicyBy != ""
	})
}

// reportEviction counts the cases that judged the server at its limit, and warns if all were skipped.
func reportEviction(pl *play.Player, cases []plan.Case, finished []results.Case) *results.Eviction {
	u := pl.Stage.Supply
	report := &results.Eviction{Means: cmp.Or(u.LimitBy, results.BySetting), Maxmemory: u.Limit, Policy: u.Policy}
	skips, commonest := map[string]int{}, ""
	for i, result := range finished {
		switch {
		case result.BeyondProfile || !(&plan.Plan{Case: cases[i]}).ReachesLimit():
		case result.Verdict == results.VerdictPass || results.Fails(result.Verdict):
			report.Cases++
		case result.Verdict == results.VerdictSkip:
			skips[result.Reason]++
			if skips[result.Reason] > skips[commonest] {
				commonest = result.Reason
			}
		}
	}
	if report.Cases == 0 && commonest != "" {
		pl.Ledger.Warnf("no eviction was checked: %s", cmp.Or(pl.Stage.TooTight, commonest))
	} else if pl.Stage.TooTight != "" {
		pl.Ledger.Warnf("some cases were skipped: %s", pl.Stage.TooTight)
	}
	return report
}
