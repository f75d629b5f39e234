// Package causes groups failed cases by how they go wrong. It sees only their
// mismatches, so a cause is a symptom and the commands after which it shows.
package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
)

// failure is a failed case, as far as it can be told from another.
type failure struct {
	results.Case
	symptom
	command string // the one to blame, if any
	// atypical says that the symptom is that of its kin, so it is a poor example.
	atypical bool
}

// Of returns the causes of failed cases, the gravest first.
func Of(failed []results.Case, deviations []results.Deviation) []results.Cause {
	failures := unify(lists.Map(failed, func(c results.Case) failure { return diagnose(c, deviations) }))
	symptoms, bySymptom := lists.Partition(failures, func(f failure) symptom { return f.symptom })
	slices.SortFunc(symptoms, symptom.compare)
	causes := []results.Cause{}
	for _, s := range symptoms {
		groups := separate(bySymptom[s])
		if len(groups) > s.apart {
			groups = [][]failure{bySymptom[s]}
		}
		for _, group := range groups {
			causes = append(causes, cause(s, group))
		}
	}
	return causes
}

// separate splits failures of one symptom. Those stay together that blame the same command, or break the same rule with different ones.
func separate(failures []failure) (groups [][]failure) {
	commands, byCommand := lists.Partition(failures, func(f failure) string { return f.command })
	slices.Sort(commands)
	for _, command := range commands {
		rules := lists.Map(byCommand[command], failure.sharedRule)
		kin := slices.IndexFunc(groups, func(group []failure) bool {
			return slices.ContainsFunc(group, func(f failure) bool { return slices.Contains(rules, f.sharedRule()) })
		})
		if kin < 0 {
			groups = append(groups, byCommand[command])
		} else {
			groups[kin] = append(groups[kin], byCommand[command]...)
		}
	}
	return groups
}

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
		if !IsNarrow(f.sharedRule()) || f.gravity != results.GravityData && f.gravity != results.GravityReply {
			return f
		}
		symptoms, bySymptom := lists.Partition(families[familyOf(f)], func(f failure) symptom { return f.symptom })
		commonest := slices.MinFunc(symptoms, func(a, b symptom) int { return cmp.Or(len(bySymptom[b])-len(bySymptom[a]), a.compare(b)) })
		f.symptom, f.atypical = commonest, f.symptom != commonest
		return f
	})
}

// Describes reports whether a cause's summary has the symptom of a failed case, and whether it names the command to blame too.
func Describes(summary string, failed results.Case) (symptom, command bool) {
	f := diagnose(failed, nil)
	named, fits := strings.CutPrefix(strings.TrimSuffix(summary, "."), strings.TrimSuffix(f.text, "."))
	if !fits || named != "" && named[0] != ':' {
		return false, false
	}
	command = slices.Contains(strings.Split(strings.TrimPrefix(named, ": "), ", "), f.command)
	return command || f.symptom != wrongReply, command // a wrong reply alone says too little
}

// Alike reports whether two failed cases have one symptom.
func Alike(a, b results.Case) bool { return diagnose(a, nil).symptom == diagnose(b, nil).symptom }

// IsCrash reports whether a case has failed by a crash, a hang or a lost connection.
func IsCrash(failed results.Case) bool { return diagnose(failed, nil).gravity == results.GravityCrash }

func cause(s symptom, failures []failure) results.Cause {
	const named = 12
	commands := lists.Distinct(lists.Map(failures, func(f failure) string { return f.command }))
	slices.Sort(commands)
	slices.SortStableFunc(failures, func(a, b failure) int { return len(a.Mismatch.Commands) - len(b.Mismatch.Commands) })
	_, byFit := lists.Partition(failures, func(f failure) bool { return f.atypical })
	failures = slices.Concat(byFit[false], byFit[true])
	summary := s.text
	if commands = slices.DeleteFunc(commands, func(name string) bool { return name == "" }); len(commands) > 0 {
		summary = strings.TrimSuffix(summary, ".") + ": " + lists.Brief(commands, named)
	}
	return results.Cause{Summary: summary, Gravity: s.gravity, Cases: lists.Map(failures, func(f failure) string { return f.ID })}
}
