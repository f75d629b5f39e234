package every

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// This file tells a difference that is due to the expired key from one that the call has by itself.

type difference struct {
	reading       []string // nil for the call's own reply
	expected, got resp.Value
}

// differs returns the first difference, or nil. If the call varies by itself, only the shapes of replies count.
func (d death) differs(missing, other outcome, varies bool) *difference {
	var pairs []string
	for i, name := range missing.names {
		pairs = append(pairs, name, other.names[i])
	}
	expected, likeness := calls.Renamed(missing.reply, strings.NewReplacer(pairs...)), calls.AnyOrder
	if varies {
		likeness = calls.ByChance
	}
	if mayCount := d.call.CountsDead && d.ofField == hasHash(d.asListed); !mayCount && !likeness.Agree(expected, other.reply) {
		return &difference{expected: expected, got: other.reply}
	}
	for i, state := range other.states {
		if varies {
			state = state.Loosened()
		}
		if at := state.Differs(missing.states[i]); at >= 0 {
			return &difference{state[at].Words, missing.states[i][at].Reply, state[at].Reply}
		}
	}
	return nil
}

// confirm takes two outcomes that differ, and returns the failure, unless the expired key is not the reason.
func (t *trial) confirm(at venue, d death, missing, expired outcome) error {
	var found *difference
	err := t.unrecorded(func() error {
		if err := t.needPunctuality(at, d); err != nil {
			return err
		}
		varies, err := t.repeatMissing(at, d, missing)
		if found = d.differs(missing, expired, varies); err != nil || found == nil {
			return err
		}
		return t.repeatExpired(at, d, missing, varies)
	})
	if err != nil || found == nil {
		return err
	}
	step := d.call.With(expired.names)
	if found.reading != nil {
		step = found.reading
		t.Trail.Record(0, step...)
	}
	return verdict.Failure(t.Trail.OnServer(judge.ShowCommand(step)), judge.Show(found.expected), judge.Show(found.got))
}

// repeatMissing finds whether the call varies with no expired key at all, as one does that tells the time, or
// replies with memory that was never set. Its shape must be steady for anything to be judged.
func (t *trial) repeatMissing(at venue, d death, first outcome) (varies bool, err error) {
	repeats := 30
	if slices.Contains(d.call.Words, briefWait) {
		repeats = 2
	}
	for i := range repeats {
		again, err := t.withMissing(at, d, i%2 == 0)
		if err == nil {
			err = at.write(t, t.sweep)
		}
		if err != nil {
			return false, err
		}
		if d.differs(first, again, true) != nil {
			return true, verdict.Skipf("the command does not do the same twice with a missing key, so there is nothing to hold it to")
		}
		varies = varies || d.differs(first, again, false) != nil
	}
	return varies, nil
}

// repeatExpired tells a fault from a rare whim of the command. Not every try meets its key.
func (t *trial) repeatExpired(at venue, d death, missing outcome, varies bool) error {
	const wanted = 3
	seen := 0
	for try := range mostTries {
		again, _, _, err := t.withExpired(at, d, try)
		if err == nil {
			err = at.write(t, t.sweep)
		}
		if err != nil {
			return err
		}
		if d.differs(missing, again, varies) != nil {
			seen++
		}
		if seen == wanted {
			return nil
		}
	}
	return verdict.Inconclusivef("the command differed on an expired key, and would not do so again")
}

// needPunctuality skips a case on a server whose plainest reads still show what has just expired. That is one fault, which other cases report.
func (t *trial) needPunctuality(at venue, d death) error {
	const tries = 5
	control := death{call: calls.Of("GET")[0]}
	reads := []calls.Call{control.call, calls.Of("EXISTS")[0]}
	if d.ofField {
		control = death{call: calls.Of("HGET")[0], ofField: true}
		reads = []calls.Call{control.call, calls.Of("HEXISTS")[0]}
	}
	for range tries {
		var names []string
		err := at.write(t, func() (err error) {
			if names, err = t.prepare(control.call, "c"); err == nil {
				_, err = t.help(control.doom(names[0])...)
			}
			return err
		})
		if err == nil {
			err = t.outliveDeadline()
		}
		shown := 0
		for _, read := range reads {
			if err != nil {
				return err
			}
			var reply resp.Value
			words := slices.Concat(read.Words[:1], names, control.call.Words[2:])
			if reply, err = t.ask(words...); !reply.Nil && (reply.Kind != resp.Integer || reply.Int > 0) {
				shown++
			}
		}
		if err == nil && shown == len(reads) {
			err = verdict.Skipf("every command would fail, since the plainest reads show what has just expired")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
