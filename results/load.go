package results

import (
	"slices"
	"time"
)

// Load is one load test. Warm-up and preload are in none of its figures.
type Load struct {
	Params LoadParams `json:"params"`
	// ElapsedSeconds runs from the start until the duration was over and the last reply was in.
	ElapsedSeconds float64 `json:"elapsed_s"`
	Traffic
	// HitsFromInfo says that the overall hits and misses are the server's own counts, and not the sum of the commands'.
	HitsFromInfo bool `json:"hits_from_info,omitempty"`

	Commands []TrafficPart `json:"commands"`
	// Nodes is set for a cluster, and where reads go to replicas.
	Nodes    []TrafficPart `json:"nodes,omitempty"`
	Timeline []LoadSecond  `json:"timeline"`

	// Preload counts the writes that came before the test.
	Preload    *Counts  `json:"preload"`
	Outages    []Outage `json:"outages"`
	Reconnects int64    `json:"reconnects"`
	// PlannedReconnects counts the connections that --reconnect-every made. Reconnects counts those that replaced a lost one.
	PlannedReconnects int64     `json:"planned_reconnects,omitempty"`
	Generator         Generator `json:"generator"`
	// KeptPrefix starts the name of each key that --keep-keys left on the server.
	KeptPrefix string `json:"kept_prefix,omitempty"`

	SLO []SLOCheck `json:"slo"`
	// Search is set by --find-max-rate. The other figures are then those of its
	// best step, or of its slowest if no step met the SLO.
	Search *RateSearch `json:"search,omitempty"`
}

// LoadParams is what was asked of a load test. For a shard it describes the whole test.
type LoadParams struct {
	// Workload names the workload or trace, and Fingerprint stands for its content.
	Workload    string `json:"workload"`
	Fingerprint string `json:"fingerprint"`
	// Keys is the number of keys in a workload.
	Keys int64 `json:"keys,omitempty"`
	// Rate is in requests a second. It is nil when Arrivals is flat-out or trace.
	Rate *float64 `json:"rate"`
	// Arrivals is flat-out, even, poisson or trace.
	Arrivals string `json:"arrivals"`
	// BatchWindowMillis is how early a request may be sent. It is nil flat out.
	BatchWindowMillis *float64 `json:"batch_window_ms,omitempty"`
	DurationSeconds   float64  `json:"duration_s"`
	WarmupSeconds     float64  `json:"warmup_s"`
	Connections       int      `json:"connections"`
	Pipeline          int      `json:"pipeline"`
	Threads           int      `json:"threads"`
	Client            string   `json:"client"`
	// ReadFrom is replicas, or empty for the primaries. Verbatim says that a capture's own commands were sent.
	ReadFrom string `json:"read_from,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`
	// Requests ends the test, unless the duration does first. ReconnectEvery is how many requests a connection carries. 0 is no limit.
	Requests       int64 `json:"requests,omitempty"`
	ReconnectEvery int64 `json:"reconnect_every,omitempty"`
	KeepKeys       bool  `json:"keep_keys,omitempty"`
	// SLO is the gate as it was written.
	SLO string `json:"slo,omitempty"`
	// Shards is the number of processes in the test. Shard is this one's number,
	// and nil once they are merged.
	Shards  int        `json:"shards,omitempty"`
	Shard   *int       `json:"shard,omitempty"`
	StartAt *time.Time `json:"start_at,omitempty"`
}

// Counts account for every request. Due is Sent plus Unsent, and Sent is Completed plus Lost.
type Counts struct {
	Due    int64 `json:"due"`
	Sent   int64 `json:"sent"`
	Unsent int64 `json:"unsent"`
	// Completed counts replies, and Succeeded those that were not errors.
	Completed int64 `json:"completed"`
	Succeeded int64 `json:"succeeded"`
	Lost      int64 `json:"lost"`
	// Errors counts error replies, lost requests, and requests for a cluster node that was down.
	Errors int64 `json:"errors"`
	// ErrorClasses splits Errors. A server's classes are in upper case, such as
	// OOM, and the client's in lower: timeout, connection, interrupted and unavailable.
	ErrorClasses map[string]int64 `json:"errors_by_class,omitempty"`
	// Redirects counts the MOVED and ASK replies that were followed. They are not errors.
	Redirects map[string]int64 `json:"redirects,omitempty"`
	Hits      int64            `json:"hits"`
	Misses    int64            `json:"misses"`
	// UnseenReads are in neither, since their replies do not show whether the key was there.
	UnseenReads int64 `json:"unseen_reads,omitempty"`
	// DoubtfulReads missed in a replay, and may have hit in its capture.
	DoubtfulReads int64 `json:"doubtful_reads,omitempty"`
}

