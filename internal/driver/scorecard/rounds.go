package scorecard

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/results"
)

// series is the rounds of one scenario.
type series struct {
	scenario
	rounds      int
	spent, last time.Duration
}

func (c *contest) playRounds(ctx context.Context) {
	wanted := lists.Without(scenarios(), func(s scenario) bool { return !slices.ContainsFunc(s.rows, c.wants) })
	all, end := lists.Map(wanted, func(s scenario) *series { return &series{scenario: s} }), time.Now().Add(c.budget)
	// Every scenario has a round before any has the next, so that a slow minute of the machine spoils only one.
	const shareOfFirstRounds = 0.5
	first := slices.Repeat(all, standing.LeastRounds)
	for done, s := range first {
		c.playRound(ctx, s, shareOfFirstRounds*float64(done)/float64(len(first)))
	}
	for rest := time.Until(end); ctx.Err() == nil; {
		left := time.Until(end)
		s := c.neediest(all, left)
		if s == nil {
			return
		}
		c.playRound(ctx, s, 1-(1-shareOfFirstRounds)*float64(left)/float64(rest))
	}
}

// neediest shares the time evenly among the rows that are not settled. It returns nil when none can have another round.
func (c *contest) neediest(all []*series, left time.Duration) *series {
	unsettled := func(s *series) int {
		return len(lists.Without(s.rows, func(row results.ScorecardRow) bool { return standing.Settled(c.entries(row.ID)) }))
	}
	open := lists.Without(all, func(s *series) bool { return s.rounds >= standing.MostRounds || s.last >= left || unsettled(s) == 0 })
	if len(open) == 0 {
		return nil
	}
	spentEach := func(s *series) time.Duration { return s.spent / time.Duration(unsettled(s)) }
	return slices.MinFunc(open, func(a, b *series) int { return cmp.Compare(spentEach(a), spentEach(b)) })
}

// playRound reverses the order of the targets in every other round.
func (c *contest) playRound(ctx context.Context, s *series, progress float64) {
	start, order := time.Now(), slices.All(c.entrants)
	if s.rounds%2 == 1 {
		order = slices.Backward(c.entrants)
	}
	for _, e := range order {
		if e.err != nil || ctx.Err() != nil || !slices.ContainsFunc(s.rows, e.isOpen) {
			continue
		}
		if c.Progress != nil {
			c.Progress(e.target.Name()+": "+s.name, progress)
		}
		e.play(ctx, c, s.scenario)
		e.rest(ctx)
	}
	s.last = time.Since(start)
	s.rounds, s.spent = s.rounds+1, s.spent+s.last
}
