package causes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/results"
)

// symptom is what a user would see go wrong.
type symptom struct {
	gravity results.Gravity
	rank    int // within its gravity, the lowest first
	text    string
	// apart is how many commands may show it and still be a cause each. Past that, the fault is in what they share.
	apart int
}

// compare puts the gravest first. It does not count cases, which chance may change.
func (s symptom) compare(other symptom) int {
	return cmp.Or(slices.Index(results.Gravities, s.gravity)-slices.Index(results.Gravities, other.gravity), s.rank-other.rank, cmp.Compare(s.text, other.text))
}

var (
	lostKey       = symptom{gravity: results.GravityData, rank: 1, text: "A key or field is lost", apart: 4}
	lostTTL       = symptom{gravity: results.GravityData, rank: 1, text: "A TTL is lost", apart: 4}
	usesExpired   = symptom{gravity: results.GravityData, rank: 1, text: "A command acts on a key or field that has expired"}
	staysForGood  = symptom{gravity: results.GravityData, rank: 2, text: "A key or field that should be gone is there, with no TTL"}
	staysWithTTL  = symptom{gravity: results.GravityData, rank: 2, text: "A key or field that should be gone still has its TTL"}
	stillServed   = symptom{gravity: results.GravityData, rank: 2, text: "A key or field that should be gone is still served"}
	strayTTL      = symptom{gravity: results.GravityData, rank: 3, text: "A key or field has a TTL that it should not have"}
	wrongTTL      = symptom{gravity: results.GravityData, rank: 3, text: "A deadline is wrong"}
	takesOverflow = symptom{gravity: results.GravityReply, rank: 1, text: "A number that overflows is accepted"}
	takesInvalid  = symptom{gravity: results.GravityReply, rank: 2, text: "What should be refused is accepted"}
	refusesValid  = symptom{gravity: results.GravityReply, rank: 2, text: "What should work is refused"}
	neverAnswers  = symptom{gravity: results.GravityReply, rank: 2, text: "A client that waits gets no reply"}
	wrongWaiting  = symptom{gravity: results.GravityReply, rank: 3, text: "A client that waits gets a wrong reply"}
	wrongEvents   = symptom{gravity: results.GravityReply, rank: 3, text: "The events of a key are wrong"}
	wrongReply    = symptom{gravity: results.GravityReply, rank: 3, text: "The reply is wrong", apart: 12}
	otherError    = symptom{gravity: results.GravityWording, rank: 1, text: "An error has other words"}
	otherNothing  = symptom{gravity: results.GravityWording, rank: 1, text: "A null stands for an empty reply, or the other way round"}
	otherKind     = symptom{gravity: results.GravityWording, rank: 1, text: "The reply has the right text in another type or spelling"}
	noCommand     = symptom{gravity: results.GravityNotImplemented, text: "The server lacks a command"}
	noOption      = symptom{gravity: results.GravityNotImplemented, text: "The server lacks an option, a subcommand or a setting"}
)

var (
	readsDeadline = strings.Fields("TTL PTTL EXPIRETIME PEXPIRETIME HTTL HPTTL HEXPIRETIME HPEXPIRETIME")
	readsPresence = strings.Fields("EXISTS GET TYPE DBSIZE HGET HEXISTS")

	// elsewhere starts a line that is for another connection or server.
	elsewhere     = regexp.MustCompile(`^(# )?((in redis-cli number \d+|in another redis-cli|on \w+): )*`)
	hugeNumber    = regexp.MustCompile(`\b\d{16,}\b`)
	lostServer    = regexp.MustCompile(`^(a crash|a hang|the server closed the connection)`)
	aboutTheValue = regexp.MustCompile(`WRONGTYPE|BUSYKEY|value is not`)
	// ownKey has a prefix and a serial number that differ from run to run.
	ownKey = regexp.MustCompile(`\S*:\d+:\S*`)
	digits = regexp.MustCompile(`\d+`)
	number = regexp.MustCompile(`^\[?(-?\d+)`)
)

func diagnose(c results.Case, deviations []results.Deviation) failure {
	m := c.Mismatch
	asked := commandOf(m.Step)
	blamed := func(s symptom, command string) failure { return failure{Case: c, symptom: s, command: command} }
	deviation := slices.IndexFunc(deviations, func(d results.Deviation) bool { return d.ID == c.Deviation })
	ofEvery, subject, isOfEvery := ofEveryCommand(c)
	switch {
	case strings.HasSuffix(m.Got, "with no command under way"):
		return blamed(symptom{gravity: results.GravityCrash, text: "The server crashes by itself, some time after a write"}, "")
	case lostServer.MatchString(m.Got):
		return blamed(symptom{gravity: results.GravityCrash, text: "The server crashes, hangs or hangs up", apart: 12}, cmp.Or(asked, subject, lastWrite(m)))
	case isOfEvery && c.Deviation == "":
		return blamed(ofEvery, subject)
	case c.NotImplemented && c.Deviation != "":
		return blamed(noCommand, asked)
	case c.NotImplemented:
		return blamed(noOption, cmp.Or(asked, lastCommand(m)))
	case deviation >= 0:
		return blamed(symptom{gravity: results.GravityWording, text: deviations[deviation].Summary}, "")
	case strings.HasPrefix(m.Step, "the events of"):
		return blamed(wrongEvents, lastWrite(m))
	case strings.Contains(m.Step, "the command that waits") && strings.HasPrefix(m.Got, "none in"):
		return blamed(neverAnswers, waiter(m))
	case strings.Contains(m.Step, "the command that waits"):
		return blamed(wrongWaiting, waiter(m))
	case asked == "":
		return blamed(ofWholeServer(c), "")
	}
	s, isData := ofData(asked, m)
	if !isData {
		s = ofReply(m)
	}
	switch {
	case m.OnExpired && showsTheKey(s, m):
		return blamed(usesExpired, asked)
	case isData:
		return blamed(s, lastWrite(m))
	}
	return blamed(s, asked)
}

