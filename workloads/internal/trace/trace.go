// Package trace reads recorded requests, in any of [Formats], into a stream.
package trace

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/tap"
	"github.com/evictbench/evictbench/workloads/internal/input"
	"github.com/evictbench/evictbench/workloads/internal/stream"
)

// Options say how to read a trace. The zero value suits most.
type Options struct {
	Format    string            // one of Formats; by default the name or first line decides
	Columns   map[string]string // for a table: key, time, op, size, ttl... to the file's own name or number for it
	TimeUnit  string            // of a table's times: s, ms, us, ns or days
	Rate      float64           // requests a second, for a trace without times; by default 10,000
	ValueSize int               // for a key whose size the trace does not give
	Requests  int64             // end after this many requests; 0 is the whole trace
	Literal   bool              // replay every write as it stands, and fill no miss
	Stdin     io.Reader         // what the path "-" reads; by default os.Stdin
}

const (
	formatMonitor = "monitor"
	formatCSV     = "csv"
	formatTSV     = "tsv"
	formatKeys    = "keys"
	formatTwitter = "twitter"
	formatMeta    = "meta"
	formatARC     = "arc"
	formatOracle  = "oracleGeneral"
)

// Formats returns the values of Options.Format.
func Formats() []string {
	return []string{formatMonitor, formatCSV, formatTSV, formatKeys, formatTwitter, formatMeta, formatARC, formatOracle}
}

// Open opens a trace that is plain, gzip or zstd. Any error is an [*input.Error].
func Open(path string, o Options) (*stream.Stream, error) {
	t := &trace{Options: o, path: path, unmodelled: map[string]int64{}}
	if err := t.checkOptions(); err != nil {
		return nil, t.fault(0, err)
	}
	file, err := openTraceFile(path, o.Stdin)
	if err != nil {
		return nil, t.fault(0, err)
	}
	if err := t.start(file); err != nil {
		file.Close()
		return nil, t.fault(0, err)
	}
	if t.clock != nil && t.Format != formatMonitor {
		return stream.New(newSpreader(t), &t.tap, file, o.Requests), nil
	}
	return stream.New(t, &t.tap, file, o.Requests), nil
}

// A trace holds what the readers of all formats share.
type trace struct {
	Options
	tap    tap.Tap
	path   string
	reader traceReader
	lines  *lineReader // nil for a binary format
	clock  *traceClock // nil if the trace has no times
	sized  bool        // the format has sizes
	writes bool        // the format tells reads from writes

	keys       uint32
	started    bool // a request has been read
	beyond     bool // the reader has looked ahead, past Options.Requests
	assumed    []string
	unmodelled map[string]int64
}

type traceReader interface {
	read(batch []stream.Request) (int, error)
	// assumptions returns those that depend on how much has been read.
	assumptions() []string
}

func (t *trace) checkOptions() error {
	if t.Format != "" {
		i := slices.IndexFunc(Formats(), func(name string) bool { return strings.EqualFold(name, t.Format) })
		if i < 0 {
			return fmt.Errorf("%s is not a trace format: use one of %s", input.Show(t.Format), strings.Join(Formats(), ", "))
		}
		t.Format = Formats()[i]
	}
	t.TimeUnit = strings.ToLower(t.TimeUnit)
	if t.TimeUnit != "" && timeUnitNames[t.TimeUnit] == 0 {
		return fmt.Errorf("%s is not a time unit: use s, ms, us, ns or days", input.Show(t.TimeUnit))
	}
	if t.Requests < 0 {
		return fmt.Errorf("the number of requests cannot be %d", t.Requests)
	}
	return input.CheckRateAndSize(t.Rate, t.ValueSize)
}

