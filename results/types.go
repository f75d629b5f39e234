//nolint:revive // each alias has its comment at the end of its line, under that of its group
package results

import "github.com/evictbench/evictbench/internal/record"

// A run, and what every kind of run has.
type (
	Run     = record.Run     // one measurement of one target
	Kind    = record.Kind    // which command made a Run, and so which of its objects is set
	Target  = record.Target  // the server that was measured
	Machine = record.Machine // where the harness ran, and which build of it
	Outcome = record.Outcome // what a run means for a gate; a greater one outranks a lesser
)

// The results of conform and fuzz.
type (
	Conform    = record.Conform    // a run of the conformance suite
	Case       = record.Case       // the result of one case; its Explain says what became of it
	Verdict    = record.Verdict    // how a case ended
	Mismatch   = record.Mismatch   // the step at which a case failed, and the commands that lead there
	StaleEntry = record.StaleEntry // a known failure that passes now, or names no case
	Cause      = record.Cause      // failed cases that go wrong in the same way
	Gravity    = record.Gravity    // how much harm a cause does: crash, data, reply, wording or not-implemented
	Deviation  = record.Deviation  // a harmless way in which a server differs throughout
	Fuzz       = record.Fuzz       // a comparison with the reference on random command sequences
	Divergence = record.Divergence // a mismatch, shrunk to a short case
	Topic      = record.Topic      // what a divergence is about
	Omission   = record.Omission   // a command or feature that a run did not use
)

// The result of load. Warm-up and preload are in none of its figures.
type (
	Load         = record.Load         // one load test
	LoadParams   = record.LoadParams   // what was asked of it
	Traffic      = record.Traffic      // the counts, throughput and latency of a set of requests
	TrafficPart  = record.TrafficPart  // the traffic of one command, or of one node
	Counts       = record.Counts       // what became of every request that was due
	Percentiles  = record.Percentiles  // of latency, in milliseconds
	Histogram    = record.Histogram    // nanoseconds, in HdrHistogram's compressed V2 encoding and base64
	LoadSecond   = record.LoadSecond   // one second of the test
	ServerSecond = record.ServerSecond // what INFO said at the end of that second
	Outage       = record.Outage       // a time in which the server, or one node, could not be used
	Generator    = record.Generator    // the load generator's account of itself
	SLOCheck     = record.SLOCheck     // one rule of an SLO, and whether it was met
	RateSearch   = record.RateSearch   // the search for the highest rate that meets an SLO
	RateStep     = record.RateStep     // one rate that the search tried
)

// The results of hitrate and simulate.
type (
	Point           = record.Point           // the hit ratio of one policy at one size
	HitRate         = record.HitRate         // the hit ratios measured on a live server
	MeasuredPoint   = record.MeasuredPoint   // one replay, with the prediction for it
	Simulation      = record.Simulation      // the hit ratios predicted for one input and one kind of server
	SimulatedInput  = record.SimulatedInput  // the trace or workload that was played
	SimulatedPrefix = record.SimulatedPrefix // the part of a point that the keys of one pattern make
	SimulatedPoint  = record.SimulatedPoint  // the prediction for one policy at one size
	PolicySettings  = record.PolicySettings  // the settings that the policy read
	MemoryModel     = record.MemoryModel     // how keys were turned into bytes
	Advice          = record.Advice          // the policy and size to use, and why
)

// The result of size.
type (
	Sizing       = record.Sizing       // the hit ratio that a running server would have with less memory
	SizedPoint   = record.SizedPoint   // the prediction for one size
	SizedPattern = record.SizedPattern // the keys whose names have one form
	KeyLife      = record.KeyLife      // how long such a key would last unused
)

// The result of inspect.
type (
	Inspection    = record.Inspection    // a read-only review of a running server or cluster
	InspectedNode = record.InspectedNode // what one node says of itself
	KeySample     = record.KeySample     // the keys that were looked at
	SampledKey    = record.SampledKey    // one of the biggest of them
	KeyPattern    = record.KeyPattern    // the keys whose names have one form
	Share         = record.Share         // a part of a whole, with a 95% interval if it is an estimate
	TTLBand       = record.TTLBand       // the share of keys whose remaining TTL is in a range
	MassExpiry    = record.MassExpiry    // a share of keys that is due within a short time
	Risk          = record.Risk          // something in a server's set-up that can do harm
	Severity      = record.Severity      // how much a risk matters
)

// The result of experiment.
type (
	Experiment = record.Experiment // one study of one target
	Claim      = record.Claim      // a piece of common advice, and what the study found
	Finding    = record.Finding    // the verdict on a claim
	Chart      = record.Chart      // the data of one picture
	ChartKind  = record.ChartKind  // how it is drawn
	Axis       = record.Axis       // one of its axes
	Series     = record.Series     // one line, or the bars of one colour
)

// The kinds of run.
const (
	KindConform    = record.KindConform
	KindFuzz       = record.KindFuzz
	KindLoad       = record.KindLoad
	KindHitRate    = record.KindHitRate
	KindSimulate   = record.KindSimulate
	KindSize       = record.KindSize
	KindInspect    = record.KindInspect
	KindExperiment = record.KindExperiment
)

// The outcomes of a run: every check held, one could not tell, one failed, or the run ended early.
const (
	Held      = record.Held
	Undecided = record.Undecided
	Failed    = record.Failed
	Aborted   = record.Aborted
)

// The verdicts of a case.
const (
	VerdictPass         = record.VerdictPass
	VerdictFail         = record.VerdictFail
	VerdictSkip         = record.VerdictSkip
	VerdictInconclusive = record.VerdictInconclusive
	VerdictKnownFailure = record.VerdictKnownFailure
)

// The topics of a divergence, the most serious first.
const (
	TopicExpiry    = record.TopicExpiry
	TopicMemory    = record.TopicMemory
	TopicEvents    = record.TopicEvents
	TopicArguments = record.TopicArguments
	TopicOther     = record.TopicOther
)

// The severities of a risk.
const (
	SeverityCritical = record.SeverityCritical
	SeverityWarning  = record.SeverityWarning
	SeverityInfo     = record.SeverityInfo
)

// The verdicts on a claim.
const (
	ClaimConfirmed    = record.ClaimConfirmed
	ClaimRefuted      = record.ClaimRefuted
	ClaimInconclusive = record.ClaimInconclusive
)

// The kinds of chart.
const (
	LineChart = record.LineChart
	BarChart  = record.BarChart
	DotChart  = record.DotChart
)
