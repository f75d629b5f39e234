package judge

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
)

// matcher judges one reply, at the moment that it arrived.
type matcher struct {
	strict   bool
	lag      time.Duration
	serverMS int64
	addedMS  int64
	value    func(name string) string
	saved    map[string]string
	// ranOut says that a key with an expected TTL may have expired meanwhile.
	ranOut bool
	// deviations, unless nil, are allowed for. allowed is the last that made a difference.
	deviations *deviation.Set
	allowed    string
}

// allows is asked of a reply that is right but for a deviation.
func (m *matcher) allows(id string) bool {
	if m.deviations == nil || !m.deviations.Has(id) {
		return false
	}
	m.allowed = id
	return true
}

func isText(kind resp.Kind) bool { return kind == resp.Simple || kind == resp.Bulk }

func (m *matcher) matches(p casefile.Pattern, reply resp.Value) bool {
	switch p.Shape {
	case casefile.Any:
		return reply.Err() == nil
	case casefile.Save:
		m.saved[p.Text.Text] = TextOf(reply)
		return reply.Err() == nil
	case casefile.Nil:
		return reply.Nil
	case casefile.NilOf:
		return reply.Nil && (reply.Kind == p.Kind || m.allows(deviation.KindOfNull))
	case casefile.Scalar:
		sameText := !reply.Nil && TextOf(reply) == p.Text.Expand(m.value)
		return sameText && (reply.Kind == p.Kind || isText(reply.Kind) && isText(p.Kind) && m.allows(deviation.StatusForString))
	case casefile.Failure:
		return reply.Err() != nil && m.sameError(p.Text.Text, reply.Text)
	case casefile.List:
		return reply.Kind == p.Kind && !reply.Nil && slices.EqualFunc(p.Elems, reply.Elems, m.matches)
	case casefile.Unordered:
		return (reply.Kind == resp.Array || reply.Kind == resp.Set) && !reply.Nil && m.pairsOff(p.Elems, reply.Elems)
	default:
		return reply.Kind == resp.Integer && m.isWithin(p, reply.Int)
	}
}

// What is added to a time in milliseconds before it is cut to seconds.
const (
	RoundDown      = 0
	RoundToNearest = 500
	RoundUp        = 999
)

func (m *matcher) isWithin(p casefile.Pattern, n int64) bool {
	within := func(rounding int64) bool {
		low, high := m.bounds(p, rounding)
		return low <= n && n <= high
	}
	return within(RoundToNearest) ||
		within(RoundDown) && (m.allows(deviation.TTLTruncates) || m.allows(deviation.TTLWholeSeconds)) ||
		within(RoundUp) && (m.allows(deviation.TTLRoundsUp) || m.allows(deviation.TTLWholeSeconds))
}

// TextOf is a reply as a variable holds it.
func TextOf(reply resp.Value) string {
	switch reply.Kind {
	case resp.Integer:
		return strconv.FormatInt(reply.Int, 10)
	case resp.Boolean:
		return strconv.FormatBool(reply.Int != 0)
	}
	return reply.Text
}

// sameError does not let a missing command pass for one that checks its arguments.
func (m *matcher) sameError(want, got string) bool {
	class := resp.ServerError(want).Class()
	switch {
	case IsUnknown(got) && !IsUnknown(want):
		return false
	case m.strict && want != class:
		_, wording, _ := strings.Cut(want, " ")
		return got == want || strings.HasSuffix(got, wording) && m.allows(deviation.ErrorPrefix)
	}
	// Any refusal will do for a wrong argument, but one for want of memory must say so.
	fitsClass := class != "OOM" || namesMemory.MatchString(got)
	return class == "" || class == resp.ServerError(got).Class() || fitsClass && m.allows(deviation.ErrorPrefix)
}

var namesMemory = regexp.MustCompile(`(?i)oom|memory`)

// pairsOff reports whether each pattern can be given an element of its own.
func (m *matcher) pairsOff(patterns []casefile.Pattern, elems []resp.Value) bool {
	if len(patterns) != len(elems) {
		return false
	}
	fits := make([][]int, len(patterns))
	for p := range patterns {
		for e := range elems {
			if m.matches(patterns[p], elems[e]) {
				fits[p] = append(fits[p], e)
			}
		}
	}
	holder := map[int]int{}
	var place func(p int, tried map[int]bool) bool
	place = func(p int, tried map[int]bool) bool {
		for _, e := range fits[p] {
			if tried[e] {
				continue
			}
			tried[e] = true
			if rival, held := holder[e]; !held || place(rival, tried) {
				holder[e] = p
				return true
			}
		}
		return false
	}
	for p := range patterns {
		if !place(p, map[int]bool{}) {
			return false
		}
	}
	return true
}

// bounds returns every integer that some instant in the bracket explains.
func (m *matcher) bounds(p casefile.Pattern, rounding int64) (low, high int64) {
	grain := ClockGrain.Milliseconds()
	slip := m.lag.Milliseconds() + grain
	switch p.Shape {
	case casefile.TTL, casefile.PTTL:
		low, high = max(p.Low-slip, 0), add(p.High, grain+m.addedMS)
		m.ranOut = m.ranOut || low == 0
	case casefile.ExpireTime, casefile.PExpireTime:
		low, high = add(p.Low, m.serverMS-grain), add(p.High, m.serverMS+slip+m.addedMS)
	default:
		return p.Low, p.High
	}
	if p.Shape.InSeconds() {
		return add(low, rounding) / 1000, add(high, rounding) / 1000
	}
	return low, high
}

// add stops at the largest integer.
func add(a, b int64) int64 { return min(a, math.MaxInt64-max(b, 0)) + b }

// resolve replaces what depends on this run by the values that were accepted, for a person to read.
func (m *matcher) resolve(p casefile.Pattern) casefile.Pattern {
	switch {
	case p.Shape >= casefile.TTL:
		low, high := m.bounds(p, RoundToNearest)
		return casefile.Pattern{Shape: casefile.Range, Low: low, High: high}
	case p.Shape == casefile.Failure && !m.strict && !IsUnknown(p.Text.Text):
		p.Text.Text = resp.ServerError(p.Text.Text).Class()
	case p.Text.Template && p.Kind == resp.Bulk:
		p.Text = casefile.Literal(p.Text.Expand(m.value))
	case p.Text.Template:
		p.Text.Text = p.Text.Expand(m.value)
	}
	p.Elems = slices.Clone(p.Elems)
	for i, elem := range p.Elems {
		p.Elems[i] = m.resolve(elem)
	}
	return p
}

// Bracketed turns a plain number after TTL or PTTL into a timed pattern, so that
// it cannot fail on a slow machine. Waits may or may not have been counted in it.
func Bracketed(command string, p casefile.Pattern, waited time.Duration) casefile.Pattern {
	if p.Shape != casefile.Range || p.Low <= 0 || command != "TTL" && command != "PTTL" {
		return p
	}
	p.Shape = casefile.PTTL
	if command == "TTL" {
		if p.High > math.MaxInt64/1000 {
			return casefile.Pattern{Shape: casefile.Range, Low: p.Low, High: p.High}
		}
		p.Shape, p.Low, p.High = casefile.TTL, p.Low*1000, p.High*1000
	}
	p.Low -= waited.Milliseconds()
	return p
}
