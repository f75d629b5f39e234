// Package load measures latency and throughput.
//
// A test is split among workers, each an event loop over its own connections.
// A worker takes calls from a workload or a trace when its schedule says so,
// moves them through a transport, and keeps a ledger. Each second, the
// collector adds up the ledgers' pages.
package load

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/workloads"
)

// Arrivals is how requests are spread in time.
type Arrivals string

// The arrivals of a test at a fixed rate, and of a trace at its own times.
const (
	Even       Arrivals = "even"
	Poisson    Arrivals = "poisson"
	TraceTimes Arrivals = "trace"

	flatOut Arrivals = "flat-out"
)

// Client is what sends the requests.
type Client string

// The clients.
const (
	Native  Client = "native"
	Rueidis Client = "rueidis"
)

// ReadFrom is where reads go.
type ReadFrom string

// The places to read from.
const (
	Primaries ReadFrom = "primaries"
	Replicas  ReadFrom = "replicas"
)

// Limits on a test.
const (
	MaxDuration      = 7 * 24 * time.Hour
	maxConnections   = 50_000
	maxPipeline      = 10_000
	maxInFlight      = 1_000_000
	maxBytesInFlight = 4 << 30
	maxKeyPrefix     = 200
	maxThreads       = 256
	maxShards        = 10_000
	minRate          = 0.001
	maxRate          = 1e9
	maxBatchWindow   = 10 * time.Millisecond
	maxSpeed         = 1e6
	maxRequests      = 1_000_000_000_000
)

// Config is a load test. Start from Defaults, and set Workload, or Trace and OpenTrace.
type Config struct {
	Workload     *workloads.Workload
	Trace        string
	TraceOptions workloads.TraceOptions
	// OpenTrace opens Trace for each run.
	OpenTrace func() (*workloads.Stream, error)
	// Verbatim sends a capture's own commands.
	Verbatim bool
	Speed    float64 // of a trace at its own times
	Seed     uint64
	// KeyPrefix goes before the run's own, for an ACL or a proxy that looks at key names.
	KeyPrefix string
	// Preload says whether to write the keys that the workload preloads. If it is
	// nil, they are written unless that would take very long or fill a server.
	Preload *bool
	// KeepKeys has the target leave the keys behind when it is closed.
	KeepKeys bool

	// Rate is in requests a second, over all shards. 0 is flat out.
	Rate     float64
	Arrivals Arrivals
	// BatchWindow is how far ahead of its time a request may go out with one that is due.
	BatchWindow      time.Duration
	Duration, Warmup time.Duration
	// Requests ends a workload after so many, over all shards, unless Duration does first. Fills count, and the warm-up does not.
	Requests int64

	Connections, Pipeline, Threads int
	Client                         Client
	ReadFrom                       ReadFrom
	// ReconnectEvery is how many requests a connection carries before it is made again, or 0.
	ReconnectEvery int64

	// Timeout is how long a reply may take.
	Timeout time.Duration
	// MaxOutage is how long a server may be down. 0 picks a time that suits the target.
	MaxOutage time.Duration

	SLO         SLO
	FindMaxRate bool

	Shard   Shard
	StartAt time.Time

	// Observe, if set, is told of each phase and each second, one at a time.
	Observe func(Tick)

	// Alone promises that nothing else runs in this process meanwhile, which saves CPU.
	Alone bool

	catchUp   time.Duration // how long after the end a backlog is still sent
	infoLimit time.Duration // how long INFO may delay a second's report
	portable  bool          // use the transport of other systems, for tests
}

// Defaults returns what the command's flags default to.
func Defaults() Config {
	return Config{
		Speed: 1, Arrivals: Even, BatchWindow: 900 * time.Microsecond, Duration: 10 * time.Second,
		Connections: 50, Pipeline: 1, Threads: 1, Client: Native, Timeout: 10 * time.Second,
		catchUp: time.Second, infoLimit: 900 * time.Millisecond,
	}
}

