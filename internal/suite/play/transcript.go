package play

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// OwnServers are those that a case has started for itself.
type OwnServers interface {
	// TurnTo makes a server the one that the session talks to. The first needs no name.
	TurnTo(name string)
	// Act plays a step that does something to that server.
	Act(step casefile.Step, args []string) error
}

// transcript plays a case's steps in a session.
type transcript struct {
	s     *session.Session
	plan  *plan.Plan
	own   OwnServers // nil in a case that runs on the target
	hasty bool       // see Options
}

// On plays a case's steps on its own servers.
func On(own OwnServers, s *session.Session, p *plan.Plan) error {
	return transcript{s: s, plan: p, own: own}.play()
}

// Steps plays steps that are written as in a case file, for a check.
func Steps(s *session.Session, steps ...string) error {
	cases, err := casefile.Parse("", strings.NewReader("case steps\nrule -\n"+strings.Join(steps, "\n")))
	if err != nil {
		return err
	}
	return transcript{s: s, plan: &plan.Plan{Case: plan.Case{Case: cases[0]}}}.play()
}

func (t transcript) turnTo(step casefile.Step) {
	if t.own != nil {
		t.own.TurnTo(step.Server)
	}
}

// reply returns the reply that an earlier step has left for later.
func (t transcript) reply(conn int) (resp.Value, error) {
	reply, command, err := t.s.Clients.Reply(conn, t.s.Patience())
	if err != nil {
		return reply, err
	}
	return reply, t.s.SetupProblem(command, reply)
}

