// Package plan tells what can be told of a case before it runs: what it needs, and which others it can run beside.
package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// Plan is a case, with what can be told of it before it runs.
type Plan struct {
	Case
	needs
	Index       int // among the run's cases
	UsesNow     bool
	SendsNow    bool // in a command, and not only in a reply
	UsesOtherDB bool
	Waits       bool
	watches     bool
}

// New takes the case's place among those of the run.
func New(index int, c Case) *Plan {
	p := &Plan{Case: c, needs: needsOf(c), Index: index}
	note := func(name string) string {
		_, _, isNow := casefile.Now(name)
		p.UsesNow, p.UsesOtherDB = p.UsesNow || isNow, p.UsesOtherDB || name == "otherdb"
		return ""
	}
	for _, step := range c.Steps {
		p.Waits = p.Waits || step.Op == casefile.Wait || step.Eventually
		p.watches = p.watches || step.Name() == "WATCH"
		for _, arg := range step.Args {
			arg.Expand(note)
			_, _, isNow := casefile.Now(arg.Leading())
			p.SendsNow = p.SendsNow || isNow
		}
		step.EachPattern(func(pattern casefile.Pattern) {
			pattern.Text.Expand(note)
			p.UsesNow = p.UsesNow || pattern.Shape == casefile.ExpireTime || pattern.Shape == casefile.PExpireTime
		})
	}
	return p
}

func (p *Plan) countsKeys() bool {
	return slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		readsKeyspace := step.Op == casefile.Figure && strings.HasPrefix(step.Args[0].Text, "db")
		return readsKeyspace || step.Op == casefile.Audit || step.Name() == "DBSIZE"
	})
}

// goesWith keeps WATCH apart, since on some servers any script aborts every watcher.
func (p *Plan) goesWith(other *Plan) bool {
	return slices.Equal(p.Settings, other.Settings) && p.watches == other.watches
}

// Batches groups the cases that can run at the same time. Those that must run
// alone come last, so that a run that ends early has judged the most. The very last
// are those at scale, whose tables a server may free in the midst of a later measurement.
func Batches(plans []*Plan) [][]*Plan {
	var together, alone, atScale [][]*Plan
	for _, p := range plans {
		if p.IsAtScale() {
			atScale = append(atScale, []*Plan{p})
			continue
		}
		if p.Alone {
			alone = append(alone, []*Plan{p})
			continue
		}
		i := slices.IndexFunc(together, func(batch []*Plan) bool { return batch[0].goesWith(p) })
		if i < 0 {
			i, together = len(together), append(together, nil)
		}
		together[i] = append(together[i], p)
	}
	return slices.Concat(together, alone, atScale)
}

// Has reports whether the case has a step of that kind.
func (p *Plan) Has(op casefile.Op) bool {
	return slices.ContainsFunc(p.Steps, func(step casefile.Step) bool { return step.Op == op })
}

// HasCluster reports whether its own servers form one.
func (p *Plan) HasCluster() bool {
	return slices.ContainsFunc(p.Servers, func(s casefile.Server) bool { return s.Node })
}

// StartSettings are all that the case gives its servers as they start, as names and values in turn.
func (p *Plan) StartSettings() (pairs []string) {
	for _, server := range p.Servers {
		pairs = append(pairs, server.Settings...)
	}
	for _, step := range p.Steps {
		if step.Op == casefile.Start {
			pairs = append(pairs, step.Texts()...)
		}
	}
	return pairs
}

// IsAtScale reports whether it fills the memory, or sets a limit by it.
func (p *Plan) IsAtScale() bool { return p.Has(casefile.Fill) || p.Has(casefile.Limit) }

var wordOfRule = regexp.MustCompile(`[A-Z_]{2,}`)

// IsAbout tells the commands of a case's rule from its helpers. A user's case needs all that it sends.
func (p *Plan) IsAbout(command string) bool {
	inID := strings.FieldsFunc(p.ID, func(c rune) bool { return c == '/' || c == '-' })
	return !p.Trusted || p.Rule == "" || slices.Contains(inID, strings.ToLower(command)) || slices.Contains(wordOfRule.FindAllString(p.Rule, -1), command)
}

// SeesSideEffects reports whether the case could tell a command from others that leave the same data:
// by events, counts, uses of a key, a refusal over the limit, or what a copy is sent.
func (p *Plan) SeesSideEffects() bool {
	return p.Measures() || p.NeedsSpawn() || p.watches || p.ReachesLimit() || slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		observes := []casefile.Op{casefile.Listen, casefile.Receive, casefile.Count, casefile.Figure}
		return slices.Contains(observes, step.Op) || step.Name() == "OBJECT" || step.Name() == "INFO"
	})
}

var aboutFractions = regexp.MustCompile(`round|millisecond|half a second`)

// TakesWholeSeconds reports whether the case still tests its rule if its deadlines are put off to a whole second.
func (p *Plan) TakesWholeSeconds() bool { return p.Check == nil && !aboutFractions.MatchString(p.Rule) }

// Blinding returns the deviation that keeps a case's rule from being tested, if any.
func (p *Plan) Blinding(d *deviation.Set) (id string, skip error) {
	switch {
	case p.UsesOtherDB && d.Has(deviation.OneDatabase):
		return deviation.OneDatabase, deviation.SkipForOneDatabase()
	case p.countsKeys() && d.Has(deviation.LazyDBSize):
		return deviation.LazyDBSize, verdict.SkipFor(deviation.LazyDBSize, "it counts keys, and the server's count does not follow the writes")
	}
	return "", nil
}
