package session

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/target/safety"
)

// helperForm does the work of a command that the server lacks, with others that it may have.
type helperForm struct {
	command string
	words   int // with the name; 0 for any number
	// play returns the reply that the command would have given, or errNoFit.
	play func(h *helper, args []string) (resp.Value, error)
	// disturbs says that it leaves the same data, but other events, counts or uses of the key.
	disturbs bool
}

// helperForms are tried in this order.
var helperForms = []helperForm{
	{"ECHO", 2, echoItself, false},
	{"TIME", 1, readOwnClock, false},
	{"EXPIRE", 3, scaled("PEXPIRE", 1000, 1), false},
	{"PEXPIRE", 3, scaled("EXPIRE", 1, 1000), false},
	{"PEXPIRE", 3, setAgain("PX"), true},
	{"PEXPIRE", 3, expireByClock, true},
	{"EXPIRE", 3, setAgain("EX"), true},
	{"EXPIREAT", 3, scaled("PEXPIREAT", 1000, 1), false},
	{"EXPIREAT", 3, setAgain("EXAT"), true},
	{"PEXPIREAT", 3, scaled("EXPIREAT", 1, 1000), false},
	{"PEXPIREAT", 3, setAgain("PXAT"), true},
	{"HEXPIRE", 0, scaled("HPEXPIRE", 1000, 1), false},
	{"HPEXPIRE", 0, scaled("HEXPIRE", 1, 1000), false},
	{"SETEX", 4, setWith("EX"), false},
	{"PSETEX", 4, setWith("PX"), false},
	{"TTL", 2, roundPTTL, false},
	{"EXISTS", 2, existsByType, false},
	{"UNLINK", 0, renamed("DEL"), true},
	{"INCR", 2, renamed("INCRBY", "1"), false},
	{"DECR", 2, renamed("INCRBY", "-1"), false},
}

var errNoFit = errors.New("the form does not fit this command, or the server lacks it too")

// Do sends a case's command. If the server lacks it, and the rule is about another, it uses what the server has instead.
// In a transaction that is too late, since the refusal has spoilt it.
func (s *Session) Do(conn int, args ...string) (resp.Value, error) {
	refusal, err := s.Clients.Do(conn, args...)
	name := strings.ToUpper(args[0])
	if err != nil || !judge.LacksCommand(refusal) || s.Subject.IsAbout(name) || s.Clients.IsQueuing(conn) {
		return refusal, err
	}
	_ = s.missingCommand(args, refusal) // notes the deviation; the caller has the verdict, if no form fits
	for _, form := range helperForms {
		if form.command != name || form.words != 0 && form.words != len(args) || form.disturbs && s.Subject.Undisturbed {
			continue
		}
		h := &helper{session: s, conn: conn}
		reply, err := form.play(h, args)
		if !errors.Is(err, errNoFit) {
			s.Trail.replaceLast(conn, args, h.sent)
			return reply, err
		}
	}
	return refusal, nil
}

// helper sends the commands of one form.
type helper struct {
	session *Session
	conn    int
	sent    [][]string
}

func (h *helper) do(args ...string) (resp.Value, error) {
	h.sent = append(h.sent, args)
	reply, err := h.session.Clients.Do(h.conn, args...)
	if err == nil && judge.LacksCommand(reply) {
		err = errNoFit
	}
	return reply, err
}

// call is do for a form that fits only if the command works.
func (h *helper) call(args ...string) (resp.Value, error) {
	reply, err := h.do(args...)
	if err == nil && reply.Err() != nil {
		err = errNoFit
	}
	return reply, err
}

func integer(n int64) resp.Value { return resp.Value{Kind: resp.Integer, Int: n} }

func bulk(text string) resp.Value { return resp.Value{Kind: resp.Bulk, Text: text} }

// plainTime is the time of a command such as EXPIRE, unless that is at an edge, where forms differ.
func plainTime(args []string) (_ int64, ok bool) {
	if len(args) < 3 {
		return 0, false
	}
	n, ok := resp.ParseInt(args[2])
	return n, ok && n > 0 && n < 1<<50
}