// start picks the reader, and checks that the options suit it.
func (t *trace) start(file io.Reader) error {
	unpacked, err := decompressed(file)
	if err != nil {
		return err
	}
	data := bufio.NewReaderSize(unpacked, traceBuffer)
	if err := checkIsNoDataFile(data); err != nil {
		return err
	}
	t.Format = cmp.Or(t.Format, formatByName(t.path))
	if t.Format == formatOracle {
		t.reader = newOracleReader(t, data)
	} else if err := t.startText(data); err != nil {
		return err
	}
	table := t.Format == formatCSV || t.Format == formatTSV || t.Format == formatMeta || t.Format == formatTwitter
	switch {
	case len(t.Columns) > 0 && !table:
		return fmt.Errorf("--columns is for a table, and this trace's format is %s", t.Format)
	case t.TimeUnit != "" && (!table || t.clock == nil):
		return errors.New("--time-unit is for a table with a time column, which this trace is not")
	case t.Literal && !t.writes:
		return errors.New("--literal fills no miss, and this trace has no writes, so every read would miss")
	}
	t.assumeTimesAndSizes()
	return nil
}

func (t *trace) assumeTimesAndSizes() {
	if t.clock == nil {
		t.assume("The trace has no times: requests come evenly, %s a second (--rate).", strconv.FormatFloat(t.rate(), 'f', -1, 64))
	} else if t.Rate > 0 {
		t.assume("The trace has its own times, so --rate does not change them.")
	}
	if !t.sized {
		t.assume("The trace has no sizes: every value takes %d bytes (--value-size).", t.valueSize())
	}
	if !t.writes {
		t.assume("Every request is a read, and a miss stores the key.")
	}
}

func (t *trace) rate() float64     { return cmp.Or(t.Rate, stream.DefaultRate) }
func (t *trace) valueSize() uint32 { return uint32(cmp.Or(t.ValueSize, stream.DefaultValueSize)) }

func (t *trace) assume(format string, args ...any) { t.note(fmt.Sprintf(format, args...)) }

// note adds a sentence to Summary.Assumed, once.
func (t *trace) note(sentence string) {
	if !t.beyond && !slices.Contains(t.assumed, sentence) {
		t.assumed = append(t.assumed, sentence)
	}
}

// approximate notes a command whose value counts as a string, though it is none.
func (t *trace) approximate(name []byte) {
	if !t.beyond && !slices.Contains(t.tap.Approximated, string(name)) {
		t.tap.Approximated = append(t.tap.Approximated, string(name))
	}
}

// leaveOut counts a command that is not modelled.
func (t *trace) leaveOut(name []byte, count int64) {
	const mostNames, longestName = 500, 40
	if t.beyond {
		return
	}
	_, seen := t.unmodelled[string(name)]
	odd := func(c byte) bool { return c < ' ' || c > '~' }
	if !seen && (len(t.unmodelled) >= mostNames || len(name) == 0 || len(name) > longestName || slices.ContainsFunc(name, odd)) {
		name = []byte("(other)")
	}
	t.unmodelled[string(name)] += count
}

// fault makes an input.Error of an error that is not yet one.
func (t *trace) fault(line int, err error) error {
	if _, ok := errors.AsType[*input.Error](err); ok {
		return err
	}
	return input.NewError(t.path, line, err)
}

// faultf reports a fault in the line that was read last.
func (t *trace) faultf(format string, args ...any) error {
	return t.fault(t.lines.number, fmt.Errorf(format, args...))
}

var errNoRequests = errors.New("the trace holds no requests")

func (t *trace) Read(batch []stream.Request) (int, error) {
	var n int
	var err error
	for more := 0; n < len(batch) && err == nil; n += more {
		more, err = t.reader.read(batch[n:])
	}
	t.started = t.started || n > 0
	switch {
	case t.keys > stream.MaxKeyIDs:
		return 0, t.fault(0, stream.ErrTooManyKeys)
	case err == nil, errors.Is(err, io.EOF) && t.started:
		return n, err
	case !errors.Is(err, io.EOF):
		return n, t.fault(0, err)
	case len(t.unmodelled) > 0:
		return 0, t.fault(0, fmt.Errorf("%w, only commands that are not modelled", errNoRequests))
	}
	return 0, t.fault(0, errNoRequests)
}

func (t *trace) Summary() stream.Summary {
	return stream.Summary{
		Name: t.path, Format: t.Format, Timed: t.clock != nil, Keys: int(t.keys), Unmodelled: t.unmodelled,
		Assumed: slices.Concat(t.assumed, t.reader.assumptions(), t.clock.assumptions()),
	}
}
