// Package junit writes runs as JUnit XML.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time      string     `xml:"time,attr"`
	Timestamp string     `xml:"timestamp,attr"`
	Cases     []testCase `xml:"testcase"`
	Warnings  string     `xml:"system-err,omitempty"`
}

type testCase struct {
	Name    string `xml:"name,attr"`
	Class   string `xml:"classname,attr"`
	Time    string `xml:"time,attr,omitempty"`
	Failure *note  `xml:"failure"`
	Error   *note  `xml:"error"`
	Skipped *note  `xml:"skipped"`
	Output  string `xml:"system-out,omitempty"`
}

type note struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newNote(message, text string) *note {
	return &note{Message: printable.Line(message), Text: text}
}

func (c *junitCounts) add(k testCase) {
	c.Tests++
	switch {
	case k.Failure != nil:
		c.Failures++
	case k.Error != nil:
		c.Errors++
	case k.Skipped != nil:
		c.Skipped++
	}
}

// Write writes a suite a run. It has a failure or an error exactly where
// the exit code is not 0.
func Write(w io.Writer, runs []results.Run) error {
	var report junitReport
	for i := range runs {
		run := &runs[i]
		suite := testSuite{
			Name: printable.Line(run.Target.Name), Time: "0", Timestamp: run.StartedAt.Format(time.RFC3339),
			Cases: runCases(run), Warnings: strings.Join(lists.Map(run.Warnings, printable.Line), "\n"),
		}
		if run.Conform != nil {
			suite.Time = fmt.Sprintf("%.3f", run.Conform.Seconds)
		}
		for _, k := range suite.Cases {
			suite.add(k)
			report.add(k)
		}
		report.Suites = append(report.Suites, suite)
	}
	encoded, err := xml.MarshalIndent(report, "", " ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

// runCases gives a case for each conformance case and each row of a scorecard, and one for a whole run of another kind.
func runCases(r *results.Run) []testCase {
	var cases []testCase
	whole := testCase{Name: printable.Line(results.Subject(r)), Class: printable.Line(r.Target.Name)}
	if r.Conform != nil {
		cases = conformCases(r.Conform, whole.Class)
	} else if r.Scorecard != nil {
		cases = scorecardCases(r.Scorecard, whole.Class)
	}
	switch {
	case r.Error != "":
		whole.Error = newNote("ended early: "+r.Error, "")
	case r.Conform != nil, r.Scorecard != nil:
		return cases
	case r.Skipped != "":
		whole.Skipped = newNote(r.Skipped, "")
	case r.Outcome() == results.Failed:
		whole.Failure = newNote("a gate failed", plainText(r))
	case r.Outcome() == results.Undecided:
		whole.Error = newNote("could not tell", plainText(r))
	}
	return append(cases, whole)
}

func plainText(r *results.Run) string {
	var text strings.Builder
	if err := document.WriteText(&text, table.SideBySide([]results.Run{*r}).Document((*table.Entry).Details)); err != nil {
		return err.Error()
	}
	return text.String()
}

// scorecardCases never fail, since only bench compare gates on a scorecard.
func scorecardCases(s *results.Scorecard, target string) []testCase {
	return lists.Map(s.Rows, func(row results.ScorecardRow) testCase {
		out, figure := testCase{Name: printable.Line(row.ID), Class: target + ".scorecard"}, table.ScorecardFigure(row)
		if row.Value == nil {
			out.Skipped = newNote(figure.Text+": "+row.Reason, "")
			return out
		}
		out.Output = printable.Line(figure.String() + " " + row.Unit)
		if row.Verdict != nil {
			out.Output += "\n" + printable.Line(row.Verdict.Text)
		}
		return out
	})
}

func conformCases(c *results.Conform, target string) []testCase {
	var cases []testCase
	for _, k := range c.Cases {
		out := testCase{Name: printable.Line(k.ID), Class: target + "." + printable.Line(results.Area(k)), Time: fmt.Sprintf("%.3f", k.Seconds)}
		switch {
		case results.FailsGate(c, k):
			out.Failure = newNote(results.Summary(k), k.Explain())
		case k.Verdict == results.VerdictInconclusive:
			out.Error = newNote("inconclusive: "+k.Reason, "")
		case k.Verdict == results.VerdictKnownFailure:
			out.Skipped = newNote("known failure: "+k.Reason, k.Explain())
		case k.Verdict == results.VerdictSkip:
			out.Skipped = newNote(k.Reason, "")
		}
		cases = append(cases, out)
	}
	for _, stale := range c.Stale {
		cases = append(cases, testCase{Name: printable.Line(stale.Entry), Class: target + ".known-failures", Failure: newNote(stale.Reason, "")})
	}
	return cases
}
