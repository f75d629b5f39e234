// Package causes groups failed cases by how they go wrong. It sees only their
// mismatches, so a cause is a symptom and the commands after which it shows.
package causes

import (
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
	failures := unify(blameExpired(lists.Map(failed, func(c results.Case) failure { return diagnose(c, deviations) })))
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
