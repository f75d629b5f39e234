package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
)

// VerdictsByWeight has every verdict, the least telling first.
var VerdictsByWeight = []Verdict{VerdictSkip, VerdictInconclusive, VerdictPass, VerdictKnownFailure, VerdictFail}

// Fails reports whether a verdict is a failure, known or not.
func Fails(verdict Verdict) bool { return verdict == VerdictFail || verdict == VerdictKnownFailure }

// Verdict is how a conformance case ended.
type Verdict string

// The verdicts of a case.
const (
	VerdictPass         Verdict = "pass"
	VerdictFail         Verdict = "fail"
	VerdictSkip         Verdict = "skip"
	VerdictInconclusive Verdict = "inconclusive"
	VerdictKnownFailure Verdict = "known-failure"
)

// Conform is a run of the conformance suite.
type Conform struct {
	// Profile is the version whose rules were required, such as redis-7.0.
	Profile    string  `json:"profile"`
	Strict     bool    `json:"strict"`
	FailOnSkip bool    `json:"fail_on_skip"`
	Seconds    float64 `json:"seconds"`
	// Cases holds those that were finished. NotRun counts the rest of a run that ended early.
	Cases  []Case `json:"cases"`
	NotRun int    `json:"not_run"`
	// Causes groups the failed cases, the gravest first. Release 1.0 stored none.
	Causes     []Cause     `json:"causes,omitzero"`
	Deviations []Deviation `json:"deviations,omitempty"`
	// Eviction is nil in a file of release 1.0.
	Eviction *Eviction `json:"eviction,omitempty"`
	// Untried are the commands that name a key and that no case of the area every has judged.
	Untried []Omission `json:"untried_commands,omitempty"`
	// Stale lists the entries of the known-failures file that no longer hold.
	Stale []StaleEntry `json:"stale_known_failures,omitempty"`
}

// Case is the result of one conformance case.
type Case struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	Seconds float64 `json:"seconds"`
	// Rule is left out where the case simply passed or was skipped.
	Rule string `json:"rule,omitempty"`
	// Reason says why the case was skipped, could not tell, or is known to fail.
	Reason string `json:"reason,omitempty"`
	// BeyondProfile marks a skipped case that only a later version must pass.
	BeyondProfile bool `json:"beyond_profile,omitempty"`
	// NotImplemented marks a case that failed, or is known to fail, because the server
	// lacks a command or an option. Any other failure is a wrong answer.
	NotImplemented bool `json:"not_implemented,omitempty"`
	// Deviation is the id of the one for which the case failed or was skipped, or that it allowed for.
	Deviation string `json:"deviation,omitempty"`
	// Intermittent marks a failed case that also passed in this run.
	Intermittent bool `json:"intermittent,omitempty"`
	// Waived marks a skipped case that the known-failures file excuses.
	Waived bool `json:"waived,omitempty"`
	// Variant names this server's behaviour, where more than one passes.
	Variant string `json:"variant,omitempty"`
	// VariantReply is the reply that showed it.
	VariantReply string `json:"variant_reply,omitempty"`
	// Measured is the figure on which a statistical check was judged.
	Measured string    `json:"measured,omitempty"`
	Mismatch *Mismatch `json:"mismatch,omitempty"`
}

// Mismatch is where a case failed.
type Mismatch struct {
	Step     string `json:"step"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
	// OnExpired says that the step or its reply names a key whose deadline had passed, and which nothing had written since.
	OnExpired bool `json:"on_expired,omitempty"`
	// Commands lead up to the step, as lines for redis-cli. A line that starts
	// with # is something to do by hand.
	Commands []string `json:"commands"`
	// Output is what a server that crashed or hung had printed last.
	Output []string `json:"output,omitempty"`
}

// StaleEntry is a known failure that passes now, or names no case.
type StaleEntry struct {
	Entry  string `json:"entry"`
	Reason string `json:"reason"`
}

// Area is the first part of the case's id.
func Area(c Case) string {
	area, _, _ := strings.Cut(c.ID, "/")
	return area
}

// CasesWith returns the cases that have a verdict.
func CasesWith(c *Conform, verdict Verdict) []Case {
	return lists.Without(c.Cases, func(k Case) bool { return k.Verdict != verdict })
}

// FailsGate reports whether the case alone would fail the run.
func FailsGate(c *Conform, k Case) bool {
	requiredButSkipped := k.Verdict == VerdictSkip && !k.BeyondProfile && !k.Waived
	return k.Verdict == VerdictFail || c.FailOnSkip && requiredButSkipped
}

func (c *Conform) outcome() Outcome {
	switch {
	case len(c.Stale) > 0 || slices.ContainsFunc(c.Cases, func(k Case) bool { return FailsGate(c, k) }):
		return Failed
	case len(CasesWith(c, VerdictInconclusive)) > 0:
		return Undecided
	default:
		return Held
	}
}

// Summary says in one line what became of the case.
func Summary(c Case) string {
	if c.Mismatch == nil {
		return cmp.Or(c.Reason, string(c.Verdict))
	}
	return fmt.Sprintf("%s: expected %s, got %s", c.Mismatch.Step, c.Mismatch.Expected, c.Mismatch.Got)
}

// Transcript gives the rule that a case broke and how, and the commands that show it.
func Transcript(c Case) (text, commands []string) {
	text, m := []string{"rule:     " + c.Rule}, c.Mismatch
	if m == nil {
		return text, nil
	}
	text = append(text, "step:     "+m.Step, "expected: "+m.Expected, "got:      "+m.Got)
	if c.Intermittent {
		text = append(text, "note:     the case passed at other times, so the fault comes and goes")
	}
	for _, line := range m.Output {
		text = append(text, "output:   "+line)
	}
	if slices.ContainsFunc(m.Commands, func(line string) bool { return strings.HasPrefix(line, "#") }) {
		text = append(text, "To see it, paste into redis-cli on a throwaway server, and do the # lines by hand:")
	} else if len(m.Commands) > 0 {
		text = append(text, "To see it, paste into redis-cli on a throwaway server:")
	}
	return text, m.Commands
}

// Explain says what became of the case. For a failure that is the rule, what
// was expected, what came, and the commands that show it.
func (c *Case) Explain() string {
	if c.Mismatch == nil {
		return printable.Line(Summary(*c))
	}
	return strings.Join(lists.Map(slices.Concat(Transcript(*c)), printable.Line), "\n")
}
