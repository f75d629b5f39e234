// Package capture reads the lines of MONITOR, and works out what they show of an application:
// which writes are fills, and how it treats each pattern of keys.
package capture

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/evictbench/evictbench/workloads"
	"github.com/evictbench/evictbench/workloads/internal/input"
	"github.com/evictbench/evictbench/workloads/internal/intern"
	"github.com/evictbench/evictbench/workloads/internal/reading"
)

// maxMonitorLine allows for whole values, at up to four characters a byte.
const maxMonitorLine = 256 << 20

var (
	// LineStart matches the start of a command's line.
	LineStart = regexp.MustCompile(`^\s*\+?\d+[.,]\d+ \[(\d+ |\S+ \S+\] ")`)
	// BuriedLine matches a command's line that has quotes or text around it.
	BuriedLine = regexp.MustCompile(`\d+\.\d+ \[\S+ \S+\] \\?"`)
)

// NewReader reads a capture from the state's lines.
func NewReader(t *reading.State) *Filler {
	t.Tells = workloads.Tells{Sizes: true, Writes: true, Types: !t.AsStrings, Patterns: !t.AsStrings, Clients: true}
	f := NewFiller(t, newMonitorReader(t))
	f.lastOfKey = make([]int64, fillWindow)
	if t.Tells.Types {
		f.capture, f.window = newCapture(f), fillWindow
	}
	return f
}

// A monitorReader reads the output of `redis-cli monitor`:
//
//	1798224885.879742 [0 127.0.0.1:48040] "set" "a" "b" "ex" "10"
//
// It decodes only short words. A name has one escaped form, and of a long value only the length matters.
type monitorReader struct {
	*reading.State
	// The line in hand.
	line     []byte
	stamp    int64 // Unix nanoseconds
	now      time.Duration
	db       uint16
	client   []byte // for a script's command, the script's caller
	clientID intern.Name
	inScript bool
	words    [][]byte
	sizes    []int // of words, once decoded

	begun      bool              // the last line was the OK that begins a capture
	namespaces map[string]uint16 // Kvrocks's, each as a database
	swaps      map[uint16]uint16 // the databases that SWAPDB has given another's keys
	verbs      verbs
	usage      usageMeter
	passed     int64 // lines, to VisitLine
	passing    workloads.Line

	accesses []Access
	err      error // follows the accesses

	// Room that is used again.
	ops       []workloads.Op
	keyPlaces []int
	packer    packer
	members   *intern.Table // of collections, where they are read as strings
	scratch   []byte
}

func newMonitorReader(t *reading.State) *monitorReader {
	t.Clock, t.Lines.Longest = &reading.Clock{Remedy: reading.SortCapture}, maxMonitorLine
	return &monitorReader{State: t, members: intern.New(nil), namespaces: map[string]uint16{}, verbs: verbs{byName: map[string]*verb{}}}
}

// Next takes several lines, so that the filler can fetch their keys together. Their names lie in the
// buffer, so it stops where that would be refilled. Under a limit, no line is read before it is needed.
func (m *monitorReader) Next() ([]Access, error) {
	if m.err != nil {
		return nil, m.err
	}
	m.accesses, m.err = m.accesses[:0], nil
	m.err = m.nextCommand()
	cutLine := len(m.Lines.Unread) - 1 - bytes.LastIndexByte(m.Lines.Unread, m.Lines.EOL)
	for m.err == nil && m.Requests == 0 && len(m.accesses) < together && len(m.Lines.Unread) > cutLine {
		m.err = m.nextCommand()
	}
	if errors.Is(m.err, io.EOF) {
		m.err = cmp.Or(m.Clock.CheckOrder(), m.err)
	}
	return m.accesses, nil
}

func (m *monitorReader) nextCommand() error {
	line, err := m.Lines.Next()
	if err != nil {
		return err
	}
	if m.line = reading.TrimCell(line); !m.parse(m.line) {
		m.begun = m.begun || isOK(m.line)
		return m.otherLine(m.line)
	}
	if m.begun && m.Clock.Running && m.Clock.Lag(m.stamp) > 0 {
		return m.Faultf("%w", m.Clock.BackError(m.stamp))
	}
	m.begun = false
	if m.now, err = m.Clock.At(m.stamp); err != nil {
		return m.Faultf("%w", err)
	}
	switch {
	case m.VisitLine != nil:
		return m.passOn()
	case m.Tells.Types:
		return m.readInDetail(m.verbs.find(m.words))
	}
	return m.readAsStrings(m.verbs.find(m.words))
}

// add appends an access to the key that is word i.
func (m *monitorReader) add(i int, op workloads.Op) (*Access, error) {
	if m.sizes[i] > input.MaxKeySize {
		return nil, m.Faultf("%w", reading.ErrLongKey)
	}
	m.accesses = append(m.accesses, Access{})
	a := &m.accesses[len(m.accesses)-1]
	a.Time, a.KeySize, a.DB, a.Op, a.Name, a.Client = m.now, uint16(m.sizes[i]), m.swapped(m.db), op, m.words[i], m.clientID
	return a, nil
}

// otherLine takes a line that is no command. It does no harm if it is chatter, or is among the
// few after the last command: a line that was cut short, or what ended the capture has to say.
func (m *monitorReader) otherLine(line []byte) error {
	if IsChatter(line) {
		return nil
	}
	number, shown := m.Lines.Number, input.Show(line)
	fault := m.Faultf("%s is not a line of MONITOR's output", shown)
	cut := commandStart.Match(line)
	if !cut && (!m.Clock.Running || BuriedLine.Match(line)) {
		return fault
	}
	m.keepNames()
	for range reading.MaxTitleLines {
		line, err := m.Lines.NextFilled()
		switch {
		case errors.Is(err, io.EOF) && cut:
			m.Assume("The last line, %d, is cut short and is left out.", number)
			return err
		case errors.Is(err, io.EOF):
			m.Assume("What stands from line %d on is no command, and is left out: %s.", number, shown)
			return err
		case err != nil, BuriedLine.Match(line), LineStart.Match(line):
			return fault
		}
	}
	return fault
}

// keepNames comes before the buffer is refilled under accesses that have yet to be returned.
func (m *monitorReader) keepNames() {
	for i := range m.accesses {
		a := &m.accesses[i]
		a.Name = bytes.Clone(a.Name)
		for j, name := range a.otherNames {
			a.otherNames[j] = bytes.Clone(name)
		}
	}
}

// commandStart matches any start of a command's line, also where other text follows it at once.
var commandStart = regexp.MustCompile(`^(\+|\+?\d[\d.]*( ?| \[.*|[^ \d.:/-].*))$`)

// monitorChatter is how the lines start that redis-cli, a shell, kubectl and ssh add to a capture.
var monitorChatter = []string{
	"Error: ", "error: ", "Warning: ", "^C", "#", "Terminated", "Killed",
	"command terminated with exit code ", "Defaulted container ", "Connection to ", "Shared connection to ",
}

// IsChatter reports whether a line is one that tools add to a capture.
func IsChatter(line []byte) bool {
	line = bytes.TrimSpace(line)
	starts := func(start string) bool { return bytes.HasPrefix(line, []byte(start)) }
	return reading.IsEmptyRow(line) || isOK(line) || slices.ContainsFunc(monitorChatter, starts)
}

func isOK(line []byte) bool {
	return bytes.EqualFold(bytes.TrimPrefix(line, []byte("+")), []byte("OK"))
}
