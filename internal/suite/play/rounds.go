package play

import (
	"time"

	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// A fault may show only some of the time, so a pass is not always believed at once. A failure is, unless it
// came with a stall: a thorough run plays it again only to learn whether it comes and goes, and it stays a failure.

// streak is a run of rounds with one outcome. It has at least so many, and up to most while its time lasts.
type streak struct {
	least, most int
	time        time.Duration
}

func (s streak) goesOn(rounds int, started time.Time) bool {
	return rounds < s.least || rounds < s.most && time.Since(started) < s.time
}

func isCostly(p *plan.Plan) bool { return p.Check != nil || p.IsAtScale() }

func required(p *plan.Plan) int { return max(p.Repeat, 1) }

// thorough is how long a case must pass, to be left out of the known failures.
func thorough(p *plan.Plan) streak {
	n := required(p)
	switch {
	case isCostly(p):
		return streak{least: n}
	case p.NeedsSpawn():
		return streak{n, 24 * n, 200 * time.Millisecond}
	case p.Alone: // nothing shares its time
		return streak{2 * n, 24 * n, 40 * time.Millisecond}
	case p.Waits:
		return streak{max(4, 2*n), 24 * n, 200 * time.Millisecond}
	}
	return streak{8 * n, 24 * n, 400 * time.Millisecond}
}

// SearchingRounds is how many passes in a row make it unlikely that a case has a fault which often shows.
// It is 0 for a case that would take too long: one that waits long, or runs by itself.
func SearchingRounds(c plan.Case) int {
	const most, mostWaiting = 24, 300 * time.Millisecond
	p := plan.New(0, c)
	waited := time.Millisecond
	for _, step := range c.Steps {
		if step.Eventually {
			waited += mostWaiting / 4
		}
		waited += step.Duration
	}
	if isCostly(p) || p.NeedsSpawn() || p.Alone {
		return 0
	}
	return min(most, int(mostWaiting/waited))
}

// LuckyRounds is how many passes in a row show that a thorough run could have missed a case's fault.
// They are about a third of that run's, so a fault that it did miss seldom spoils them.
func LuckyRounds(c plan.Case) int {
	p := plan.New(0, c)
	switch {
	case isCostly(p) || p.NeedsSpawn() || p.Waits:
		return required(p)
	case p.Alone:
		return 3 * required(p)
	}
	return 8 * required(p)
}

// InRounds plays a case until it has passed often enough, or has not passed.
func (pl *Player) InRounds(p *plan.Plan, play func() (results.Case, error)) (result results.Case, err error) {
	started := time.Now()
	passes, wanted := 0, pl.passesWanted(p)
	for ; wanted.goesOn(passes, started); passes++ {
		next, ended := play()
		if passes >= required(p) && !pl.Ledger.MustFail(p) && verdict.Is(ended, results.VerdictInconclusive) {
			break // it has passed as often as it must
		}
		if result, err = next, ended; err != nil {
			break
		}
	}
	if end := verdict.Of(err); end != nil && end.Verdict == results.VerdictFail && end.Deviation == "" {
		result.Intermittent = passes > 0
		if passes == 0 && !end.Lost && pl.options.Thorough && !isCostly(p) {
			var fatal error
			if result.Intermittent, fatal = passesSoon(started, play); fatal != nil {
				return result, fatal
			}
		}
	}
	result.Seconds = float64(time.Since(started).Milliseconds()) / 1000
	return result, err
}

func (pl *Player) passesWanted(p *plan.Plan) streak {
	n := required(p)
	switch {
	case pl.Ledger.MustFail(p) && (p.Measures() || p.IsAtScale()): // its entry would be stale
		return streak{least: 2 * n}
	case pl.Ledger.MustFail(p):
		return streak{10 * n, 200, 10 * time.Second}
	case pl.options.Thorough && !pl.Ledger.IsKnown(p):
		return thorough(p)
	}
	return streak{least: n}
}

// passesSoon plays a failed case again, if it is quick.
func passesSoon(started time.Time, play func() (results.Case, error)) (passed bool, fatal error) {
	for round, quick := 0, (streak{most: 24, time: 200 * time.Millisecond}); quick.goesOn(round, started); round++ {
		if _, ended := play(); ended == nil {
			return true, nil
		} else if verdict.EndsRun(ended) {
			return false, ended
		}
	}
	return false, nil
}

// doubtPass keeps a slow machine from making a known failure stale: a key that went early may have hidden the fault.
func (pl *Player) doubtPass(s *session.Session, p *plan.Plan) error {
	if late := s.Clock.Overtaken || p.Slack > 0 && s.Clock.Lag() >= p.Slack; late && pl.Ledger.MustFail(p) {
		return verdict.Inconclusivef("it passed, on a machine that was too slow or busy to show its fault")
	}
	return nil
}