func echoItself(_ *helper, args []string) (resp.Value, error) { return bulk(args[1]), nil }

// readOwnClock is for a server on this machine.
func readOwnClock(h *helper, _ []string) (resp.Value, error) {
	if !h.session.Stage().Target.Rules.Can(safety.Restart) {
		return resp.Value{}, errNoFit
	}
	micros := time.Now().UnixMicro()
	return resp.Value{Kind: resp.Array, Elems: []resp.Value{bulk(strconv.FormatInt(micros/1e6, 10)), bulk(strconv.FormatInt(micros%1e6, 10))}}, nil
}

func renamed(name string, more ...string) func(*helper, []string) (resp.Value, error) {
	return func(h *helper, args []string) (resp.Value, error) {
		return h.do(slices.Concat([]string{name}, args[1:], more)...)
	}
}

// scaled gives the time in another unit, if that is exact.
func scaled(name string, times, per int64) func(*helper, []string) (resp.Value, error) {
	return func(h *helper, args []string) (resp.Value, error) {
		n, ok := plainTime(args)
		if !ok || n%per != 0 {
			return resp.Value{}, errNoFit
		}
		return h.do(slices.Concat([]string{name, args[1], strconv.FormatInt(n/per*times, 10)}, args[3:])...)
	}
}

func setWith(unit string) func(*helper, []string) (resp.Value, error) {
	return func(h *helper, args []string) (resp.Value, error) {
		return h.call("SET", args[1], args[3], unit, args[2])
	}
}

// setAgain gives a string its deadline by writing it anew.
func setAgain(unit string) func(*helper, []string) (resp.Value, error) {
	return func(h *helper, args []string) (resp.Value, error) {
		if _, ok := plainTime(args); !ok {
			return resp.Value{}, errNoFit
		}
		value, err := h.call("GET", args[1])
		if err != nil || value.Nil {
			return integer(0), err
		}
		_, err = h.call("SET", args[1], value.Text, unit, args[2])
		return integer(1), err
	}
}

// expireByClock acts as a PEXPIRE would that came a moment later, since a deadline that has passed on arrival deletes the key at once.
func expireByClock(h *helper, args []string) (resp.Value, error) {
	const moment = 3 * time.Millisecond
	ms, ok := plainTime(args)
	now, err := h.call("TIME")
	if errors.Is(err, errNoFit) {
		now, err = readOwnClock(h, nil)
	}
	nowMS, isTime := UnixMilli(now)
	if err != nil || !ok || !isTime {
		return resp.Value{}, cmp.Or(err, errNoFit)
	}
	reply, err := h.do("PEXPIREAT", args[1], strconv.FormatInt(nowMS+moment.Milliseconds()+ms, 10))
	h.sent = [][]string{args} // a Unix time cannot be pasted later
	return reply, cmp.Or(err, interrupt.Sleep(h.session.ctx, moment))
}

// UnixMilli reads a reply to TIME.
func UnixMilli(reply resp.Value) (_ int64, ok bool) {
	if len(reply.Elems) != 2 {
		return 0, false
	}
	seconds, okSeconds := resp.ParseInt(reply.Elems[0].Text)
	micros, okMicros := resp.ParseInt(reply.Elems[1].Text)
	return seconds*1000 + micros/1000, okSeconds && okMicros
}

func roundPTTL(h *helper, args []string) (resp.Value, error) {
	reply, err := h.do("PTTL", args[1])
	if reply.Int > 0 {
		reply.Int = reply.Int/1000 + (reply.Int%1000+judge.RoundToNearest)/1000
	}
	return reply, err
}

func existsByType(h *helper, args []string) (resp.Value, error) {
	kind, err := h.call("TYPE", args[1])
	if kind.Text == "none" {
		return integer(0), err
	}
	return integer(1), err
}
