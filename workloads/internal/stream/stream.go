// Package stream is what workloads and traces both give: requests to numbered keys.
package stream

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/evictbench/evictbench/internal/tap"
	"github.com/evictbench/evictbench/workloads/internal/draw"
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

// A Call is one command to send. It holds no pointers, so it can be queued
// freely. An Encoder turns it into bytes.
type Call struct {
	Command   int    // an index into Encoder.Commands
	Key       uint64 // the number of its first key, within the key's group
	TTL       time.Duration
	ValueSize uint32
	Fill      bool // if it misses, send Encoder.Fill of it
	state     CallState
}

// A CallState is the part of a Call that is not for the users of package workloads.
type CallState struct {
	KeySize  uint16    // of a replayed key
	Rand     draw.Rand // draws further keys and $rand
	Position uint64    // the group's request number, for further keys
}

// StateOf is no method, so that the alias of Call does not export it.
func StateOf(c *Call) *CallState { return &c.state }

// WithState returns c with that state.
func WithState(c Call, state CallState) Call {
	c.state = state
	return c
}

// Call returns the call that replays r through a workloads.ReplayEncoder.
func (r Request) Call() Call {
	return Call{Command: int(r.Op), Key: uint64(r.Key), TTL: r.TTL, ValueSize: r.ValueSize, Fill: r.Fill, state: CallState{KeySize: r.KeySize}}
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
	holder
	source Source
	closer io.Closer // nil for a workload
	err    error
	limit  int64 // requests still to give, if it began above 0
}

// holder gives the embedded field a name that is not exported.
type holder = tap.Holder

// A Source makes the requests of a Stream.
type Source interface {
	// Read fills the start of batch, which is not empty, and may return an error with it.
	Read(batch []Request) (int, error)
	Summary() Summary
}

// New returns a stream that ends after limit requests, if that is above 0. The closer may be nil.
func New(source Source, t *tap.Tap, closer io.Closer, limit int64) *Stream {
	return &Stream{holder: tap.Hold(t), source: source, closer: closer, limit: limit}
}

// Read fills the start of batch and returns how many requests it wrote: at
// least one, or else none and an error. The error is io.EOF at the end, and a
// *workloads.InputError otherwise.
func (s *Stream) Read(batch []Request) (int, error) {
	t := tap.Of(s)
	t.Details = t.Details[:0]
	for s.err == nil && len(batch) > 0 {
		if s.limit > 0 {
			batch = batch[:min(int64(len(batch)), s.limit)]
		}
		var n int
		n, s.err = s.source.Read(batch)
		if n > 0 {
			s.limit -= int64(n)
			if s.limit == 0 {
				s.err = io.EOF
			}
			return n, nil
		}
	}
	return 0, s.err
}

// Summary is complete once Read has returned io.EOF.
func (s *Stream) Summary() Summary { return s.source.Summary() }

// Close releases the trace's file.
func (s *Stream) Close() error {
	if s.closer == nil {
		return nil
	}
	return s.closer.Close()
}

// What is assumed where neither the input nor an option says.
const (
	DefaultRate      = 10_000
	DefaultValueSize = 100
)

// The limits of any stream.
const (
	MaxValueSize = 512 << 20 // the largest string that a server accepts
	MaxKeySize   = math.MaxUint16
	MaxKeyIDs    = math.MaxInt32
	MaxTime      = 100 * 365 * 24 * time.Hour // of a TTL, and of a whole stream
	MinRate      = 0.001
	MaxRate      = 1e9
)

// ErrTooManyKeys ends a stream that passes MaxKeyIDs.
var ErrTooManyKeys = fmt.Errorf("more than %d distinct keys", MaxKeyIDs)

// A Metronome makes up times at an even rate.
type Metronome struct {
	gap   float64 // nanoseconds
	ticks int64
}

// NewMetronome takes requests a second.
func NewMetronome(rate float64) Metronome { return Metronome{gap: float64(time.Second) / rate} }

// Next returns the time of the next request.
func (m *Metronome) Next() time.Duration {
	m.ticks++
	if now := float64(m.ticks-1) * m.gap; now < float64(MaxTime) {
		return time.Duration(now)
	}
	return MaxTime
}