// Check returns a target.Refusal, in the words of the flags, if the test cannot be run.
func (c *Config) Check() error {
	_, shards := c.Shard.lane()
	for _, rule := range []struct {
		holds bool
		text  string
	}{
		{c.Rate == 0 || c.Rate >= minRate && c.Rate <= maxRate, fmt.Sprintf("--rate must be between %v and %.0f", minRate, maxRate)},
		{c.Duration >= time.Millisecond && c.Duration <= MaxDuration, "--duration must be between 1ms and 168h"},
		{c.Requests >= 0 && c.Requests <= maxRequests, fmt.Sprintf("--requests must be between 1 and %d", int64(maxRequests))},
		{c.Rate == 0 || float64(c.Requests)/c.Rate <= MaxDuration.Seconds(), "--requests at that --rate would take over 168h"},
		{c.Requests == 0 || !c.FindMaxRate, "--find-max-rate takes no --requests: give the --duration of a step"},
		{c.ReconnectEvery >= 0 && c.ReconnectEvery <= maxRequests, fmt.Sprintf("--reconnect-every must be between 1 and %d", int64(maxRequests))},
		{c.Warmup >= 0 && c.Warmup <= MaxDuration, "--warmup must be between 0s and 168h"},
		{c.Timeout > 0 && c.Timeout <= MaxDuration, "--timeout must be above 0 and at most 168h"},
		{c.MaxOutage >= 0, "--max-outage must not be negative"},
		{c.BatchWindow >= 0 && c.BatchWindow <= maxBatchWindow, fmt.Sprintf("--batch-window must be between 0s and %v", maxBatchWindow)},
		{c.Connections >= 1 && c.Connections <= maxConnections, fmt.Sprintf("--connections must be between 1 and %d", maxConnections)},
		{c.Pipeline >= 1 && c.Pipeline <= maxPipeline, fmt.Sprintf("--pipeline must be between 1 and %d", maxPipeline)},
		{c.Connections*c.Pipeline <= maxInFlight, fmt.Sprintf("--connections times --pipeline must be at most %d", maxInFlight)},
		{c.Client != Rueidis || c.Connections*c.Pipeline <= maxConnections, fmt.Sprintf("with --client rueidis, --connections times --pipeline must be at most %d", maxConnections)},
		{c.bytesInFlight() <= maxBytesInFlight, "--connections times --pipeline times the mean size of a write must be at most 4 GiB"},
		{len(c.KeyPrefix) <= maxKeyPrefix && !strings.ContainsAny(c.KeyPrefix, `*?[]\`), fmt.Sprintf(`--key-prefix is at most %d bytes of plain text, with none of * ? [ ] \`, maxKeyPrefix)},
		{c.Threads >= 1 && c.Threads <= maxThreads, fmt.Sprintf("--threads must be between 1 and %d", maxThreads)},
		{c.Connections >= c.Threads*shards, "--connections is the total, and must be at least one for each thread of each shard"},
		{c.Speed >= 1/maxSpeed && c.Speed <= maxSpeed, fmt.Sprintf("--speed must be between %f and %.0f", 1/maxSpeed, maxSpeed)},
		{c.Speed == 1 || c.Arrivals == TraceTimes, "--speed needs --arrivals trace"},
		{c.Arrivals != TraceTimes || c.Trace != "" && c.Rate == 0, "--arrivals trace needs --trace, and no --rate"},
		{c.Arrivals != Poisson || c.Rate > 0 || c.FindMaxRate, "--arrivals poisson needs --rate"},
		{!c.FindMaxRate || len(c.SLO.rules) > 0, "--find-max-rate needs --slo, such as --slo 'p99<5ms'"},
		{!c.Verbatim || c.Trace != "" && !c.TraceOptions.Literal, "--verbatim needs --trace, and no --literal"},
		{c.Client != Rueidis || !c.Verbatim && c.ReadFrom != Replicas, "--verbatim and --read-from replicas need --client native"},
		{!c.FindMaxRate || c.Trace == "", "--find-max-rate needs a workload, not a trace"},
		{!c.FindMaxRate || c.Shard.Count == 0 && c.StartAt.IsZero(), "--find-max-rate runs in one process: it takes no --shard or --start-at"},
		{c.StartAt.IsZero() || time.Until(c.StartAt) <= MaxDuration, "--start-at must be within 168h from now"},
	} {
		if !rule.holds {
			return safety.Refusal(rule.text)
		}
	}
	return nil
}

// bytesInFlight estimates what bench would hold for a server that has stopped reading.
func (c *Config) bytesInFlight() float64 {
	const sample = 500
	size := float64(c.TraceOptions.ValueSize)
	if c.Workload != nil {
		calls, commands := c.Workload.Generator(0, 0, 1), c.Workload.Encoder("").Commands()
		for range sample {
			if call := calls.Next(); call.Fill || !commands[call.Command].Read {
				size += float64(call.ValueSize) / sample
			}
		}
	}
	return size * float64(c.Connections) * float64(c.Pipeline)
}

func (c *Config) arrivals() Arrivals {
	if c.Rate == 0 && c.Arrivals != TraceTimes {
		return flatOut
	}
	return c.Arrivals
}

// maxOutage allows for the half minute that Sentinel waits by default before it acts.
func (c *Config) maxOutage(t *target.Target) time.Duration {
	if t.Deployment.FailsOver() {
		return cmp.Or(c.MaxOutage, time.Minute)
	}
	return cmp.Or(c.MaxOutage, 15*time.Second)
}

// Shard is one process's part of a test, and the value of --shard. Shards may
// be numbered from 0 or from 1, because N/N is the same shard as 0/N.
type Shard struct{ Number, Count int }

func (s Shard) lane() (lane, lanes int) {
	lanes = max(s.Count, 1)
	return s.Number % lanes, lanes
}

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Number, s.Count)
}

// Type names the flag's value.
func (s *Shard) Type() string { return "I/N" }

// Set parses I/N.
func (s *Shard) Set(text string) error {
	number, count, _ := strings.Cut(text, "/")
	i, numberErr := strconv.Atoi(number)
	n, countErr := strconv.Atoi(count)
	if numberErr != nil || countErr != nil || n < 1 || n > maxShards || i < 0 || i > n {
		return fmt.Errorf("want I/N, such as 2/4, with I from 1 to N or from 0 to N-1, and N at most %d", maxShards)
	}
	s.Number, s.Count = i, n
	return nil
}
