package simulate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/internal/redis/memory"
)

// searchPrecision is how close the search comes, as a share of the memory that keys take.
const searchPrecision = 0.01

// reaches is false for a cell that refuses writes or loses data.
func reaches(o model.Outcome, goal float64) bool { return !o.Harms() && o.HitRatio() >= goal }

// leastFor bisects for the least limit at which one of the variants reaches the
// goal, and returns the best of them there, or nil. A variant that fails where
// another succeeds is dropped, so most steps play only one or two cells.
func (s *study) leastFor(ctx context.Context, goal float64, variants []model.Variant) (*model.Outcome, error) {
	scale := s.scale()
	low, high := int64(0), scale.size(s.unlimited.Peak)
	var best *model.Outcome
	for size := scale.round(2*high + 1); size > low && (best == nil || size < high); size = scale.between(low, high) {
		cells := make([]model.Cell, len(variants))
		for i, v := range variants {
			cells[i] = model.Cell{Variant: v, Limit: scale.limit(size), Seed: s.Seed}
		}
		if best == nil {
			cells = cells[:1] // with room to spare, all policies are alike
		}
		outcomes, err := s.play(ctx, cells)
		if err != nil {
			return nil, err
		}
		outcomes = slices.DeleteFunc(outcomes, func(o model.Outcome) bool { return !reaches(o, goal) })
		if len(outcomes) == 0 && best == nil {
			break
		} else if len(outcomes) == 0 {
			low = size
			continue
		}
		if best != nil {
			variants = nil
			for _, o := range outcomes {
				variants = append(variants, o.Variant)
			}
		}
		high = size
		best = new(slices.MaxFunc(outcomes, func(a, b model.Outcome) int { return cmp.Compare(a.Hits, b.Hits) }))
	}
	return best, nil
}

// scale measures limits by what they leave for keys: in keys, or in bytes above the empty server.
type scale struct {
	inKeys bool
	empty  int64
}

func (s *study) scale() scale { return scale{s.Limits[0].Keys > 0, s.unlimited.OwnBytes} }

func (sc scale) size(l model.Limit) int64 {
	if sc.inKeys {
		return l.Keys
	}
	return max(l.Bytes-sc.empty, 0)
}

func (sc scale) limit(size int64) model.Limit {
	if sc.inKeys {
		return model.Limit{Keys: size}
	}
	return model.Limit{Bytes: sc.empty + size}
}

// round makes the limit a figure that is fit for redis.conf.
func (sc scale) round(size int64) int64 {
	if sc.inKeys {
		return size
	}
	return memory.RoundLimit(sc.empty+size, int64(float64(size)*searchPrecision/2)) - sc.empty
}

// between returns the next size to try, or high if the two are close enough.
// The answer may be orders of magnitude below the working set, so it bisects
// their logarithms.
func (sc scale) between(low, high int64) int64 {
	if float64(high-low) <= searchPrecision*float64(high) {
		return high
	}
	middle := math.Sqrt(max(float64(low), float64(high)/16) * float64(high))
	return sc.round(max(int64(middle), low+1))
}
