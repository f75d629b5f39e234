package every

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// This file holds a write to the deadlines that its keys had.

const noDeadline = -1

// aboutDeadlines finds the unknown commands whose purpose may be to change one, or to start a key afresh.
var aboutDeadlines = regexp.MustCompile(`PERSIST|EXPIRE|TTL|RESET|RENAME`)

func mayKeep(c calls.Call) bool {
	return c.Writes && (c.Guessed || slices.ContainsFunc(c.Keys, func(key calls.Key) bool { return key.Fate != calls.Other }))
}

func checkDeadlines(t *trial, all []calls.Call) error {
	judged := false
	for _, c := range all {
		if c.Guessed {
			modifies, err := t.modifiesInPlace(c)
			if err != nil {
				return err
			} else if !modifies {
				continue
			}
		}
		judged = true
		if err := t.checkDeadlinesOf(c); err != nil {
			return err
		}
	}
	if !judged {
		return verdict.Skipf("bench does not know the command, which may be meant to replace its key or its deadline")
	}
	return nil
}

// deadline is one that a key was given.
type deadline struct {
	seconds int64
	unixMS  int64 // 0 if the server does not tell
	onField bool  // calls.OtherField has it too
}

func (t *trial) checkDeadlinesOf(c calls.Call) error {
	t.begin()
	names, err := t.prepare(c, "")
	if err != nil {
		return err
	}
	began, given := time.Now(), make([]deadline, len(names))
	for i, key := range c.Keys {
		if !key.Value.IsMissing() { // each has its own, so that none can pass for another's
			if given[i], err = t.giveDeadline(names[i], 1000*int64(i+1), key.Value.IsHash() && !c.Guessed); err != nil {
				return err
			}
		}
	}
	if _, err := t.ask(c.With(names)...); err != nil {
		return err
	}
	for i, key := range c.Keys {
		switch {
		case c.Guessed:
			err = t.wantTTL(names[i], "a TTL", func(ttl int64) bool { return ttl != noDeadline })
		case key.Fate == calls.Other:
		case key.Fate == calls.Replaced || key.Value.IsMissing():
			err = t.wantTTL(names[i], "-1", func(ttl int64) bool { return ttl < 0 })
		default:
			err = t.wantKept(names[i], given[i], began)
		}
		if err != nil {
			return err
		}
	}
	return t.sweep()
}

func (t *trial) giveDeadline(key string, seconds int64, alsoToField bool) (d deadline, err error) {
	d.seconds = seconds
	if _, err := t.help("EXPIRE", key, strconv.FormatInt(seconds, 10)); err != nil {
		return d, err
	}
	if alsoToField {
		reply, err := t.ask("HEXPIRE", key, strconv.FormatInt(seconds, 10), "FIELDS", "1", calls.OtherField)
		if err != nil {
			return d, err
		}
		if d.onField = reply.Err() == nil; !d.onField {
			t.Trail.Lines = t.Trail.Lines[:len(t.Trail.Lines)-1]
		}
	}
	err = t.unrecorded(func() error {
		ttl, err := t.help("TTL", key)
		if err == nil && ttl.Int <= 0 {
			return verdict.Skipf("the server shows no TTL on such a key after EXPIRE")
		} else if err != nil {
			return err
		}
		at, err := t.ask("PEXPIRETIME", key)
		d.unixMS = max(at.Int, 0)
		return err
	})
	return d, err
}

// want judges a reading, which stays in the transcript only if it is wrong.
func (t *trial) want(ask calls.Ask, words []string, expected string, holds func(resp.Value) bool) error {
	return t.unrecorded(func() error {
		reply, err := ask(words...)
		if err == nil && !holds(reply) {
			return verdict.Failure(judge.ShowCommand(words), expected, judge.Show(reply))
		}
		return err
	})
}

func (t *trial) wantTTL(key, expected string, holds func(ttl int64) bool) error {
	return t.want(t.help, []string{"TTL", key}, expected, func(reply resp.Value) bool { return holds(reply.Int) })
}

// wantKept allows a second for any way to round.
func (t *trial) wantKept(key string, d deadline, began time.Time) error {
	isKept := func(ttl int64) bool {
		return ttl <= d.seconds+1 && ttl >= d.seconds-2-int64(time.Since(began).Seconds())
	}
	if err := t.wantTTL(key, strconv.FormatInt(d.seconds, 10), isKept); err != nil {
		return err
	}
	if d.unixMS > 0 {
		err := t.want(t.ask, []string{"PEXPIRETIME", key}, strconv.FormatInt(d.unixMS, 10), func(reply resp.Value) bool {
			drift := time.Duration(reply.Int-d.unixMS) * time.Millisecond // of a server that keeps the time left
			return drift.Abs() <= time.Since(began)+judge.ClockGrain
		})
		if err != nil {
			return err
		}
	}
	if !d.onField {
		return nil
	}
	return t.want(t.ask, []string{"HTTL", key, "FIELDS", "1", calls.OtherField}, fmt.Sprintf("[%d]", d.seconds), func(reply resp.Value) bool {
		return len(reply.Elems) != 1 || isKept(reply.Elems[0].Int)
	})
}

// modifiesInPlace reports whether a guessed call builds on what its one key holds. A command that
// replaces a key does not mind its type. A string that it builds on is still there, within the new one.
func (t *trial) modifiesInPlace(c calls.Call) (bool, error) {
	if len(c.Keys) != 1 || c.Keys[0].Value.IsMissing() || aboutDeadlines.MatchString(c.Command) {
		return false, nil
	}
	t.begin()
	names, err := t.prepare(c.Holding(0, calls.AnyValue()), "")
	if err != nil {
		return false, err
	}
	var replies []resp.Value
	for _, words := range [][]string{{"GET", names[0]}, c.With(names), {"GET", names[0]}} {
		reply, err := t.ask(words...)
		if err != nil {
			return false, err
		}
		replies = append(replies, reply)
	}
	if before, after := replies[0].Text, replies[2].Text; replies[1].Err() == nil {
		return c.Keys[0].Value.IsString() && replies[2].Err() == nil && strings.Contains(after, before), nil
	}
	return true, nil
}
