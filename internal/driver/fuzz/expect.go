package fuzz

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// testCase is a sequence, and the case that holds a server to the reference's replies.
type testCase struct {
	sequence
	casefile.Case
}

// anyReply takes all but the error of a missing command.
var anyReply = []casefile.Alternative{{Pattern: casefile.Pattern{Shape: casefile.Any}}, {Pattern: anyError}}

var anyError = casefile.Pattern{Shape: casefile.Failure, Kind: resp.Error}

// expect leaves out each action to which more than one reply is right.
func (r *repertoire) expect(s sequence) (testCase, error) {
	for {
		steps, doubtful, err := r.transcript(s)
		if err != nil || doubtful < 0 {
			return testCase{s, casefile.Case{Slack: s.slack(), Steps: steps}}, err
		}
		s.actions = slices.Concat(s.actions[:doubtful], s.actions[doubtful+1:])
	}
}

// transcript returns the steps with their replies, or else the first doubtful action.
func (r *repertoire) transcript(s sequence) (steps []casefile.Step, doubtful int, err error) {
	if s.hasDirective(casefile.Events) {
		steps = r.listening()
	}
	asked := slices.Clone(steps)
	for _, a := range s.actions {
		asked = append(asked, a.steps(nameInMillis)...)
	}
	early, err := playOn(earlyStart, false, asked)
	if err != nil {
		return nil, 0, err
	}
	late, err := playOn(lateStart, true, asked)
	if err != nil {
		return nil, 0, err
	}
	overLimit := false
	for i, a := range s.actions {
		sent, at := a.steps(func(c command) string { return c.name }), len(steps)
		if a.directive.Op == casefile.Config && a.directive.Args[0].Text == "maxmemory" {
			overLimit = a.directive.Args[1].Text != "0"
		}
		reply := early[at+len(sent)-1]
		twoFaults, err := r.hidesWrongType(asked[:at], a, reply)
		if twoFaults || err != nil || r.meetsKnownBug(s, i) || r.disputed(a, reply, overLimit) || !a.expect(sent, early[at:], late[at:]) {
			return nil, i, err
		}
		steps = append(steps, sent...)
	}
	return steps, -1, nil
}

func playOn(start int64, eager bool, steps []casefile.Step) ([]resp.Value, error) {
	o, err := newOracle(start, eager)
	if err != nil {
		return nil, err
	}
	return o.play(steps)
}

// nameInMillis has the oracle tell times exactly. The runner rounds them, once
// it knows how late the target's reply was.
func nameInMillis(c command) string {
	if times, ok := timeReplies[c.name]; ok && !c.misshapen() {
		return times.inMillis
	}
	return c.name
}

// expect fills in the action's steps, and reports whether the two runs agree.
func (a action) expect(steps []casefile.Step, early, late []resp.Value) bool {
	for i := range steps {
		var m merger
		var want casefile.Pattern
		switch last := i == len(steps)-1; {
		case steps[i].Op == casefile.Wait || steps[i].Op == casefile.Config:
			continue
		case a.unjudged:
			steps[i].Want = anyReply
			continue
		case steps[i].Op == casefile.Events || !last:
			want = m.merge(early[i], late[i])
		case a.multi || a.script != nil:
			m.inScript = a.script != nil
			want = m.mergeEach(a.commands, early[i], late[i])
		default:
			want = m.mergeReply(a.commands[0], early[i], late[i])
		}
		steps[i].Want = []casefile.Alternative{{Pattern: want}}
		if m.differ {
			return false
		}
	}
	return true
}

// merger makes one pattern of the replies of the early and the late run.
type merger struct {
	inScript bool
	differ   bool
}

func (m *merger) mergeEach(commands []command, early, late resp.Value) casefile.Pattern {
	if len(early.Elems) != len(commands) || len(late.Elems) != len(commands) {
		return m.merge(early, late)
	}
	list := casefile.Pattern{Shape: casefile.List, Kind: early.Kind}
	for i, c := range commands {
		list.Elems = append(list.Elems, m.mergeReply(c, early.Elems[i], late.Elems[i]))
	}
	return list
}

