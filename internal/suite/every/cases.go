// Package every judges each command that names a key, by rules that need no reference: a server is held
// against itself. The commands are those of package calls.
package every

import (
	"fmt"
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/supply"
)

// Area starts the id of each case.
const Area = "every/"

// A rule makes a case of each command that has a call which it is about.
type rule struct {
	name string
	// text has a %s for the command.
	text    string
	isAbout func(calls.Call) bool
	check   func(*trial, []calls.Call) error
	// replay is what the check does to the data with one call, for the copies. It is nil if that is nothing.
	replay func(*script, calls.Call)

	// since names the first releases that must pass, as in a case file.
	since string

	onReplica, overLimit bool
}

const fieldsSince = "7.4 valkey-9.0"

var rules = []rule{
	{
		name: "expired", text: "%s takes a key that has expired, and is not yet reclaimed, for a missing one.",
		isAbout: func(calls.Call) bool { return true }, check: onPrimary(deadKeys), replay: replayDeaths(deadKeysOfOwnType),
	},
	{
		name: "expired-field", text: "%s takes a field that has expired, and is not yet reclaimed, for a missing one.",
		isAbout: hasHash, check: onPrimary(deadFields), replay: replayDeaths(deadFields), since: fieldsSince,
	},
	{
		name: "keeps", text: "%s leaves the deadline of each key as it was, unless it replaces the key.",
		isAbout: mayKeep, check: checkDeadlines, replay: replayDeadlines,
	},
	{
		name: "full", text: "Over the limit, %s stores nothing more, also from a script or a function.",
		isAbout: func(c calls.Call) bool { return c.Grows || c.Guessed && c.Writes }, check: checkRefusals, overLimit: true,
	},
	{
		name: "replica", text: "On a replica, %s takes a key that has expired, and is not yet deleted, for a missing one.",
		isAbout: onlyReads, check: onReplica(deadKeysOfOwnType, false), onReplica: true,
	},
	{
		name: "replica-field", text: "On a replica, %s takes a field that has expired, and is not yet deleted, for a missing one.",
		isAbout: func(c calls.Call) bool { return onlyReads(c) && hasHash(c) }, check: onReplica(deadFields, false), since: fieldsSince, onReplica: true,
	},
	{
		name: "writable", text: "On a writable replica, %s takes a key that has expired, and is not yet deleted, for a missing one.",
		isAbout: func(c calls.Call) bool { return c.Writes }, check: onReplica(deadKeysOfReplica, true),
		onReplica: true, since: "7.0", // before that, a writable replica expired no key of its primary's
	},
}

func onlyReads(c calls.Call) bool { return !c.Writes }

func hasHash(c calls.Call) bool {
	return slices.ContainsFunc(c.Keys, func(key calls.Key) bool { return key.Value.IsHash() })
}

// Cases returns those of the commands that our table has. A Run must be given them before they are played.
func Cases() (cases []plan.Case) {
	for _, r := range rules {
		for _, command := range calls.Commands() {
			if about := r.callsAmong(calls.Of(command)); len(about) > 0 {
				c := r.caseOf(command)
				c.Steps = r.outline(about)
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// guessedCases are those of a command that only the server knows. Nothing bounds what it does, so they run alone.
func guessedCases(u calls.Unknown) (cases []plan.Case) {
	likely := calls.Call{Guessed: true, Writes: u.Has("write")}
	if u.MayTakeHash() {
		likely.Keys = []calls.Key{{Value: calls.OtherThan(calls.AnyValue())}}
	}
	for _, r := range rules {
		if r.isAbout(likely) {
			c := r.caseOf(u.Name)
			c.Dedicated = true
			cases = append(cases, c)
		}
	}
	return cases
}

func (r rule) callsAmong(all []calls.Call) []calls.Call {
	return lists.Without(all, func(c calls.Call) bool { return !r.isAbout(c) })
}

func (r rule) id(command string) string { return Area + r.name + "/" + calls.Slug(command) }

func (r rule) caseOf(command string) plan.Case {
	c := plan.NewCheck(r.id(command), fmt.Sprintf(r.text, calls.Shown(command)), func(s *session.Session) error {
		run := &Run{}
		defer run.Close()
		return run.check(s, r, command)
	})
	c.Command, c.Dedicated = command, r.onReplica || r.overLimit
	if r.since != "" {
		c.Since, _ = release.ParseSince(r.since) // the releases' lists show a mistake
	}
	if r.overLimit {
		c.Demand = supply.Demand{Limit: true, Policy: supply.NoEviction}
	}
	return c
}

// outline has each command that the check may send, which tells what it needs of a server. The check holds three sets of
// one call's keys at most, and its values are so small that the bound on one set covers that.
func (r rule) outline(about []calls.Call) []casefile.Step {
	var s script
	for _, c := range about {
		s.add(c.With(s.prepare(c))...)
		for _, key := range c.Keys {
			if reader := key.Value.Reader("$k0"); reader != nil {
				s.add(reader...)
			}
		}
	}
	for _, helper := range [][]string{
		{"PEXPIRE", "$k0", "1"}, {"PEXPIRETIME", "$k0"}, {"TYPE", "$k0"}, {"HSET", "$k0", "f", "1"}, {"HDEL", "$k0", "f"}, {"HLEN", "$k0"}, {"HGET", "$k0", "f"},
		{"HPEXPIRE", "$k0", "1", "FIELDS", "1", "f"}, {"HTTL", "$k0", "FIELDS", "1", "f"}, {"XINFO", "GROUPS", "$k0"},
	} {
		s.add(helper...)
	}
	if !r.overLimit {
		s.wait()
	}
	return s.steps
}
