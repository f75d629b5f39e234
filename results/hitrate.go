package results

// Point is the hit ratio of one policy at one size.
type Point struct {
	Policy string `json:"policy"`
	// MaxMemory is the limit in bytes, and MaxKeys the limit that was asked for in keys.
	MaxMemory *int64 `json:"maxmemory"`
	MaxKeys   *int64 `json:"max_keys"`
	// Requests counts reads.
	Requests     int64    `json:"requests"`
	Hits         int64    `json:"hits"`
	Misses       int64    `json:"misses"`
	HitRatio     *float64 `json:"hit_ratio"`
	ResidentKeys *int64   `json:"resident_keys"`
	// RefusedWrites counts the writes that got the OOM error.
	RefusedWrites int64 `json:"refused_writes"`
}

// size names the limit as it was asked for.
func (p *Point) size() string {
	switch {
	case p.MaxKeys != nil:
		return formatNumber(float64(*p.MaxKeys), 0) + " keys"
	case p.MaxMemory != nil && *p.MaxMemory > 0:
		return formatMemory(*p.MaxMemory)
	default:
		return "no limit"
	}
}

// HitRate is the hit ratios measured on a live server.
type HitRate struct {
	Points []Point `json:"points"`
}

func (h *HitRate) figures() []figure {
	var figures []figure
	for _, p := range h.Points {
		figures = append(figures, shareFigure(sectionTitle(KindHitRate), p.Policy+", "+p.size(), p.HitRatio))
	}
	return figures
}

func (h *HitRate) details() []block { return nil }

func (h *HitRate) outcome() Outcome { return Held }
