package fuzz

import (
	"maps"
	"slices"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/every"
	"github.com/evictbench/evictbench/results"
)

// knownBug is one that a release of Redis or Valkey has, and that the suite has a case for.
// It would fail every run on such a release, and hide the bugs that nobody knows yet.
type knownBug struct {
	// caseID is on the list of each release that has the bug.
	caseID string
	// input names what is left out there.
	input string
	meets func(c command, before sequence) bool
}

var knownBugs = []knownBug{
	{"malformed/restore/overflow", "RESTORE with a TTL that overflows", withOddity("RESTORE", endlessTime)},
	{"malformed/msetex/unit-twice", "MSETEX with an option given twice", withOddity("MSETEX", repeatedWords)},
	{"malformed/hsetex/unit-twice", "HSETEX with an option given twice", withOddity("HSETEX", repeatedWords)},
	{"malformed/httl/fields-keyword", "another word in the place of FIELDS", withOddity("HTTL HPTTL HEXPIRETIME HPEXPIRETIME HPERSIST HGETDEL", misspeltWord)},
	{"malformed/expire/overflow", "EXPIRE and EXPIREAT with a time that overflows", withOddity("EXPIRE EXPIREAT", endlessTime)},
	{"restore/ttl", "RESTORE with a relative TTL", restoresRelativeTTL},
}

// upsetsOfRules has, for each rule of package every, the upset under which a twinned sequence meets it.
var upsetsOfRules = map[string]upset{
	"expired": keyExpires, "expired-field": fieldExpires, "keeps": deadlineWatch, "full": fullMemory, "replica": replicaReads, "replica-field": replicaReads,
}

// bugsOfCommands returns a bug for each case that a command of the table can fail.
func bugsOfCommands() (all []knownBug) {
	for _, rule := range slices.Sorted(maps.Keys(upsetsOfRules)) {
		for _, name := range calls.Commands() {
			u := upsetsOfRules[rule]
			all = append(all, knownBug{every.Area + rule + "/" + calls.Slug(name), calls.Shown(name) + " with " + string(u), underUpset(name, u)})
		}
	}
	return all
}

// underUpset goes by the command's own action, except for what has expired: that may lie unreclaimed for long.
func underUpset(name string, u upset) func(command, sequence) bool {
	return func(c command, upToIt sequence) bool {
		if c.name != name && (c.call == nil || c.call.Command != name) {
			return false
		}
		isOwn := upToIt.actions[len(upToIt.actions)-1].upset == u
		if u == keyExpires || u == fieldExpires {
			return !isOwn && upToIt.has(u)
		}
		return isOwn
	}
}

func restoresRelativeTTL(c command, _ sequence) bool {
	const ttl = 2
	words := c.texts()
	return c.name == "RESTORE" && len(words) > ttl && words[ttl] != "0" && !slices.Contains(words, "ABSTTL")
}

func withOddity(names, oddity string) func(command, sequence) bool {
	return func(c command, _ sequence) bool { return among(c.name, names) && slices.Contains(c.oddities(), oddity) }
}

// avoidKnownBugs does nothing on a release that has no list.
func (f *fuzzer) avoidKnownBugs(server results.Target) {
	listed, _ := bugs.Of(server.Server, server.Version)
	for _, bug := range slices.Concat(knownBugs, bugsOfCommands()) {
		if _, has := listed.Entry(bug.caseID); has {
			f.known = append(f.known, bug)
			f.leaveOut(bug.input, "a known bug of this release, which the case "+bug.caseID+" shows")
		}
	}
}

// meetsKnownBug reports whether the action at that place does.
func (r *repertoire) meetsKnownBug(s sequence, place int) bool {
	upToIt := s.with(s.actions[:place+1])
	return slices.ContainsFunc(r.known, func(bug knownBug) bool {
		return slices.ContainsFunc(s.actions[place].commands, func(c command) bool { return bug.meets(c, upToIt) })
	})
}