// showsTheKey reports whether a symptom on an expired key means that the server took the key for alive.
func showsTheKey(s symptom, m *results.Mismatch) bool {
	if s == refusesValid {
		return aboutTheValue.MatchString(m.Got)
	}
	return slices.Contains([]symptom{stillServed, staysWithTTL, wrongReply, takesInvalid}, s)
}

func isOfCopy(c results.Case) bool { return strings.Contains(c.Rule, " holds what ") }

// ofWholeServer is for a step that is no command: a copy that differs, or a measurement.
func ofWholeServer(c results.Case) symptom {
	if isOfCopy(c) || slices.Contains([]string{"replica", "restart", "cluster"}, results.Area(c)) {
		return symptom{gravity: results.GravityData, rank: 1, text: "A replica or a restarted server differs from its original, in the area " + results.Area(c)}
	}
	words, _, _ := strings.Cut(elsewhere.ReplaceAllString(c.Mismatch.Step, ""), ",")
	return symptom{gravity: results.GravityReply, rank: 1, text: "A measurement is off: " + digits.ReplaceAllString(ownKey.ReplaceAllString(words, "a key"), "N")}
}

// ofData takes a command that only looks at a key.
func ofData(asked string, m *results.Mismatch) (s symptom, ok bool) {
	expected, got := number.FindStringSubmatch(m.Expected), number.FindStringSubmatch(m.Got)
	if slices.Contains(readsDeadline, asked) && expected != nil && got != nil {
		const gone, permanent = "-2", "-1"
		switch {
		case got[1] == gone:
			return lostKey, true
		case expected[1] == gone && got[1] == permanent:
			return staysForGood, true
		case expected[1] == gone && got[1] == "0":
			return stillServed, true
		case expected[1] == gone:
			return staysWithTTL, true
		case got[1] == permanent:
			return lostTTL, true
		case expected[1] == permanent:
			return strayTTL, true
		}
		return wrongTTL, true
	}
	isAbsence := func(reply string) bool { return reply == "0" || reply == "none" || strings.HasPrefix(reply, "nil") }
	if !slices.Contains(readsPresence, asked) || isError(m.Expected) || isError(m.Got) || isAbsence(m.Expected) == isAbsence(m.Got) {
		return symptom{}, false
	}
	if isAbsence(m.Got) {
		return lostKey, true
	}
	return stillServed, true
}

func isError(reply string) bool { return strings.HasPrefix(reply, "error") }

func ofReply(m *results.Mismatch) symptom {
	isNothing := func(reply string) bool { return reply == `""` || reply == "[]" || strings.HasPrefix(reply, "nil") }
	switch {
	case isError(m.Expected) && isError(m.Got):
		return otherError
	case isError(m.Expected) && hugeNumber.MatchString(m.Step):
		return takesOverflow
	case isError(m.Expected):
		return takesInvalid
	case isError(m.Got):
		return refusesValid
	case isNothing(m.Expected) && isNothing(m.Got) && commandOf(m.Step) != "EXEC":
		return otherNothing
	case strings.EqualFold(strings.ReplaceAll(m.Expected, `"`, ""), strings.ReplaceAll(m.Got, `"`, "")):
		return otherKind
	}
	return wrongReply
}

// rowOf returns the command that starts a step or a line to paste, or nil.
func rowOf(line string) *commands.Command {
	return commands.Find(strings.Fields(strings.Replace(elsewhere.ReplaceAllString(line, ""), ",", "", 1)))
}

func commandOf(line string) string {
	if row := rowOf(line); row != nil {
		return strings.ReplaceAll(row.Name, "|", " ")
	}
	return ""
}

// lastWrite is the last command that could have changed a key. A BLPOP on a key of its own stands for a wait.
func lastWrite(m *results.Mismatch) string {
	return lastWith(m, func(row *commands.Command, line string) bool {
		return row.Is(commands.Writes|commands.Script) && !strings.Contains(line, "wait ")
	})
}

func lastCommand(m *results.Mismatch) string {
	return lastWith(m, func(*commands.Command, string) bool { return true })
}

func waiter(m *results.Mismatch) string {
	return lastWith(m, func(row *commands.Command, line string) bool {
		return row.Is(commands.Blocks) && !strings.Contains(line, "wait ")
	})
}

func lastWith(m *results.Mismatch, fits func(row *commands.Command, line string) bool) string {
	for _, line := range slices.Backward(m.Commands) {
		if row := rowOf(line); row != nil && fits(row, line) {
			return commandOf(line)
		}
	}
	return ""
}
