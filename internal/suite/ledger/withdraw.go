package ledger

import (
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// Withdraw has a case count as not run.
func (l *Ledger) Withdraw(p *plan.Plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished[p.Index] = results.Case{}
}

// Excuse skips a case because of a fault for which another has failed. That one alone needs an entry in the known failures.
func (l *Ledger) Excuse(p *plan.Plan, reason string) {
	l.Finish(p, results.Case{}, verdict.Skipf("%s", reason))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished[p.Index].Waived = true
}
