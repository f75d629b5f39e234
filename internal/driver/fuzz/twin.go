package fuzz

import (
	"context"
	"math"
	"strconv"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// A twinned sequence needs no reference, so it can hold any command that the server has. The
// server first gets its twin: the same commands on other keys, with no upset. The twin's replies
// are then expected of the sequence itself, whose keys expire and whose server is restarted.

// fixedDate is the least of the Unix times, in milliseconds, that twinned sequences give outright. A TTL ends long before.
const fixedDate = 4_102_444_800_000

// expectOfTwin needs a target that nothing else is using.
func (l *lane) expectOfTwin(ctx context.Context, s sequence) (testCase, error) {
	st := l.stage(s)
	prefix := l.target.Prefix() + "twin" + strconv.FormatInt(l.target.Keys.Serial(), 10) + ":"
	replies, err := l.askTwin(ctx, prefix, st.cues)
	switch lost := wire.IsLost(err) && ctx.Err() == nil; {
	case lost && l.target.Rules.Can(safety.Restart):
		return l.expectLife(s), l.target.Program.RestartEmpty(ctx)
	case lost:
		return testCase{}, &lostInTwin{l.expectLife(s), err}
	case err != nil:
		return testCase{}, err
	}
	test := testCase{s, casefile.Case{Servers: st.servers, Slack: s.slack()}}
	likeness := twinReplies{prefix: prefix, hasDeadFields: s.has(fieldExpires)}
	for i, c := range st.cues {
		if c.toTwin != nil && c.Want == nil {
			reply := replies[i]
			if c.keeps > 0 {
				reply = keptDeadline(replies[i-c.keeps], reply)
			}
			c.Want = likeness.expected(c, reply)
		}
		test.Steps = append(test.Steps, c.Step)
	}
	return test, nil
}

// lostInTwin is a server that went down or hung during a twin, and that cannot be started again.
type lostInTwin struct {
	test  testCase
	cause error
}

func (e *lostInTwin) Error() string { return "the server no longer answers: " + e.cause.Error() }

func (e *lostInTwin) finding() results.Divergence {
	return failure{testCase: e.test, mismatch: results.Mismatch{Step: "one of the case's commands", Expected: aReply, Got: e.cause.Error()}}.finding()
}

// expectLife is for a twin that has crashed or hung. It becomes a case itself, so that the runner finds the cause.
func (l *lane) expectLife(s sequence) testCase {
	test := testCase{sequence: s.calmed(s.upsets()...)}
	for _, c := range l.stage(test.sequence).cues {
		c.Want = anyReply
		test.Steps = append(test.Steps, c.Step)
	}
	return test
}

// askTwin returns a reply for each cue, which is empty for one that the twin is spared.
func (l *lane) askTwin(ctx context.Context, prefix string, cues []cue) ([]resp.Value, error) {
	c, err := l.target.Deployment.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var asked []int
	for i, cue := range cues {
		if cue.toTwin != nil {
			asked = append(asked, i)
		}
	}
	value := func(name string) string {
		if name == otherDB {
			return strconv.Itoa(l.target.OtherDB())
		}
		return prefix + name
	}
	answers, err := c.Pipeline(ctx, len(asked), session.PipelineDepth, func(i int) []string {
		return lists.Map(cues[asked[i]].toTwin, func(w casefile.Word) string { return w.Expand(value) })
	})
	replies := make([]resp.Value, len(cues))
	for i, answer := range answers {
		replies[asked[i]] = answer
	}
	return replies, err
}

// keptDeadline is the right reply to a look after a write: the one from before, unless the key has come or gone.
func keptDeadline(before, after resp.Value) resp.Value {
	const missing, permanent = -2, -1
	switch {
	case after.Int == missing:
		return after
	case before.Int == missing:
		before.Int = permanent
	}
	return before
}

// twinReplies makes patterns of a twin's replies.
type twinReplies struct {
	prefix        string
	hasDeadFields bool
}

func (t twinReplies) expected(c cue, reply resp.Value) []casefile.Alternative {
	mayFail := func(c command) bool { return c.call != nil && c.call.MayFail }
	var want casefile.Pattern
	switch {
	case len(c.about) == 1 && mayFail(c.about[0]) && !reply.Nil:
		return anyReply
	case c.wrapped && len(reply.Elems) == len(c.about):
		want = casefile.Pattern{Shape: casefile.List, Kind: reply.Kind}
		for i, command := range c.about {
			want.Elems = append(want.Elems, t.ofCommand(command, reply.Elems[i]))
		}
	case c.wrapped || c.about == nil:
		want = t.pattern(calls.Exact, reply)
	default:
		want = t.ofCommand(c.about[0], reply)
	}
	return []casefile.Alternative{{Pattern: want}}
}

func (t twinReplies) ofCommand(c command, reply resp.Value) casefile.Pattern {
	times, tellsTime := timeReplies[c.name]
	switch {
	case reply.Err() != nil:
		return t.pattern(calls.Exact, reply)
	case tellsTime:
		return timePattern(times.shape, reply)
	case c.call == nil && repliesInAnyOrder(c.name):
		return t.pattern(calls.AnyOrder, reply)
	case c.call == nil:
		return t.pattern(calls.Exact, reply)
	case c.call.CountsDead && (t.hasDeadFields || !c.call.Keys[0].Value.IsHash()):
		return casefile.Pattern{Shape: casefile.Any}
	}
	return t.pattern(c.call.Likeness, reply)
}

func (t twinReplies) pattern(likeness calls.Likeness, reply resp.Value) casefile.Pattern {
	isEmptyList := reply.Kind == resp.Array && len(reply.Elems) == 0
	switch {
	case reply.Err() != nil: // its wording may name a key
		return casefile.Pattern{Shape: casefile.Failure, Kind: reply.Kind, Text: casefile.Literal(resp.ErrorClass(reply.Err()))}
	case likeness == calls.ByChance && !reply.Nil && !isEmptyList && reply.Int >= 0:
		return casefile.Pattern{Shape: casefile.Any}
	case len(reply.Elems) == 0:
		want := casefile.Exactly(reply)
		nameKeys(&want, t.prefix)
		return want
	}
	list := casefile.Pattern{Shape: casefile.List, Kind: reply.Kind}
	if likeness == calls.AnyOrder {
		list = casefile.Pattern{Shape: casefile.Unordered}
	}
	list.Elems = lists.Map(reply.Elems, func(elem resp.Value) casefile.Pattern { return t.pattern(likeness, elem) })
	return list
}

// timePattern takes any time for one that depends on when the twin ran.
func timePattern(shape casefile.Shape, reply resp.Value) casefile.Pattern {
	if len(reply.Elems) > 0 {
		elems := lists.Map(reply.Elems, func(elem resp.Value) casefile.Pattern { return timePattern(shape, elem) })
		return casefile.Pattern{Shape: casefile.List, Kind: reply.Kind, Elems: elems}
	}
	isFixed := shape == casefile.PExpireTime && reply.Int >= fixedDate || shape == casefile.ExpireTime && reply.Int >= fixedDate/1000
	if reply.Kind != resp.Integer || reply.Int < 0 || isFixed {
		return casefile.Exactly(reply)
	}
	return casefile.Pattern{Shape: casefile.Range, Low: 0, High: math.MaxInt64}
}
