package causes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
)

// This file joins the failures that one bug makes with different symptoms.

// sharedRule is the case's id with a * for its command, if what is left still says more than "this command is wrong".
func (f failure) sharedRule() string {
	const generic = 2 // an area and a command
	parts := strings.Split(f.ID, "/")
	i := slices.IndexFunc(parts[1:], func(part string) bool {
		name, _, _ := strings.Cut(part, "-") // as in set-ex
		return strings.EqualFold(name, f.command)
	})
	if i >= 0 && len(parts) > generic && parts[0] != "command" {
		parts[i+1] = "*"
	}
	return strings.Join(parts, "/")
}

// Kin is a pattern for the cases that hold other commands to the rule which a case has broken.
func Kin(failed results.Case) string { return diagnose(failed, nil).sharedRule() }

// IsNarrow tells a pattern such as expire/*/zero-deletes, which ends in a rule, from one that ends in any command.
func IsNarrow(kin string) bool { return strings.Contains(kin, "/*/") }

// unify gives one symptom, the commonest, to the failures that break one narrow rule with like gravity.
// How an overflow or a race shows may differ by the command, and by the run.
func unify(failures []failure) []failure {
	type family struct {
		rule    string
		gravity results.Gravity
	}
	familyOf := func(f failure) family { return family{f.sharedRule(), f.gravity} }
	_, families := lists.Partition(failures, familyOf)
	return lists.Map(failures, func(f failure) failure {
		if !IsNarrow(f.sharedRule()) || !f.isWrongAnswer() {
			return f
		}
		symptoms, bySymptom := lists.Partition(families[familyOf(f)], func(f failure) symptom { return f.symptom })
		commonest := slices.MinFunc(symptoms, func(a, b symptom) int { return cmp.Or(len(bySymptom[b])-len(bySymptom[a]), a.compare(b)) })
		f.symptom, f.atypical = commonest, f.atypical || f.symptom != commonest
		return f
	})
}

func (s symptom) isWrongAnswer() bool {
	return s.gravity == results.GravityData || s.gravity == results.GravityReply
}

var aboutExpired = regexp.MustCompile(`(^|/)(just-)?expired(/|$)`)

// blameExpired takes the other failures of cases about expired keys for the aftermath, where
// their command is seen to act on such a key, or so many do that the fault is in what they share.
func blameExpired(failures []failure) []failure {
	const many = 10
	direct := lists.Without(failures, func(f failure) bool { return f.symptom != usesExpired })
	commands := lists.Distinct(lists.Map(direct, func(f failure) string { return f.command }))
	return lists.Map(failures, func(f failure) failure {
		if f.symptom != usesExpired && f.isWrongAnswer() && aboutExpired.MatchString(f.ID) &&
			(len(commands) >= many || slices.Contains(commands, f.command)) {
			f.symptom, f.atypical = usesExpired, true
		}
		return f
	})
}
