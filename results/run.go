// Package results is the result file of bench: its types, what they mean for a gate,
// and its reading and writing.
//
// A file holds a list of [Run]. The fields of every type are those of the file,
// which docs/result-file.md describes. A figure with no data is nil, never 0.
package results

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/evictbench/evictbench/internal/version"
)

// Subject tells apart the runs that can share a column.
func Subject(r *Run) string {
	if r.Experiment != nil {
		return r.Experiment.Name
	}
	if r.Load != nil && r.Load.Search != nil {
		return "rate search"
	}
	return string(r.Kind)
}

// GivenTarget is the target as its file names it.
func GivenTarget(r *Run) Target {
	target := r.Target
	target.Name = cmp.Or(r.givenName, target.Name)
	return target
}

// Rename gives the run's target another name for show, and remembers the one in its file.
func Rename(r *Run, name string) { r.givenName, r.Target.Name = r.Target.Name, name }

// Kind says which driver made a Run, and so which of its objects is set.
type Kind string

// The kinds of run.
const (
	KindConform    Kind = "conform"
	KindFuzz       Kind = "fuzz"
	KindLoad       Kind = "load"
	KindHitRate    Kind = "hitrate"
	KindSimulate   Kind = "simulate"
	KindSize       Kind = "size"
	KindInspect    Kind = "inspect"
	KindExperiment Kind = "experiment"
	KindScorecard  Kind = "scorecard"
)

// AllKinds is in the order of a report.
var AllKinds = []Kind{KindScorecard, KindConform, KindFuzz, KindLoad, KindHitRate, KindSimulate, KindSize, KindInspect, KindExperiment}

// Run is one measurement of one target. A figure with no data is nil, never 0.
type Run struct {
	Kind      Kind      `json:"kind"`
	Target    Target    `json:"target"`
	Seed      uint64    `json:"seed"`
	StartedAt time.Time `json:"started_at"`
	// Command repeats the run. Passwords are masked.
	Command  string   `json:"command"`
	Machine  Machine  `json:"machine"`
	Warnings Warnings `json:"warnings"`
	// Skipped says why nothing was measured, and which flag would allow it.
	Skipped string `json:"skipped,omitempty"`
	// Error says why the run ended early. Its figures are then partial.
	Error string `json:"error,omitempty"`

	Conform    *Conform    `json:"conform,omitempty"`
	Fuzz       *Fuzz       `json:"fuzz,omitempty"`
	HitRate    *HitRate    `json:"hitrate,omitempty"`
	Load       *Load       `json:"load,omitempty"`
	Simulation *Simulation `json:"simulate,omitempty"`
	Inspection *Inspection `json:"inspect,omitempty"`
	Experiment *Experiment `json:"experiment,omitempty"`
	Sizing     *Sizing     `json:"size,omitempty"`
	Scorecard  *Scorecard  `json:"scorecard,omitempty"`

	// givenName is the target's name in its file, if Rename changed it.
	givenName string
}

// objects says, for each kind, whether its object is set.
func (r *Run) objects() map[Kind]bool {
	return map[Kind]bool{
		KindConform: r.Conform != nil, KindFuzz: r.Fuzz != nil, KindLoad: r.Load != nil, KindHitRate: r.HitRate != nil,
		KindSimulate: r.Simulation != nil, KindSize: r.Sizing != nil, KindInspect: r.Inspection != nil, KindExperiment: r.Experiment != nil,
		KindScorecard: r.Scorecard != nil,
	}
}

// HasData reports whether the object named after the run's kind is set.
func HasData(r *Run) bool { return r.objects()[r.Kind] }

// Target is the server that was measured.
type Target struct {
	Name    string `json:"name"`
	Server  string `json:"server"`
	Version string `json:"version"`
	// Address is the target as it was given, with any password masked.
	Address string `json:"address,omitempty"`
}

// DescribeServer gives the server and its version.
func DescribeServer(t Target) string { return strings.TrimSpace(t.Server + " " + t.Version) }

// Machine is where the harness ran, and which build of it.
type Machine struct {
	Host  string `json:"host"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu"`
	CPUs  int    `json:"cpus"`
	Go    string `json:"go"`
	Bench string `json:"bench"`
}

// DescribeMachine gives the host and its hardware.
func DescribeMachine(m Machine) string {
	hardware := fmt.Sprintf("%d × %s, %s/%s", m.CPUs, cmp.Or(m.CPU, "CPU"), m.OS, m.Arch)
	if m.Host == "" {
		return hardware
	}
	return m.Host + " (" + hardware + ")"
}

// NewRun starts the record of a run that begins now, on this machine.
func NewRun(kind Kind, target Target, seed uint64) Run {
	host, _ := os.Hostname() // a machine without a name is still worth recording
	return Run{
		Kind:      kind,
		Target:    target,
		Seed:      seed,
		StartedAt: time.Now().UTC().Truncate(time.Millisecond),
		Machine: Machine{
			Host: host, OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuid.CPU.BrandName, CPUs: runtime.NumCPU(),
			Go: runtime.Version(), Bench: version.Number,
		},
		Warnings: []string{},
	}
}

// Outcome is what a run means for a gate. A greater one outranks a lesser.
type Outcome int

// The outcomes of a run.
const (
	Held      Outcome = iota // every check held, or there was none
	Undecided                // a check could not tell
	Failed                   // a check failed
	Aborted                  // the run ended early
)

// Outcome returns what the run means for a gate.
func (r *Run) Outcome() Outcome {
	if r.Error != "" {
		return Aborted
	}
	return DataOutcome(r)
}

// DataOutcome is the outcome of what the run measured, even if it then ended early.
func DataOutcome(r *Run) Outcome {
	switch {
	case r.Conform != nil:
		return r.Conform.outcome()
	case r.Fuzz != nil:
		return r.Fuzz.outcome()
	case r.Load != nil:
		return r.Load.outcome()
	case r.Sizing != nil:
		return r.Sizing.outcome()
	case r.Inspection != nil:
		return r.Inspection.outcome()
	default: // Hit ratios, scorecards and studies are no gates: a refuted claim is no fault of the server.
		return Held
	}
}

// Warnings say what weakens a run's figures.
type Warnings []string

// Addf adds a warning, unless it is there already.
func (w *Warnings) Addf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(*w, warning) {
		*w = append(*w, warning)
	}
}
