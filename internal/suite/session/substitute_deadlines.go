package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/target/safety"
)

// This file has the substitutes that give a key its deadline, or tell the time.

// plainTime reads the time of a command such as EXPIRE, unless that is at an edge, where commands differ.
func plainTime(word string) (_ int64, ok bool) {
	n, ok := resp.ParseInt(word)
	return n, ok && n > 0 && n < 1<<42
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// scaled gives the time in another unit, if that is exact.
func scaled(name string, times, per int64) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		if len(args) < 3 {
			return resp.Value{}, errNoFit
		}
		n, ok := plainTime(args[2])
		if !ok || n%per != 0 {
			return resp.Value{}, errNoFit
		}
		return h.do(slices.Concat([]string{name, args[1], decimal(n / per * times)}, args[3:])...)
	}
}

func setWith(unit string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		return h.call("SET", args[1], args[3], unit, args[2])
	}
}

func setBy(name string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		if _, ok := plainTime(args[4]); !ok {
			return resp.Value{}, errNoFit
		}
		return h.do(name, args[1], args[4], args[2])
	}
}

func setThen(name string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		if _, ok := plainTime(args[4]); !ok {
			return resp.Value{}, errNoFit
		}
		written, err := h.call(args[:3]...)
		if err != nil {
			return written, err
		}
		if reply, err := h.doSomehow(name, args[1], args[4]); err != nil || reply.Int != 1 {
			return reply, err
		}
		return written, nil
	}
}

// setAgain gives a string its deadline by writing it anew.
func setAgain(unit string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		if _, ok := plainTime(args[2]); !ok || h.session.lackable([]string{"SET", "", "", unit}) != "SET" {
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
	ms, ok := plainTime(args[2])
	if !ok {
		return resp.Value{}, errNoFit
	}
	before := h.sent
	now, err := h.call("TIME")
	if h.sent = before; errors.Is(err, errNoFit) {
		now, err = readOwnClock(h, nil)
	}
	nowMS, isTime := UnixMilli(now)
	if err != nil || !isTime {
		return resp.Value{}, cmp.Or(err, errNoFit)
	}
	reply, err := h.do("PEXPIREAT", args[1], decimal(nowMS+moment.Milliseconds()+ms))
	if err != nil {
		return reply, err
	}
	h.remark = fmt.Sprintf("the Unix time below is to be %d ms ahead", moment.Milliseconds()+ms)
	return reply, interrupt.Sleep(h.session.ctx, moment)
}

// readOwnClock is for a server on this machine.
func readOwnClock(h *helper, _ []string) (resp.Value, error) {
	if !h.session.Stage().Target.Rules.Can(safety.Restart) {
		return resp.Value{}, errNoFit
	}
	micros := time.Now().UnixMicro()
	return resp.Value{Kind: resp.Array, Elems: []resp.Value{bulk(decimal(micros / 1e6)), bulk(decimal(micros % 1e6))}}, nil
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

// lateDeadline is one that falls later than the case has asked.
type lateDeadline struct {
	planned time.Duration // by the transcript's clock
	falls   time.Time     // at the latest
}

// expireLater is for a server that takes only seconds. Such a server may drop the fraction of
// the present second, so a key that is to be seen alive gets one more.
func expireLater(h *helper, args []string) (resp.Value, error) {
	ms, ok := plainTime(args[2])
	if !ok {
		return resp.Value{}, errNoFit
	}
	seconds := (ms + judge.RoundUp) / 1000
	if ms > judge.ClockGrain.Milliseconds() {
		seconds++
	}
	reply, err := h.do("EXPIRE", args[1], decimal(seconds))
	if err != nil || reply.Int != 1 {
		return reply, err
	}
	s := h.session
	s.Judge.AddedMS = max(s.Judge.AddedMS, seconds*1000-ms)
	s.late = append(s.late, lateDeadline{s.Clock.Planned + time.Duration(ms)*time.Millisecond, time.Now().Add(time.Duration(seconds) * time.Second)})
	return reply, nil
}

// Stretch returns how long a wait must really be that has just been added to the transcript's
// clock: until each deadline has fallen that the case takes to have passed.
func (s *Session) Stretch(wait time.Duration) time.Duration {
	for _, d := range s.late {
		if left := time.Until(d.falls); d.planned <= s.Clock.Planned && left > wait {
			wait, s.Stretched = left.Truncate(time.Millisecond)+time.Millisecond, true
		}
	}
	return wait
}
