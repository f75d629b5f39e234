package experiment

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
)

// Where a claim's figure came from.
const (
	fromLive  = "live"
	fromModel = "model"
	fromBoth  = "live and model"
)

// rule holds one figure against one threshold.
type rule struct {
	figure    string
	atLeast   bool // or else at most
	threshold float64
}

func atLeast(threshold float64, figure string) rule { return rule{figure, true, threshold} }
func atMost(threshold float64, figure string) rule  { return rule{figure, false, threshold} }

func (r rule) String() string {
	if r.atLeast {
		return fmt.Sprintf("%s is at least %v", r.figure, r.threshold)
	}
	return fmt.Sprintf("%s is at most %v", r.figure, r.threshold)
}

// judge gives a verdict only if both ends of the estimate agree on it.
func (r rule) judge(e estimate) results.Finding {
	holds := func(x float64) bool { return x == r.threshold || x > r.threshold == r.atLeast }
	switch {
	case !e.known() || holds(e.low) != holds(e.high):
		return results.ClaimInconclusive
	case holds(e.low):
		return results.ClaimConfirmed
	default:
		return results.ClaimRefuted
	}
}

// claim is a statement that is inconclusive until it is decided.
type claim struct {
	lab   *lab
	index int
	rule  rule
}

func (l *lab) claim(id, statement string, r rule) claim {
	claims := &l.run.Experiment.Claims
	*claims = append(*claims, results.Claim{ID: id, Statement: statement, Rule: r.String(), Verdict: results.ClaimInconclusive})
	return claim{l, len(*claims) - 1, r}
}

func (c claim) decide(e estimate, source, detail string, args ...any) {
	if !e.known() {
		c.cannotTell("the measurements gave no figure. "+detail, args...)
	} else if c.lab.OK() {
		stored := &c.lab.run.Experiment.Claims[c.index]
		stored.Verdict, stored.Source, stored.Detail = c.rule.judge(e), source, fmt.Sprintf(detail, args...)
		stored.Figure, stored.Low, stored.High = new(rounded(e.value)), new(rounded(e.low)), new(rounded(e.high))
	}
}

func (c claim) cannotTell(why string, args ...any) {
	if c.lab.OK() {
		c.lab.run.Experiment.Claims[c.index].Detail = fmt.Sprintf(why, args...)
	}
}

func (l *lab) method(text string, args ...any) { l.run.Experiment.Method = fmt.Sprintf(text, args...) }

// Redis 8.8 can refuse a write as eviction begins (docs/unreported-bugs.md), which costs it
// one miss. A server that goes on refusing does not evict.
const mostStrayRefusals = 8

// excusesRefusals reports whether a policy that had keys to evict refused too few writes to count against it. It warns of them.
func (l *lab) excusesRefusals(policy cache.Policy, refused int) bool {
	if refused > 0 && refused <= mostStrayRefusals && l.OK() {
		l.run.Warnings.Addf("under %s the server refused %d of the writes with the OOM error, though it had keys to evict", policy, refused)
	}
	return refused <= mostStrayRefusals
}

// metric records a figure, under a name in lower case with underscores.
func (l *lab) metric(figure float64, name string, args ...any) {
	if l.OK() && finite(figure) {
		words := strings.FieldsFunc(strings.ToLower(fmt.Sprintf(name, args...)), func(r rune) bool { return strings.ContainsRune(" -,%", r) })
		l.run.Experiment.Metrics[strings.Join(words, "_")] = rounded(figure)
	}
}

// chart stores charts, each in place of any with its title. A study calls it
// after each step, so that an interrupted one still has a picture.
func (l *lab) chart(charts ...results.Chart) {
	if !l.OK() {
		return
	}
	stored := &l.run.Experiment.Charts
	for _, chart := range charts {
		chart.Series = slices.Clone(chart.Series)
		if i := slices.IndexFunc(*stored, func(c results.Chart) bool { return c.Title == chart.Title }); i >= 0 {
			(*stored)[i] = chart
		} else {
			*stored = append(*stored, chart)
		}
	}
}

func lines(title, x, y string) results.Chart {
	return results.Chart{Title: title, Kind: results.LineChart, X: results.Axis{Label: x}, Y: results.Axis{Label: y}}
}

func bars(title, y string) results.Chart {
	return results.Chart{Title: title, Kind: results.BarChart, Y: results.Axis{Label: y}}
}

func addPoint(line *results.Series, x, y float64) {
	if finite(x) && finite(y) {
		line.X, line.Y = append(line.X, rounded(x)), append(line.Y, rounded(y))
	}
}

// addBar draws no bar for a figure that is missing.
func addBar(series *results.Series, y float64) {
	if !finite(y) {
		y = math.NaN()
	}
	series.Y = append(series.Y, rounded(y))
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// rounded keeps six digits, which is more than any figure here can support.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // it was just formatted
	return x
}
