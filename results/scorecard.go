package results

import (
	"fmt"
	"slices"
)

// Scorecard is one target's figures in the fixed scenarios of bench run --full.
type Scorecard struct {
	// Version changes whenever a scenario does. Figures of different versions are not comparable.
	Version int `json:"version"`
	// Scale is 1, or less in the project's own tests.
	Scale float64 `json:"scale"`
	// MaxMemory is set where one target's limit was fixed, so that all were measured in it.
	MaxMemory int64          `json:"maxmemory,omitempty"`
	Rows      []ScorecardRow `json:"rows"`
}

// Direction says which figures are better.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// ScorecardRow is one measure in one scenario.
type ScorecardRow struct {
	// ID is the measure, a slash and the scenario.
	ID     string    `json:"id"`
	Unit   string    `json:"unit"`
	Better Direction `json:"better"`
	// Value is the geometric mean of Samples, and Low and High its 95% interval. It is nil where Reason says why.
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	// Samples has the figure of each round.
	Samples []float64 `json:"samples,omitempty"`
	// AtLeast says that the server had not finished when a round's time was up, so the true figure is worse.
	AtLeast bool `json:"at_least,omitempty"`
	// Policy is set where the server's own stood in for the scenario's.
	Policy string `json:"policy,omitempty"`
	Reason string `json:"reason,omitempty"`
	// FailedCheck says that the scenario ran, and that the server did not do its work.
	FailedCheck bool `json:"failed_check,omitempty"`
	// Verdict is how the targets of one command stood in this row. It is nil unless two have a value.
	Verdict *RowVerdict `json:"verdict,omitempty"`
}

// Standing is the kind of a row's verdict.
type Standing string

// The standings.
const (
	StandingLead    Standing = "lead"
	StandingSame    Standing = "same"
	StandingUnknown Standing = "cannot-tell"
)

// RowVerdict compares the targets in one row.
type RowVerdict struct {
	Standing Standing `json:"standing"`
	// Best names the leader, or else the target with the best figure and those that it is not clearly ahead of.
	Best []string `json:"best"`
	// Margin is the larger figure over the smaller, less 1. For a lead it is that to the
	// runner-up, and otherwise the most that the noise leaves room for among Best.
	Margin float64 `json:"margin"`
	Text   string  `json:"text"`
}

// Row returns the row with that id, or nil.
func (s *Scorecard) Row(id string) *ScorecardRow {
	if i := slices.IndexFunc(s.Rows, func(r ScorecardRow) bool { return r.ID == id }); i >= 0 {
		return &s.Rows[i]
	}
	return nil
}

// validate's error follows the words "run N".
func (s *Scorecard) validate() error {
	for _, r := range s.Rows {
		switch {
		case r.Better != Higher && r.Better != Lower:
			return fmt.Errorf("does not say whether a higher or a lower %q is better", r.ID)
		case r.Value == nil:
		case r.Low == nil || r.High == nil:
			return fmt.Errorf("has no interval for %q", r.ID)
		case slices.Min(append([]float64{*r.Value, *r.Low, *r.High}, r.Samples...)) < 0:
			return fmt.Errorf("has a figure below 0 for %q", r.ID)
		}
	}
	return nil
}
