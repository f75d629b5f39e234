package workloads

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
)

func parsed(tb testing.TB, text string, o Overrides) *Workload {
	tb.Helper()
	w, err := Parse("test.yaml", strings.NewReader(text), o)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

// oneGroup is a workload of one group named k, with these fields.
func oneGroup(tb testing.TB, fields string) *Workload {
	tb.Helper()
	return parsed(tb, "groups: [{name: k, "+fields+"}]", Overrides{})
}

func preset(tb testing.TB, name string, o Overrides) *Workload {
	tb.Helper()
	w, err := Load(name, o)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func take(g *Generator, n int) []Call {
	calls := make([]Call, n)
	for i := range calls {
		calls[i] = g.Next()
	}
	return calls
}

func firstCalls(w *Workload, n int) []Call { return take(w.Generator(1, 0, 1), n) }

func streamed(tb testing.TB, s *Stream) []Request {
	tb.Helper()
	var all []Request
	for batch := make([]Request, 100); ; {
		n, err := s.Read(batch)
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			tb.Fatal(err)
		}
		all = append(all, batch[:n]...)
	}
}

// wantShare allows four standard errors.
func wantShare[Item any](tb testing.TB, what string, items []Item, want float64, test func(Item) bool) {
	tb.Helper()
	n, count := float64(len(items)), 0.0
	for _, item := range items {
		if test(item) {
			count++
		}
	}
	if got := count / n; !(math.Abs(got-want) <= 4*math.Sqrt(want*(1-want)/n)) {
		tb.Errorf("%s: a share of %.4f, want %.4f", what, got, want)
	}
}

// zipfShare is the share of requests that go to the top keys of all.
func zipfShare(top, all int, exponent float64) float64 {
	var head, total float64
	for k := 1; k <= all; k++ {
		if total += math.Pow(float64(k), -exponent); k == top {
			head = total
		}
	}
	return head / total
}