// play stops at the first step that does not pass.
func (t transcript) play() error {
	s, p := t.s, t.plan
	if err := t.begin(); err != nil {
		return err
	}
	var unreported error
	for i, step := range p.Steps {
		if i == 0 && p.Settings != nil && !p.Alone { // they are in force for its whole group
			s.RecordSettings(p.Settings)
			continue
		}
		if endsAtOnce(p.Steps[i:]) {
			t.turnTo(step)
			s.Clients.ReadAtOnce(step.Conn, s.Expand(step.Args), s.Expand(p.Steps[i+1].Args))
		}
		err := t.step(step)
		if err == nil || verdict.Is(err, results.VerdictSkip) {
			if unreported = cmp.Or(unreported, err); areFigures(p.Steps[i:]) {
				continue
			}
			err = unreported
		}
		pastSlack := p.Slack > 0 && s.Clock.Lag() >= p.Slack
		if verdict.Is(err, results.VerdictFail) && (pastSlack || s.Clock.Overtaken || s.Clock.Stepped()) {
			if s.Stretched {
				return verdict.SkipFor(deviation.Missing("PEXPIRE"), "it needs deadlines in milliseconds, and the server takes only seconds")
			}
			return verdict.Inconclusivef("the machine was too slow or busy to judge its timing")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// endsAtOnce reports whether the steps begin with a TTL of 0 and then a read. A server that keeps the key
// to the end of that millisecond would fail only on a fast machine, if a round trip came between the two.
func endsAtOnce(steps []casefile.Step) bool {
	const ttl = 2
	if len(steps) < 2 || !slices.Contains([]string{"EXPIRE", "PEXPIRE", "HEXPIRE", "HPEXPIRE"}, steps[0].Name()) {
		return false
	}
	set, next := steps[0], steps[1]
	read := commands.Lookup(next.Name())
	return len(set.Args) > ttl && set.Args[ttl].Text == "0" && !set.Detached && !next.Detached && next.Conn == set.Conn && next.Server == set.Server &&
		read.Is(commands.Reads) && read.Is(commands.Confined) && !read.Is(commands.Blocks)
}

// begin does what would otherwise make the case late, then starts its clock.
func (t transcript) begin() (err error) {
	s, p := t.s, t.plan
	for _, step := range p.Steps {
		t.turnTo(step)
		if err := s.Clients.Connect(step.Conn); err != nil {
			return err
		}
		if step.Op == casefile.Count {
			if err := t.noteFigure(step); err != nil {
				return err
			}
		}
		if step.Op == casefile.Limit && s.Clients.Counts == nil {
			if s.Clients.Counts, err = s.Clients.Info(); err != nil {
				return err
			}
		}
	}
	s.Clock.Start()
	if !p.UsesNow {
		return nil
	}
	now, err := s.Call("TIME")
	if err != nil {
		return err
	}
	ms, ok := session.UnixMilli(now)
	if !ok {
		return verdict.Failure("TIME", "seconds and microseconds", judge.Show(now))
	}
	if s.Clock.ServerMS = ms; p.SendsNow {
		s.Trail.Remark("this ran at Unix time %d: add the time since then to the Unix times below", ms/1000)
	}
	return nil
}

func (t transcript) step(step casefile.Step) error {
	t.turnTo(step)
	args := t.s.Expand(step.Args)
	if step.ActsOnServer() {
		return t.own.Act(step, args)
	}
	switch step.Op {
	case casefile.Fill:
		return fill(t.s, step)
	case casefile.Limit:
		return setLimit(t.s, step)
	case casefile.Wait:
		return t.wait(step.Duration)
	case casefile.Config:
		return t.s.Configure(args...)
	case casefile.Listen:
		return t.s.Listen()
	case casefile.Audit:
		return audit(t.s, t.hasty)
	case casefile.Events:
		t.s.Trail.Remark("see the events of %s", args[0])
		err := t.judgeStep(step, "the events of "+args[0], session.EventGrace, func() (resp.Value, error) { return t.s.Clients.EventsOf(args[0]) })
		t.s.Clients.ForgetEvents(args[0])
		return err
	case casefile.Receive:
		t.s.Trail.Remark("see the next message in redis-cli number %d", step.Conn+1)
		return t.judgeStep(step, "the next message", 0, func() (resp.Value, error) { return t.s.Receive(step.Conn) })
	case casefile.Reply:
		t.s.Trail.Remark("see the reply in redis-cli number %d", step.Conn+1)
		return t.judgeStep(step, session.AwaitedReply, 0, func() (resp.Value, error) { return t.reply(step.Conn) })
	case casefile.Count, casefile.Figure:
		return t.judgeFigure(step, args[0])
	default:
		t.s.Trail.Record(step.Conn, args...)
		err := t.judgeStep(step, judge.ShowCommand(args), 0, func() (resp.Value, error) { return t.command(step, args) })
		if inSeconds, ok := t.withoutPTTL(step, err); ok {
			return t.step(inSeconds)
		}
		return err
	}
}

func (t transcript) wait(d time.Duration) error {
	t.s.Clock.Planned += d
	d = t.s.Stretch(d)
	if t.s.Clients.IsQueuing(0) || t.s.Subject.HasOwnServers || !t.s.Stage().Facts.CanWait {
		t.s.Trail.Remark("wait %v", d)
	} else { // redis-cli cannot sleep, but it can wait for a list that stays empty
		t.s.Trail.Record(0, "BLPOP", t.s.Prefix+"wait", strconv.FormatFloat(max(d.Seconds(), 0.01), 'f', -1, 64))
	}
	return interrupt.Sleep(t.s.Context(), d+judge.ClockGrain)
}

func (t transcript) command(step casefile.Step, args []string) (resp.Value, error) {
	name := step.Name()
	if name == "CONFIG" && len(args) > 2 && strings.EqualFold(args[1], "SET") {
		for pair := range slices.Chunk(args[2:], 2) {
			if err := t.s.Stage().Settings.Touch(t.s.Context(), pair[0]); err != nil && !judge.IsRejection(err) {
				return resp.Value{}, err
			}
		}
	}
	sent := t.s.Clock.Elapsed()
	if step.Detached {
		t.answered(name, args, sent, resp.Value{})
		return resp.Value{}, t.s.Clients.Send(step.Conn, t.s.Patience(), args)
	}
	reply, err := t.s.Do(step.Conn, args...)
	if err != nil {
		return reply, err
	}
	t.answered(name, args, sent, reply)
	if err := t.s.SetupProblem(args, reply); err != nil && !expectsError(step, reply) {
		return reply, err
	}
	return reply, nil
}

// answered notes a command's keys, and what it means for their deadlines.
func (t transcript) answered(name string, args []string, sent time.Duration, reply resp.Value) {
	var keys []string
	for _, arg := range args {
		if strings.HasPrefix(arg, t.s.Prefix) && name != "KEYS" && name != "SCAN" {
			keys, t.s.Trail.Keys[arg] = append(keys, arg), true
		}
	}
	t.s.Clock.Answered(args, keys, sent, reply)
}

// expectsError reports whether the step asks for this very kind of error.
func expectsError(step casefile.Step, reply resp.Value) bool {
	class := resp.ServerError(reply.Text).Class()
	return slices.ContainsFunc(step.Want, func(want casefile.Alternative) bool {
		text := want.Pattern.Text.Text
		return want.Pattern.Shape == casefile.Failure && (text == reply.Text || class != "ERR" && resp.ServerError(text).Class() == class)
	})
}

// judgeStep judges what get returns, and asks again within grace while it is wrong.
func (t transcript) judgeStep(step casefile.Step, shown string, grace time.Duration, get func() (resp.Value, error)) error {
	if step.Eventually {
		grace = t.s.Patience()
		shown = fmt.Sprintf("%s, repeated for %v", shown, grace)
	}
	if step.Eventually || step.Op == casefile.Receive || step.Op == casefile.Reply {
		t.s.Clock.Outwait(judge.FullPatience)
	}
	var wrong error
	_, err := t.s.Poll(grace, func() (bool, error) {
		reply, err := get()
		if err != nil {
			return false, err
		}
		if step.Op != casefile.Command {
			t.s.Clock.Observe(nil)
		}
		wrong = t.s.Judge.Reply(step, shown, reply, t.s.Trail.Lines)
		return wrong == nil, nil
	})
	return cmp.Or(err, wrong)
}

// withoutPTTL returns a step that reads the same deadline in seconds, if the case only lacked PTTL as a helper.
func (t transcript) withoutPTTL(step casefile.Step, ended error) (_ casefile.Step, ok bool) {
	end := verdict.Of(ended)
	if end == nil || end.Deviation != deviation.Missing("PTTL") || t.s.Subject.IsAbout("PTTL") || t.s.Clients.IsQueuing(step.Conn) {
		return step, false
	}
	step.Args, step.Want = slices.Clone(step.Args), slices.Clone(step.Want)
	step.Args[0] = casefile.Literal("TTL")
	for i := range step.Want {
		switch p := judge.Bracketed("PTTL", step.Want[i].Pattern, t.s.Clock.Planned); {
		case p.Shape == casefile.PTTL:
			p.Shape = casefile.TTL
			step.Want[i].Pattern = p
		case p.Shape != casefile.Range || p.High >= 0:
			return step, false
		}
	}
	t.s.Trail.Lines = t.s.Trail.Lines[:len(t.s.Trail.Lines)-1]
	return step, true
}
