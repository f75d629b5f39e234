// Package judge holds replies against what a case expects, with an allowance for the time that has passed.
package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// Judge follows one attempt at a case.
type Judge struct {
	// Strict makes the wording of errors count.
	Strict     bool
	Family     Family
	Deviations *deviation.Set
	Clock      *Timeline
	// Value gives the text of a variable, and Saved takes those that a reply sets.
	Value func(name string) string
	Saved map[string]string
	// AddedMS is the most by which a deadline was put off, for a server that takes only seconds.
	AddedMS int64

	variants     []string // those that fit every reply so far
	variantReply string   // the first reply that told them apart
	deviation    string   // the first that a step has allowed for
	unaccepted   error    // the failure of the first step that allowed for one that is not accepted
}

// Reply returns the failure of a step, or nil. It allows for the server's deviations only where
// the reply is wrong without them. The step is reported as shown, after the commands so far.
func (j *Judge) Reply(step casefile.Step, shown string, reply resp.Value, commands []string) error {
	m := &matcher{strict: j.Strict, lag: j.Clock.Lag(), serverMS: j.Clock.ServerMS, addedMS: j.AddedMS, value: j.Value, saved: j.Saved}
	step.EachPattern(func(p casefile.Pattern) { j.meetRounding(Bracketed(step.Name(), p, j.Clock.Planned)) })
	err := j.match(m, step, shown, reply)
	if err == nil {
		return nil
	}
	m.deviations = j.Deviations
	if j.match(m, step, shown, reply) != nil {
		return err
	}
	j.deviation = cmp.Or(j.deviation, m.allowed)
	if mismatch, failed := verdict.MismatchOf(err); failed && j.unaccepted == nil && !j.Deviations.IsAccepted(m.allowed) {
		mismatch.Commands = slices.Clone(commands)
		j.unaccepted = &verdict.Error{Verdict: results.VerdictFail, Mismatch: mismatch, Deviation: m.allowed}
	}
	return nil
}

// meetRounding goes by what a step expects, and not by its reply: the moment decides whether another rounding shows there.
func (j *Judge) meetRounding(p casefile.Pattern) {
	if !p.Shape.InSeconds() {
		return
	}
	j.Meet(deviation.TTLTruncates)
	j.Meet(deviation.TTLWholeSeconds)
	if fraction := p.High % 1000; p.Shape == casefile.ExpireTime || fraction > 0 && fraction < RoundToNearest {
		j.Meet(deviation.TTLRoundsUp)
	}
}

// Meet notes that the case goes on only by allowing for a deviation, if the server has it.
func (j *Judge) Meet(id string) {
	if j.Deviations == nil {
		return
	}
	evidence, found := j.Deviations.Evidence(id)
	if !found {
		return
	}
	j.deviation = cmp.Or(j.deviation, id)
	if j.unaccepted == nil && !j.Deviations.IsAccepted(id) {
		j.unaccepted = &verdict.Error{Verdict: results.VerdictFail, Mismatch: &evidence, Deviation: id}
	}
}

func (j *Judge) match(m *matcher, step casefile.Step, shown string, reply resp.Value) error {
	if step.Want == nil && reply.Err() == nil {
		return nil
	}
	var offered []casefile.Alternative
	var variants []string
	for _, want := range j.Family.allowed(step.Want) {
		if want.Variant != "" && j.variants != nil && !slices.Contains(j.variants, want.Variant) {
			continue
		}
		want.Pattern = Bracketed(step.Name(), want.Pattern, j.Clock.Planned)
		if m.matches(want.Pattern, reply) {
			if want.Variant == "" {
				return nil
			}
			variants = append(variants, want.Variant)
		}
		offered = append(offered, casefile.Alternative{Variant: want.Variant, Pattern: m.resolve(want.Pattern)})
	}
	if variants != nil {
		j.variants, j.variantReply = slices.Compact(variants), cmp.Or(j.variantReply, verdict.Clip(Show(reply)))
		return nil
	}
	j.Clock.Overtaken = j.Clock.Overtaken || m.ranOut && reply.Kind == resp.Integer && reply.Int == -2
	expected := casefile.Step{Want: offered}.Expected()
	if offered == nil && step.Want != nil {
		expected = "a reply of the variant " + strings.Join(j.variants, " or ") + ", for which this step lists none"
	}
	if strings.Contains(expected, "nil-") {
		return verdict.Failure(shown, expected, casefile.Exactly(reply).String())
	}
	return verdict.Failure(shown, expected, Show(reply))
}

// Unaccepted returns the failure of a case in which nothing went wrong but a deviation, or nil.
func (j *Judge) Unaccepted() error { return j.unaccepted }

// Result has what a passing case reports of its replies.
func (j *Judge) Result() results.Case {
	return results.Case{Variant: strings.Join(j.variants, " or "), VariantReply: j.variantReply, Deviation: j.deviation}
}
