package workloads

import (
	"fmt"
	"io"
	"math"
	"time"
)

// An Op is what a request does to its key.
type Op uint8

// Only Read counts as a hit or a miss.
const (
	Read    Op = iota // GET; on a miss, Write if the request says Fill
	Write             // SET: a new value and deadline
	Add               // SET NX: Write, only if the key is missing
	Replace           // SET XX: Write, only if the key is there
	Update            // SET KEEPTTL: a new value under the old deadline, as after INCR or HSET
	Delete            // DEL
	Expire            // PEXPIRE, with a TTL above 0
	Persist           // PERSIST
)

// A Request is one access to one key.
type Request struct {
	Time      time.Duration // since the first request; never goes back
	TTL       time.Duration // whole milliseconds; 0 is no deadline
	Key       uint32        // 0, 1, 2... in order of first use; a name in two databases is two keys
	ValueSize uint32        // bytes of the whole value, after a write or a fill
	KeySize   uint16        // bytes of the key's name
	DB        uint16
	Op        Op
	Fill      bool // a Read that misses is followed by a Write of ValueSize and TTL
}

// A Summary describes what a stream has read so far.
type Summary struct {
	Name       string           // the workload's name or the trace's path
	Format     string           // the trace's format, or "workload"
	Timed      bool             // the times are the trace's own, not made from a rate
	Keys       int              // distinct keys: above every Request.Key so far
	Assumed    []string         // a sentence for each thing that the input did not say
	Unmodelled map[string]int64 // commands that were left out, by name
}

// A Stream is the requests of a workload or a trace, in order. Its memory
// grows with distinct keys, not with requests.
type Stream struct {
	source source
	closer io.Closer // nil for a workload
	err    error
	limit  int64 // requests still to give, if it began above 0
}

type source interface {
	// read fills the start of batch, which is not empty, and may return an error with it.
	read(batch []Request) (int, error)
	summary() Summary
}

// Read fills the start of batch and returns how many requests it wrote: at
// least one, or else none and an error. The error is io.EOF at the end, and an
// [*InputError] otherwise.
func (s *Stream) Read(batch []Request) (int, error) {
	for s.err == nil && len(batch) > 0 {
		if s.limit > 0 {
			batch = batch[:min(int64(len(batch)), s.limit)]
		}
		var n int
		if n, s.err = s.source.read(batch); n > 0 {
			if s.limit -= int64(n); s.limit == 0 {
				s.err = io.EOF
			}
			return n, nil
		}
	}
	return 0, s.err
}

// Summary is complete once Read has returned io.EOF.
func (s *Stream) Summary() Summary { return s.source.summary() }

// Close releases the trace's file.
func (s *Stream) Close() error {
	if s.closer == nil {
		return nil
	}
	return s.closer.Close()
}

// What is assumed where neither the input nor an option says.
const (
	defaultRate      = 10_000
	defaultValueSize = 100
)

const (
	maxValueSize = 512 << 20 // the largest string that a server accepts
	maxKeySize   = math.MaxUint16
	maxKeyIDs    = math.MaxInt32
	maxTime      = 100 * 365 * 24 * time.Hour // of a TTL, and of a whole stream
	minRate      = 0.001
	maxRate      = 1e9
)

var errTooManyKeys = fmt.Errorf("more than %d distinct keys", maxKeyIDs)

// A metronome makes up times at an even rate.
type metronome struct {
	gap   float64 // nanoseconds
	ticks int64
}

func newMetronome(rate float64) metronome { return metronome{gap: float64(time.Second) / rate} }

func (m *metronome) next() time.Duration {
	m.ticks++
	if now := float64(m.ticks-1) * m.gap; now < float64(maxTime) {
		return time.Duration(now)
	}
	return maxTime
}

// checkRateAndSize checks the options that workloads and traces share. Zero is not set.
func checkRateAndSize(rate float64, valueSize int) error {
	if rate != 0 && !(rate >= minRate && rate <= maxRate) {
		return fmt.Errorf("the rate must be between %v and %.0f requests a second, not %v", minRate, maxRate, rate)
	}
	if valueSize < 0 || valueSize > maxValueSize {
		return fmt.Errorf("the value size must be between 1 and %d bytes, not %d", maxValueSize, valueSize)
	}
	return nil
}
