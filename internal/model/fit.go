package model

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/reference/cache"
)

// generations are whose collections a calibrated design is taken to have.
var generations = [...]memory.Generation{memory.Redis7: memory.Redis70, memory.Redis8: memory.Redis88, memory.Valkey9: memory.Valkey91, memory.Flat: memory.Redis88}

// fit tries every design with every allocator on the measured bytes of each of
// probeShapes, and returns the one that errs least after correction.
func fit(measured []float64) (Model, error) {
	var best Model
	leastError := math.Inf(1)
	for d := memory.Redis7; d <= memory.Flat; d++ {
		// What the tables take depends on the design alone.
		tables := make([]float64, len(probeShapes))
		for i, s := range probeShapes {
			tables[i] = tableBytes(d, s)
		}
		for a := memory.Jemalloc8; a <= memory.Glibc; a++ {
			m := Model{build: memory.Build{Design: d, Allocator: a}, generation: generations[d]}
			if err := m.correct(measured, tables); err != nil {
				return Model{}, fmt.Errorf("cannot calibrate: %w", err)
			}
			var mean, worst float64
			for i, s := range probeShapes {
				off := math.Abs((m.shapeBytes(s)+tables[i])/measured[i] - 1)
				mean, worst = mean+off/float64(len(measured)), max(worst, off)
			}
			if mean < leastError {
				best, leastError = m, mean
				best.Calibration = fmt.Sprintf("Memory is fitted to %d measured shapes of key, %.2f%% off on average and %.2f%% at worst. The nearest layout is that of %s on %s.",
					len(measured), 100*mean, 100*worst, d, a)
			}
		}
	}
	return best, nil
}

// correct sets the corrections that minimise the squared relative error.
func (m *Model) correct(measured, tables []float64) error {
	terms, residuals := mat.NewDense(len(measured), 3, nil), mat.NewVecDense(len(measured), nil)
	for i, s := range probeShapes {
		weight := 1 / measured[i]
		terms.SetRow(i, []float64{weight, 0, weight * float64(s.value)})
		if s.ttl {
			terms.Set(i, 1, weight)
		}
		residuals.SetVec(i, weight*(measured[i]-tables[i]-m.shapeBytes(s)))
	}
	var solution mat.VecDense
	if err := solution.SolveVec(terms, residuals); err != nil {
		return err
	}
	m.perKey, m.perTTL = int64(math.Round(solution.AtVec(0))), int64(math.Round(solution.AtVec(1)))
	m.perValueByte = solution.AtVec(2)
	return nil
}

func (m *Model) shapeBytes(s shape) float64 { return float64(m.keyBytes(s.name, s.value, s.ttl)) }

// tableBytes returns what each key of a probe adds to the hash tables.
func tableBytes(d memory.Design, s shape) float64 {
	c := cache.New(cache.Config{Layout: layouts[d]}, 1, nil)
	next := cache.ID(0)
	add := func(s shape, keys int) {
		for range keys {
			c.Insert(next, 0, 0, 0)
			if s.ttl {
				c.SetDeadline(next, 1)
			}
			next++
		}
	}
	add(ballast, ballastKeys)
	for id := range cache.ID(thinnedKeys) {
		c.Delete(id)
	}
	before := c.Used()
	add(s, s.keys())
	return float64(c.Used()-before) / float64(s.keys())
}
