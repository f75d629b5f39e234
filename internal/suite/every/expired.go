package every

import (
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// This file sends a call twice: with a key or field that has expired, and with one that is missing.

const (
	// pastDeadline is how long after its reply a TTL of 1 ms has surely run out.
	pastDeadline = time.Millisecond + judge.ClockGrain
	// prompt is how soon a call must follow the deadline, on a server that does not show what it has reclaimed.
	prompt = 25 * time.Millisecond
	// promptTries such calls stand for one that is known to have met the key. Redis's cycle runs ten times a second.
	promptTries = 3
	mostTries   = 12
	// briefWait is the timeout of each call that may block.
	briefWait = "0.01"
)

// death is a call with one key or field that is to expire.
type death struct {
	call, asListed calls.Call // with the value that is to expire, and without
	key            int
	// ofField says that it is calls.DoomedField, and ofOtherType that the key holds what the call would refuse.
	ofField, ofOtherType bool
}

// deadKeys lets each key expire in turn: with its own value, and with one of another type.
func deadKeys(c calls.Call) (all []death) {
	for i, key := range c.Keys {
		own := key.Value
		if own.IsMissing() {
			own = slices.MaxFunc(c.Keys, func(a, b calls.Key) int { return len(a.Value.Name) - len(b.Value.Name) }).Value
		}
		if own.IsMissing() {
			own = calls.AnyValue()
		}
		all = append(all,
			death{call: c.Holding(i, own), asListed: c, key: i},
			death{call: c.Holding(i, calls.OtherThan(own)), asListed: c, key: i, ofOtherType: true})
	}
	return all
}

func deadKeysOfOwnType(c calls.Call) []death {
	return slices.DeleteFunc(deadKeys(c), func(d death) bool { return d.ofOtherType })
}

// deadKeysOfReplica lets a command that deletes count the key, since the replica did hold it.
func deadKeysOfReplica(c calls.Call) []death {
	c.CountsDead = slices.Contains([]string{"DEL", "UNLINK", "DELEX"}, c.Command)
	return deadKeysOfOwnType(c)
}

func deadFields(c calls.Call) (all []death) {
	for i, key := range c.Keys {
		if key.Value.IsHash() {
			all = append(all, death{call: c, asListed: c, key: i, ofField: true})
		}
	}
	return all
}

func (d death) doom(key string) []string {
	if d.ofField {
		return []string{"HPEXPIRE", key, "1", "FIELDS", "1", calls.DoomedField}
	}
	return []string{"PEXPIRE", key, "1"}
}

// outcome is what a call has replied and left.
type outcome struct {
	names  []string
	reply  resp.Value
	states []calls.State
}

// A venue is where the call is sent. The keys are always written on the primary.
type venue interface {
	// write runs what changes keys, and returns once the venue has them.
	write(t *trial, do func() error) error
	// watch notes the venue's counts while the doomed key still lives.
	watch(t *trial) error
	// send returns the call's reply, and whether the key is known to have been there still.
	send(t *trial, words []string, doomed string) (reply resp.Value, unreclaimed bool, err error)
}

func onPrimary(deaths func(calls.Call) []death) func(*trial, []calls.Call) error {
	return func(t *trial, all []calls.Call) error { return t.checkDeaths(primary{}, deaths, all) }
}

func (t *trial) checkDeaths(at venue, deaths func(calls.Call) []death, all []calls.Call) error {
	for _, c := range all {
		for _, d := range deaths(c) {
			err := t.checkDeath(at, d)
			if lacksType := d.ofOtherType && verdict.Is(err, results.VerdictSkip); err != nil && !lacksType {
				return err
			}
		}
	}
	return nil
}

// checkDeath believes a difference at once, and a likeness only if the call has met the key.
func (t *trial) checkDeath(at venue, d death) error {
	promptly := 0
	for try := range mostTries {
		t.begin()
		missing, err := t.withMissing(at, d, false)
		if err != nil {
			return err
		}
		expired, met, took, err := t.withExpired(at, d, try)
		if err != nil {
			return err
		}
		if d.differs(missing, expired, false) != nil {
			if err := t.confirm(at, d, missing, expired); err != nil {
				return err
			}
		}
		if err := at.write(t, t.sweep); err != nil {
			return err
		}
		if took < prompt {
			promptly++
		}
		if met || promptly == promptTries {
			return nil
		}
	}
	return verdict.Inconclusivef("the machine was too busy to send a command before its expired key was reclaimed")
}

// withMissing deletes the field. It deletes the key too, or else never makes it.
func (t *trial) withMissing(at venue, d death, deleted bool) (o outcome, err error) {
	c := d.call
	if !d.ofField && !deleted {
		c = c.Holding(d.key, calls.Value{})
	}
	err = at.write(t, func() (err error) {
		switch o.names, err = t.prepare(c, "a"); {
		case err == nil && d.ofField:
			_, err = t.help("HDEL", o.names[d.key], calls.DoomedField)
		case err == nil && deleted:
			_, err = t.help("DEL", o.names[d.key])
		}
		return err
	})
	if err == nil {
		o.reply, err = t.ask(c.With(o.names)...)
	}
	if err == nil {
		o.states, err = t.states(o.names)
	}
	return o, err
}

func (t *trial) withExpired(at venue, d death, try int) (o outcome, met bool, took time.Duration, err error) {
	err = at.write(t, func() (err error) {
		o.names, err = t.prepare(d.call, "b")
		return err
	})
	if err == nil {
		err = at.watch(t)
	}
	if err != nil {
		return o, false, 0, err
	}
	key, words := o.names[d.key], d.call.With(o.names)
	var doomed time.Time
	err = at.write(t, func() error {
		_, err := t.help(d.doom(key)...)
		doomed = time.Now()
		return err
	})
	if err == nil {
		err = t.outliveDeadline()
	}
	if err != nil {
		return o, false, 0, err
	}
	switch took = time.Since(doomed); {
	case !d.ofField:
		o.reply, met, err = at.send(t, words, key)
	case try%2 == 0:
		o.reply, met, err = t.sendAfterCount(words, key)
	default: // to count the fields may be what reclaims them
		o.reply, err = t.ask(words...)
	}
	if err == nil {
		o.states, err = t.states(o.names)
	}
	return o, met, took, err
}

// outliveDeadline writes the wait so that it can be pasted: redis-cli cannot sleep, but it can wait for a list that stays empty.
func (t *trial) outliveDeadline() error {
	if t.Stage().Facts.CanWait && t.Trail.Server == "" {
		t.Trail.Record(0, "BLPOP", t.Prefix+"wait", briefWait)
	} else {
		t.Trail.Remark("wait %v", pastDeadline)
	}
	return interrupt.Sleep(t.Context(), pastDeadline)
}

// together sends requests in one write, of which only the call at a place is for a person to repeat.
func (t *trial) together(call int, requests ...[]string) ([]resp.Value, error) {
	t.note(requests[call])
	first := len(requests)
	if slices.Contains(requests[call], briefWait) { // some servers forget what follows a command that has blocked
		first = call + 1
	}
	replies, err := t.Clients.Together(0, requests[:first])
	if err == nil && first < len(requests) {
		var rest []resp.Value
		rest, err = t.Clients.Together(0, requests[first:])
		replies = append(replies, rest...)
	}
	if err != nil {
		return make([]resp.Value, len(requests)), err
	}
	return replies, t.setupProblem(requests[call], replies[call])
}

// sendAfterCount relies on HLEN, which in Redis and Valkey counts a field until it is reclaimed.
func (t *trial) sendAfterCount(words []string, key string) (reply resp.Value, unreclaimed bool, err error) {
	const fields = 2
	replies, err := t.together(1, []string{"HLEN", key}, words)
	return replies[1], replies[0].Int == fields, err
}
