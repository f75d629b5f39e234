package every

import (
	"slices"
	"strconv"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// This file sends calls that store something to a server that is over its limit.

const (
	relayScript   = "return redis.call(unpack(ARGV))"
	relayFunction = "bench_relay"
)

var loadRelay = []string{"FUNCTION", "LOAD", "REPLACE",
	"#!lua name=" + relayFunction + "\nredis.register_function('" + relayFunction + "', function(keys, args) return redis.call(unpack(args)) end)"}

// A route is a way to send a call. The zero value sends it as it is.
type route struct{ before, relay []string }

func (r route) wrap(c calls.Call, names []string) []string {
	if r.relay == nil {
		return c.With(names)
	}
	return slices.Concat(r.relay, []string{strconv.Itoa(len(names))}, names, c.With(names))
}

// routes leaves out those that the server lacks, or that the run may not use.
func (t *trial) routes() ([]route, error) {
	routes := []route{{}}
	for _, r := range []route{{relay: []string{"EVAL", relayScript}}, {before: loadRelay, relay: []string{"FCALL", relayFunction}}} {
		requests := [][]string{slices.Concat(r.relay, []string{"0", "PING"})}
		if r.before != nil {
			requests = slices.Insert(requests, 0, r.before)
		}
		works := true
		for _, words := range requests {
			if works = works && t.Stage().Target.Rules.Permits(words) == nil; works {
				reply, err := t.Clients.Do(0, words...)
				if verdict.EndsRun(err) {
					return nil, err
				}
				works = err == nil && reply.Err() == nil
			}
		}
		if works {
			routes = append(routes, r)
		}
	}
	return routes, nil
}

// attempt is a call that waits for the server to be full.
type attempt struct {
	words, names []string
	guessed      bool
	before       []calls.State
	lines        []string // those that prepared it
}

func checkRefusals(t *trial, all []calls.Call) error {
	if t.run.takesAnything.Load() {
		return errTakesAnything
	}
	attempts, err := t.prepareAttempts(all)
	if err != nil {
		return err
	}
	t.opening = nil
	t.begin()
	if err := t.fill(); err != nil {
		return err
	}
	filling := t.Trail.Lines
	for _, a := range attempts {
		t.Trail.Lines = slices.Concat(a.lines, filling)
		if err = t.wantRefusal(a); err != nil {
			break
		}
	}
	if verdict.EndsRun(err) {
		return err
	}
	if lifted := t.unrecorded(func() error { return t.Configure(supply.LimitSetting, "0") }); verdict.EndsRun(lifted) {
		return lifted
	}
	return err
}

// prepareAttempts makes all keys first, since to fill a server may be slow. A guessed call is tried on missing keys too.
func (t *trial) prepareAttempts(all []calls.Call) (attempts []attempt, err error) {
	routes, err := t.routes()
	if err != nil {
		return nil, err
	}
	for _, c := range all {
		if c.Guessed && !c.Keys[0].Value.IsMissing() {
			all = append(slices.Clip(all), c.Holding(0, calls.Value{}))
		}
	}
	for _, c := range all {
		for _, r := range routes {
			if r.relay != nil && commands.Lookup(c.Command).Is(commands.NoScript) {
				continue
			}
			t.begin()
			if r.before != nil {
				t.Trail.Record(0, r.before...)
			}
			a := attempt{guessed: c.Guessed}
			if a.names, err = t.prepare(c, ""); err == nil {
				a.before, err = t.states(a.names)
			}
			if err != nil {
				return nil, err
			}
			a.words, a.lines = r.wrap(c, a.names), t.Trail.Lines
			attempts = append(attempts, a)
		}
	}
	return attempts, nil
}

var errTakesAnything = verdict.Skipf("every command would fail, since the server takes even SET and APPEND over its limit")

// fill returns once the server refuses a plain write.
func (t *trial) fill() error {
	if err := t.Configure(supply.PolicySetting, supply.NoEviction, supply.LimitSetting, "1"); err != nil {
		return err
	}
	full, err := t.Poll(t.Patience(), t.isFull)
	if err == nil && !full {
		t.run.takesAnything.Store(true)
		if err := t.Configure(supply.LimitSetting, "0"); err != nil {
			return err
		}
		return errTakesAnything
	}
	return err
}

// isFull has a second write, so that a fault in SET alone does not hide all others.
func (t *trial) isFull() (bool, error) {
	for _, write := range []string{"SET", "APPEND"} {
		reply, err := t.Clients.Do(0, write, t.Prefix+"probe", "v")
		if err != nil || reply.Err() != nil && !judge.LacksCommand(reply) {
			return true, err
		}
	}
	return false, nil
}

// wantRefusal takes any error, since a script may have its own. Whether a guessed call stores something shows only in its keys.
func (t *trial) wantRefusal(a attempt) error {
	reply, err := t.ask(a.words...)
	if err != nil {
		return err
	}
	after, err := t.states(a.names)
	if err != nil {
		return err
	}
	stored := !a.guessed && reply.Err() == nil || sizeOf(after) > sizeOf(a.before)
	if !stored {
		return nil
	}
	if full, err := t.isFull(); err != nil {
		return err
	} else if !full {
		return verdict.Inconclusivef("the server did not stay over its limit")
	}
	got := judge.Show(reply)
	if reply.Err() != nil {
		got = "more data, and " + got
	}
	return verdict.Failure(judge.ShowCommand(a.words), "error OOM", got)
}

// sizeOf is the length of all that some keys show. A missing key shows nothing.
func sizeOf(states []calls.State) (size int) {
	for _, state := range states {
		for _, reading := range state {
			if !state.IsMissing() && reading.Reply.Kind != resp.Integer && reading.Reply.Err() == nil {
				size += len(resp.AppendValue(nil, reading.Reply))
			}
		}
	}
	return size
}
