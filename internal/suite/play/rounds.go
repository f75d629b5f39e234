package play

import (
	"time"

	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// A fault may show only some of the time, so a pass is not always believed at once. A failure is, unless it
// came with a stall: it is played again only to learn whether it comes and goes, and stays a failure.

// streak is a run of rounds with one outcome. It is long enough at least rounds, or at most rounds once they have taken the time.
type streak struct {
	least, most int
	time        time.Duration
}

func (s streak) goesOn(rounds int, took time.Duration) bool {
	return rounds < s.least || rounds < s.most && took < s.time
}

// convincing overturns what the known failures say of a case.
func convincing(p *plan.Plan) streak {
	if isCostly(p) {
		return streak{least: 3 * required(p)}
	}
	return streak{10 * required(p), 200, 10 * time.Second}
}

func isCostly(p *plan.Plan) bool { return p.Check != nil || p.IsAtScale() }

func required(p *plan.Plan) int { return max(p.Repeat, 1) }

// InRounds plays a case until it has passed often enough, or has not passed.
func (pl *Player) InRounds(p *plan.Plan, play func() (results.Case, error)) (result results.Case, err error) {
	started := time.Now()
	passes, wanted := 0, pl.passesWanted(p)
	for ; wanted.goesOn(passes, time.Since(started)); passes++ {
		next, ended := play()
		if passes >= required(p) && !pl.Ledger.IsKnown(p) && verdict.Is(ended, results.VerdictInconclusive) {
			break // it has passed as often as it must
		}
		if result, err = next, ended; err != nil {
			break
		}
	}
	if end := verdict.Of(err); end != nil && end.Verdict == results.VerdictFail && end.Deviation == "" {
		result.Intermittent = passes > 0
		if passes == 0 && !end.Lost {
			var fatal error
			if result.Intermittent, fatal = passesWithin(pl.failuresWanted(p, err), play); fatal != nil {
				return result, fatal
			}
		}
	}
	result.Seconds = float64(time.Since(started).Milliseconds()) / 1000
	return result, err
}

// passesWanted is how long a case must pass.
func (pl *Player) passesWanted(p *plan.Plan) streak {
	n := required(p)
	switch {
	case pl.Ledger.MayPass(p):
		return streak{least: n}
	case pl.Ledger.IsKnown(p):
		return convincing(p)
	case !pl.options.Thorough || isCostly(p):
		return streak{least: n}
	case p.NeedsSpawn():
		return streak{n, 20 * n, 200 * time.Millisecond}
	case pl.Ledger.HasIntermittent():
		return streak{4 * n, 20 * n, 400 * time.Millisecond}
	}
	return streak{2 * n, 20 * n, 200 * time.Millisecond}
}

// failuresWanted is how much longer a case must fail, to be taken for one that always does.
func (pl *Player) failuresWanted(p *plan.Plan, failure error) streak {
	switch {
	case pl.Ledger.MayPass(p):
		return streak{}
	case pl.Ledger.Resembles(p, failure):
		return convincing(p)
	case !pl.options.Thorough:
		return streak{}
	case p.Repeat > 1:
		return streak{2, 200, 4 * time.Second}
	case isCostly(p) || p.NeedsSpawn():
		return streak{least: 1}
	}
	return streak{2, 20, 200 * time.Millisecond}
}

func passesWithin(s streak, play func() (results.Case, error)) (passed bool, fatal error) {
	for round, started := 0, time.Now(); s.goesOn(round, time.Since(started)); round++ {
		if _, ended := play(); ended == nil {
			return true, nil
		} else if verdict.EndsRun(ended) {
			return false, ended
		}
	}
	return false, nil
}