// Traffic is the figures of a set of requests.
type Traffic struct {
	Counts
	// OpsPerSec counts successes only.
	OpsPerSec *float64 `json:"ops_per_sec"`
	HitRatio  *float64 `json:"hit_ratio"`
	// Latency runs from when a request was due, and Service from when it was sent.
	// A request that got no reply counts with the time that it had waited.
	Latency          Percentiles `json:"latency_ms"`
	Service          Percentiles `json:"service_ms"`
	Histogram        Histogram   `json:"histogram,omitempty"`
	ServiceHistogram Histogram   `json:"service_histogram,omitempty"`
}

// FailedShare is the share of the due requests that did not succeed.
func (c *Counts) FailedShare() *float64 {
	if c.Due == 0 {
		return nil
	}
	return new(float64(c.Due-c.Succeeded) / float64(c.Due))
}

// Percentiles are in milliseconds.
type Percentiles struct {
	P50  *float64 `json:"p50"`
	P90  *float64 `json:"p90"`
	P99  *float64 `json:"p99"`
	P999 *float64 `json:"p999"`
	Max  *float64 `json:"max"`
}

// Histogram holds nanoseconds, in HdrHistogram's compressed V2 encoding and base64.
type Histogram string

// TrafficPart is the traffic of one command, or of one node.
type TrafficPart struct {
	Name string `json:"name"`
	Traffic
}

// LoadSecond is one second of a test, counted from 0. A reply belongs to the
// second in which it arrived. Only a shard keeps each second's histograms.
type LoadSecond struct {
	Second int `json:"second"`
	Traffic
	Server *ServerSecond `json:"server"`
}

// ServerSecond is what INFO said at the end of a second, summed over a cluster's
// primaries. The counts are since the reading before, and include other clients' work.
type ServerSecond struct {
	UsedMemory *int64 `json:"used_memory"`
	Evicted    *int64 `json:"evicted_keys"`
	Expired    *int64 `json:"expired_keys"`
	Hits       *int64 `json:"keyspace_hits"`
	Misses     *int64 `json:"keyspace_misses"`
}

// Outage is a time in which the server, or one node of a cluster, could not be used.
type Outage struct {
	Node          string  `json:"node,omitempty"`
	StartSeconds  float64 `json:"start_s"`
	LengthSeconds float64 `json:"length_s"`
	Recovered     bool    `json:"recovered"`
	Cause         string  `json:"cause"`
}

// Generator is the load generator's account of itself.
type Generator struct {
	// CPUSeconds is the whole process's. It is nil when the server shares the process.
	CPUSeconds          *float64 `json:"cpu_s"`
	CPUMicrosPerRequest *float64 `json:"cpu_us_per_request"`
	// Busy is the share of the time that the busiest thread was not waiting.
	Busy *float64 `json:"busy"`
	// Lag is the part of each request's latency that was the generator's own lateness.
	Lag          Percentiles `json:"lag_ms"`
	LagHistogram Histogram   `json:"lag_histogram,omitempty"`
	Bottleneck   bool        `json:"bottleneck"`
}

// SLOCheck is one rule of an SLO. Value is in Unit: ms, % or ops/s. No data is never met.
type SLOCheck struct {
	Rule  string   `json:"rule"`
	Value *float64 `json:"value"`
	Unit  string   `json:"unit"`
	Met   bool     `json:"met"`
}

// RateSearch is the search for the highest rate that meets an SLO.
type RateSearch struct {
	MaxRate *float64 `json:"max_rate"`
	// Curve is every step, in order of rate.
	Curve []RateStep `json:"curve"`
}

// RateStep is one point on the curve of latency against rate.
type RateStep struct {
	Rate        float64     `json:"rate"`
	OpsPerSec   *float64    `json:"ops_per_sec"`
	Latency     Percentiles `json:"latency_ms"`
	FailedShare *float64    `json:"failed_share"`
	Met         bool        `json:"met"`
	// Broke lists the rules that were not met.
	Broke []string `json:"broke,omitempty"`
	// Bottleneck is true if the load generator limited the step.
	Bottleneck bool `json:"bottleneck"`
}

// Evicted counts the keys that the server evicted meanwhile, or is nil if it did not say.
func Evicted(l *Load) *float64 {
	return l.serverTotal(func(s *ServerSecond) *int64 { return s.Evicted })
}

// Expired is Evicted for keys that expired.
func Expired(l *Load) *float64 {
	return l.serverTotal(func(s *ServerSecond) *int64 { return s.Expired })
}

func (l *Load) serverTotal(of func(*ServerSecond) *int64) (total *float64) {
	for _, second := range l.Timeline {
		if second.Server != nil && of(second.Server) != nil {
			total = new(OrZero(total) + float64(*of(second.Server)))
		}
	}
	return total
}

func (l *Load) outcome() Outcome {
	noRateFound := l.Search != nil && l.Search.MaxRate == nil
	if noRateFound || slices.ContainsFunc(l.SLO, func(c SLOCheck) bool { return !c.Met }) {
		return Failed
	}
	return Held
}