func (m *merger) mergeReply(c command, early, late resp.Value) casefile.Pattern {
	name := c.name
	if times, ok := timeReplies[name]; ok {
		return m.mergeTimes(times, early, late)
	}
	if name == featureRESP3 || repliesItsOwnWay(c) && isValue(early) && isValue(late) {
		return casefile.Pattern{Shape: casefile.Any}
	}
	if !repliesInAnyOrder(name) || len(early.Elems) < 2 {
		return m.merge(early, late)
	}
	for _, reply := range []resp.Value{early, late} {
		slices.SortFunc(reply.Elems, func(a, b resp.Value) int { return strings.Compare(a.Text, b.Text) })
	}
	list := m.merge(early, late)
	if list.Kind == resp.Map { // a case cannot say that of a map
		return casefile.Pattern{Shape: casefile.Any}
	}
	return casefile.Pattern{Shape: casefile.Unordered, Elems: list.Elems}
}

func isValue(reply resp.Value) bool { return reply.Err() == nil && !reply.Nil }

func (m *merger) merge(early, late resp.Value) casefile.Pattern {
	m.differ = m.differ || string(resp.AppendValue(nil, early)) != string(resp.AppendValue(nil, late))
	want := casefile.Exactly(early)
	nameKeys(&want, oraclePrefix)
	if m.inScript && early.Kind == resp.Integer && !fitsLua(early.Int) {
		return casefile.Pattern{Shape: casefile.Any}
	}
	return want
}

// nameKeys puts variables in place of the keys that start with the prefix.
func nameKeys(p *casefile.Pattern, prefix string) {
	if name, isKey := strings.CutPrefix(p.Text.Text, prefix); isKey {
		p.Text = casefile.Variable(name)
	}
	for i := range p.Elems {
		nameKeys(&p.Elems[i], prefix)
	}
}

// fitsLua reports whether a Lua number holds n exactly.
func fitsLua(n int64) bool { return -1<<53 < n && n < 1<<53 }

func (m *merger) mergeTimes(times timeReply, early, late resp.Value) casefile.Pattern {
	if len(early.Elems) > 0 && len(early.Elems) == len(late.Elems) {
		list := casefile.Pattern{Shape: casefile.List, Kind: early.Kind}
		for i := range early.Elems {
			list.Elems = append(list.Elems, m.mergeTimes(times, early.Elems[i], late.Elems[i]))
		}
		return list
	}
	if early.Kind != resp.Integer || late.Kind != resp.Integer || early.Int < 0 || late.Int < 0 {
		return m.merge(early, late)
	}
	if !fitsLua(early.Int) && (m.inScript || times.shape == casefile.ExpireTime) {
		m.differ = true // rounding may overflow
	}
	// A deadline either moves with the start of the run, or is a fixed date.
	first, second := early.Int, late.Int
	countsDown := times.shape == casefile.TTL || times.shape == casefile.PTTL
	want := casefile.Pattern{Shape: times.shape}
	switch {
	case countsDown:
		m.differ = m.differ || !near(first, second) && !near(first-(lateStart-earlyStart), second)
	case first == second:
		want.Shape = casefile.Range
	case times.shape == casefile.ExpireTime && (first%1000 != 0 || second%1000 != 0):
		m.differ = true // which way it rounds depends on when the run starts
	default:
		first, second = first-earlyStart, second-lateStart
		m.differ = m.differ || !near(first, second)
	}
	want.Low, want.High = min(first, second), max(first, second)
	if times.roundsUp && fitsLua(want.High) {
		want.High += 499
	}
	if want.Shape == casefile.Range && times.shape.InSeconds() {
		want.Low, want.High = (want.Low+500)/1000, (want.High+500)/1000
	}
	return want
}

// near reports whether two times differ by no more than the start's place in its second.
func near(a, b int64) bool { return max(a-b, b-a) < 1000 }
