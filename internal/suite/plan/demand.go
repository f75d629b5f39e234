package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/footprint"
	"github.com/evictbench/evictbench/internal/suite/supply"
)

// MemoryDemand is what a check states, or what a transcript shows in its config steps.
func (p *Plan) MemoryDemand() supply.Demand {
	if p.Check != nil {
		return p.Demand
	}
	d := supply.Demand{Limit: p.Has(casefile.Limit), ExactLimit: p.Has(casefile.Limit)}
	for i, step := range p.Steps {
		if step.Op != casefile.Config {
			continue
		}
		limit, policy := valueOf(supply.LimitSetting, step), valueOf(supply.PolicySetting, step)
		if policy != "" {
			// Until there is a limit, it makes no difference that the policy came earlier.
			comesFirst := i == 0 || limit != "" && !d.Limit
			d.ChangeOfPolicy = d.ChangeOfPolicy || d.Policy != "" || !comesFirst
			d.Policy = policy
		}
		// Ballast cannot keep a server over its limit if it may be evicted.
		d.ExactLimit = d.ExactLimit || !slices.Contains([]string{"", "0", "1"}, limit) || strings.HasPrefix(policy, "allkeys-")
		d.Limit = d.Limit || limit != "" && limit != "0"
	}
	if d.Limit && d.Policy == "" {
		d.Policy = supply.NoEviction
	}
	d.ExactLimit = d.ExactLimit || slices.ContainsFunc(p.Steps, func(step casefile.Step) bool { return commands.Lookup(step.Name()).Is(commands.EveryKey) })
	d.ExactLimit = d.ExactLimit || slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		return step.Op != casefile.Command && slices.ContainsFunc(step.Texts(), movedByBallast.MatchString)
	})
	return d
}

// movedByBallast are the figures that count its key, or the refused write which shows that the server is full.
var movedByBallast = regexp.MustCompile(`^(errorstat_|total_error_replies|cmdstat_set\.|memory-stats\.|db\S*\.keys)`)

// valueOf returns what a config step gives a setting, or nothing.
func valueOf(setting string, step casefile.Step) string {
	for pair := range slices.Chunk(step.Texts(), 2) {
		if strings.EqualFold(pair[0], setting) {
			return strings.ToLower(pair[1])
		}
	}
	return ""
}

// ReachesLimit tells a case that judges the server at its limit from one that only sets a large one.
func (p *Plan) ReachesLimit() bool {
	return p.Demand.Limit || p.Has(casefile.Limit) || slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		return step.Op == casefile.Config && valueOf(supply.LimitSetting, step) == "1"
	})
}

// Room is the most that a case writes, apart from what it fills a limit with.
func (p *Plan) Room() int64 {
	if p.Check != nil {
		return p.Demand.Room
	}
	return footprint.Peak(p.Steps)
}
