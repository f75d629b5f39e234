package causes

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/results"
)

var (
	showsExpired = symptom{gravity: results.GravityData, rank: 2, text: "A replica uses a key or field that has expired"}
	passesLimit  = symptom{gravity: results.GravityReply, rank: 1, text: "A command stores more over the memory limit"}
)

// ofEveryCommand takes a case such as every/expired/xinfo-stream, whose id has its rule and its command.
func ofEveryCommand(c results.Case) (s symptom, command string, ok bool) {
	parts := strings.Split(c.ID, "/")
	if len(parts) != 3 || parts[0] != "every" {
		return s, "", false
	}
	command = namedBy(parts[2], c.Mismatch)
	switch rule := parts[1]; {
	case isOfCopy(c):
		return ofWholeServer(c), "", true
	case strings.HasPrefix(rule, "expired"):
		return usesExpired, command, true
	case strings.HasPrefix(rule, "replica"), rule == "writable":
		return showsExpired, command, true
	case rule == "full":
		return passesLimit, command, true
	}
	if s, ok = ofData(commandOf(c.Mismatch.Step), c.Mismatch); !ok {
		s = lostTTL
	}
	return s, command, true
}

// namedBy finds the command that the last part of an id stands for.
func namedBy(slug string, m *results.Mismatch) string {
	for _, name := range slices.Concat(calls.Commands(), strings.Fields(strings.Join(m.Commands, " "))) {
		if calls.Slug(name) == slug {
			return calls.Shown(name)
		}
	}
	return strings.ToUpper(slug)
}
