package copycheck

import (
	"github.com/evictbench/evictbench/internal/suite/ledger"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/results"
)

// WithdrawUnchecked is for a run that ends before its copies are checked. The case of a copy has then passed only on the original.
func WithdrawUnchecked(verdicts *ledger.Ledger, plans []*plan.Plan) {
	for _, p := range plans {
		if _, standsForOne := plan.CopyOf(p.ID); standsForOne && p.Trusted && verdicts.Result(p).Verdict == results.VerdictPass {
			verdicts.Withdraw(p)
		}
	}
}
