package workloads

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/evictbench/evictbench/workloads/internal/draw"
)

// A quantity is a distribution of sizes or TTLs: a fixed value, a range, or a
// weighted choice of values.
type quantity struct {
	fixed  int64 // or the low end of a range
	spread int64 // the high end, less the low
	values []int64
	choice draw.Choice
}

func (q *quantity) draw(r *draw.Rand) int64 {
	switch {
	case q.values != nil:
		return q.values[q.choice.Pick(r)]
	case q.spread > 0:
		return q.fixed + int64(r.Below(uint64(q.spread)+1))
	default:
		return q.fixed
	}
}

// tabulate stands 4,096 evenly spaced quantiles in for a continuous
// distribution. That makes a draw cheap, and bounds the tail.
func tabulate(d distuv.Quantiler, highest int64) quantity {
	const steps = 4096
	values, weights := make([]int64, steps), make([]float64, steps)
	for i := range steps {
		value := math.Round(d.Quantile((float64(i) + 0.5) / steps))
		values[i], weights[i] = int64(min(max(value, 1), float64(highest))), 1
	}
	return quantity{values: values, choice: draw.NewChoice(weights)}
}

func logNormal(median, p99 int64) distuv.LogNormal {
	mu := math.Log(float64(median))
	return distuv.LogNormal{Mu: mu, Sigma: (math.Log(float64(p99)) - mu) / distuv.UnitNormal.Quantile(0.99)}
}

func (q *quantity) isFixed() bool { return q.values == nil && q.spread == 0 }

func (q *quantity) isZero() bool { return q.values == nil && q.fixed+q.spread == 0 }

func (q *quantity) canBeZero() bool {
	return q.values == nil && q.fixed == 0 || slices.Contains(q.values, 0)
}
