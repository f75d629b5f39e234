// Package standing is the statistics of the scorecard: a row's interval, and its verdict.
// The driver stops repeating a row, and a report names its winner, by the same rules.
package standing

import (
	"strings"

	"github.com/evictbench/evictbench/results"
)

// Measure is the first half of a row's id.
type Measure struct {
	Name, Unit string
	Better     results.Direction
	// Counted says that the figure is a count, which a busy machine hardly moves.
	Counted bool
	// LeastLead is the smallest margin that is called a lead. Two processes of
	// one program differ by a little for as long as they live, and no repeat evens that out.
	LeastLead float64
	// Resolution is the figure below which all are alike.
	Resolution float64
	// Advantage completes "Choose it for …".
	Advantage string
}

// The measures.
var (
	KeysHeld      = Measure{Name: "keys-held", Unit: "keys", Better: results.Higher, Counted: true, LeastLead: 0.005, Advantage: "more keys in the same limit"}
	ProcessMemory = Measure{Name: "process-memory", Unit: "bytes a key", Better: results.Lower, Counted: true, LeastLead: 0.02, Advantage: "less memory a key"}
	HitRatio      = Measure{Name: "hit-ratio", Unit: "%", Better: results.Higher, Counted: true, LeastLead: 0.005, Advantage: "more hits in the same limit"}
	RequestCPU    = Measure{Name: "request-cpu", Unit: "µs", Better: results.Lower, LeastLead: 0.03, Advantage: "less CPU a request"}
	EvictionCPU   = Measure{Name: "eviction-cpu", Unit: "µs", Better: results.Lower, LeastLead: 0.03, Advantage: "cheaper evictions"}
	ReclaimTime   = Measure{Name: "reclaim-time", Unit: "s", Better: results.Lower, LeastLead: 0.03, Resolution: 0.02, Advantage: "faster expiry"}
	DeadMemory    = Measure{Name: "dead-memory", Unit: "MiB", Better: results.Lower, LeastLead: 0.03, Resolution: 0.1, Advantage: "less memory in expired keys"}
	WorstPause    = Measure{Name: "worst-pause", Unit: "ms", Better: results.Lower, LeastLead: 0.03, Resolution: 5, Advantage: "shorter pauses"}
)

// Measures is in the order of the table.
var Measures = []Measure{KeysHeld, ProcessMemory, HitRatio, RequestCPU, EvictionCPU, ReclaimTime, DeadMemory, WorstPause}

// Row returns the measure's row in a scenario, with no data.
func (m Measure) Row(scenario string) results.ScorecardRow {
	return results.ScorecardRow{ID: m.Name + "/" + scenario, Unit: m.Unit, Better: m.Better}
}

// MeasureOf also takes a row of a later version, whose measure may be new.
func MeasureOf(row *results.ScorecardRow) Measure {
	name, _, _ := strings.Cut(row.ID, "/")
	for _, m := range Measures {
		if m.Name == name && m.Unit == row.Unit && m.Better == row.Better {
			return m
		}
	}
	return Measure{Name: name, Unit: row.Unit, Better: row.Better, LeastLead: 0.03, Advantage: name}
}
