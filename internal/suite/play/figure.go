package play

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// A figure is something that a server reports of itself. It is named as a field of INFO, a part of one
// (db0.expires), or an entry of MEMORY STATS (memory-stats.keys.count). A slash separates its names on different servers.

const memoryStats = "memory-stats."

// sparseSections are those of INFO that leave a line out while it has nothing to count.
var sparseSections = map[string]*regexp.Regexp{
	"keyspace":     regexp.MustCompile(`^db\d+(\.|$)`),
	"keysizes":     regexp.MustCompile(`^db\d+_distrib_`),
	"errorstats":   regexp.MustCompile(`^errorstat_`),
	"commandstats": regexp.MustCompile(`^cmdstat_`),
}

// requestFor returns the command that shows a figure.
func requestFor(name string) []string {
	if strings.HasPrefix(name, memoryStats) {
		return []string{"MEMORY", "STATS"}
	}
	for section, line := range sparseSections {
		if line.MatchString(name) {
			return []string{"INFO", section}
		}
	}
	return []string{"INFO"}
}

// readFigure returns a skip if the server does not report it.
func readFigure(s *session.Session, names string) (resp.Value, error) {
	request := requestFor(names)
	report, err := s.Clients.Do(0, request...)
	if err != nil {
		return report, err
	}
	if report.Err() != nil && request[0] == "INFO" {
		return report, s.Stage().SkipForInfo()
	} else if report.Err() != nil {
		return report, verdict.Skipf("the server does not allow %s", judge.ShowCommand(request))
	}
	for name := range strings.SplitSeq(names, "/") {
		if value, reported := findFigure(report, name); reported {
			return value, nil
		}
	}
	return report, verdict.Skipf("%s has no %s", judge.ShowCommand(request), strings.ReplaceAll(names, "/", " or "))
}

func findFigure(report resp.Value, name string) (_ resp.Value, reported bool) {
	if path, ok := strings.CutPrefix(name, memoryStats); ok {
		return findEntry(report, path)
	}
	info := serverinfo.Parse(report.Text)
	field, part, isPart := strings.Cut(name, ".")
	text, listed := info[field]
	if isPart {
		text = info.Part(field, part)
	}
	if listed {
		return asFigure(text), text != ""
	}
	request := requestFor(name)
	nothingToCount := len(request) > 1 && strings.Contains(strings.ToLower(report.Text), "# "+request[1])
	if isPart {
		return resp.Value{Kind: resp.Integer}, nothingToCount
	}
	return resp.Value{Kind: resp.Bulk, Nil: true}, nothingToCount
}

// findEntry takes names and values in turn, where a value may be the same again.
func findEntry(entries resp.Value, path string) (_ resp.Value, reported bool) {
	for pair := range slices.Chunk(entries.Elems, 2) {
		value := pair[len(pair)-1]
		if pair[0].Text == path {
			return asFigure(judge.TextOf(value)), true
		}
		if rest, within := strings.CutPrefix(path, pair[0].Text+"."); within {
			return findEntry(value, rest)
		}
	}
	return resp.Value{}, false
}

// asFigure rounds a fraction up, so that 0 stands only for nothing.
func asFigure(text string) resp.Value {
	if n, ok := resp.ParseInt(text); ok {
		return resp.Value{Kind: resp.Integer, Int: n}
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(n) < math.MaxInt64 {
		return resp.Value{Kind: resp.Integer, Int: int64(math.Ceil(n))}
	}
	return resp.Value{Kind: resp.Bulk, Text: text}
}

// noteFigure keeps the value from which a Count step measures. That step reports a figure that is missing.
func (t transcript) noteFigure(step casefile.Step) error {
	name := step.Args[0].Expand(t.s.Value)
	if _, noted := t.s.Clients.Figures[name]; noted {
		return nil
	}
	value, err := readFigure(t.s, name)
	if err == nil && value.Kind == resp.Integer {
		t.s.Clients.Figures[name] = value.Int
	}
	if verdict.Is(err, results.VerdictSkip) {
		return nil
	}
	return err
}

// judgeFigure plays a Count or a Figure step.
func (t transcript) judgeFigure(step casefile.Step, name string) error {
	t.s.Trail.Record(0, requestFor(name)...)
	shown := strings.ReplaceAll(name, "/", " or ")
	if step.Op == casefile.Count {
		return t.judgeStep(step, "the rise of "+shown, 0, func() (resp.Value, error) { return t.rise(name) })
	}
	return t.judgeStep(step, "the figure "+shown, 0, func() (resp.Value, error) { return readFigure(t.s, name) })
}

func (t transcript) rise(name string) (resp.Value, error) {
	now, err := readFigure(t.s, name)
	before, known := t.s.Clients.Figures[name]
	if t.s.Clients.Restarted { // it counts from its start
		before, known = 0, true
	}
	if err == nil && !known {
		err = verdict.Skipf("the server gave no number for %s when the case began", name)
	}
	now.Int -= before
	return now, err
}

// areFigures reports whether the first two steps only read figures, so that the second can be judged though the first is not reported.
func areFigures(steps []casefile.Step) bool {
	return len(steps) > 1 && !slices.ContainsFunc(steps[:2], func(step casefile.Step) bool {
		return step.Eventually || step.Op != casefile.Count && step.Op != casefile.Figure
	})
}
