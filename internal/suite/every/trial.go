package every

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
)

// trial is an attempt at a case. It is made of experiments, each on new keys, and a failure shows only its own.
type trial struct {
	*session.Session
	run *Run
	// opening are the lines that each experiment's transcript starts with.
	opening []string
	named   int
	held    []string // the keys that are still to be deleted
	// metUnknown says that the server lacked a command that it was asked.
	metUnknown bool
}

func newTrial(r *Run, s *session.Session) *trial {
	return &trial{Session: s, run: r, opening: slices.Clip(s.Trail.Lines)}
}

// begin starts the transcript anew.
func (t *trial) begin() { t.Trail.Lines = t.opening }

// ask is a calls.Ask. A reply that speaks of the server's set-up, and not of the command, ends the case.
func (t *trial) ask(words ...string) (resp.Value, error) {
	t.note(words)
	reply, err := t.Clients.Do(0, words...)
	if err != nil {
		return reply, err
	}
	return reply, t.setupProblem(words, reply)
}

func (t *trial) note(words []string) {
	t.Trail.Record(0, words...)
	for _, word := range words {
		if strings.HasPrefix(word, t.Prefix) {
			t.Trail.Keys[word] = true
		}
	}
}

func (t *trial) setupProblem(words []string, reply resp.Value) error {
	if judge.LacksCommand(reply) {
		t.metUnknown = true
		return nil
	}
	if t.Trail.Server != "" && resp.ErrorClass(reply.Err()) == "READONLY" {
		return verdict.Skipf("a replica takes the command for a write")
	}
	return judge.SetupProblem(words[0], reply, t.Stage().Target.Rules.Can(safety.UseWholeServer))
}

// help sends a command that has to work, or what the server has in its place. If it does not, other cases say so.
func (t *trial) help(words ...string) (resp.Value, error) {
	t.note(words)
	reply, err := t.Do(0, words...)
	if err != nil || reply.Err() == nil {
		return reply, err
	}
	if err := t.setupProblem(words, reply); err != nil {
		return reply, err
	}
	return reply, verdict.Skipf("the server refuses %s, which prepares a key", words[0])
}

// newKey returns a name that nothing has used.
func (t *trial) newKey(label string) string {
	t.named++
	t.held = append(t.held, t.Prefix+strconv.Itoa(t.named)+label)
	return t.held[len(t.held)-1]
}

// prepare gives a call new keys with their values, and returns their names.
func (t *trial) prepare(c calls.Call, label string) (names []string, err error) {
	for range c.Keys {
		names = append(names, t.newKey(label))
	}
	for _, words := range c.Prepare(names) {
		if _, err := t.help(words...); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// unrecorded runs what a person need not repeat. If the server goes down in it, the transcript keeps it.
func (t *trial) unrecorded(do func() error) error {
	before := len(t.Trail.Lines)
	err := do()
	if err == nil {
		t.Trail.Lines = t.Trail.Lines[:before]
	}
	return err
}

func (t *trial) states(names []string) (states []calls.State, err error) {
	err = t.unrecorded(func() error {
		for _, name := range names {
			state, err := calls.ReadState(t.ask, name)
			if err != nil {
				return err
			}
			states = append(states, state)
		}
		return nil
	})
	return states, err
}

// sweep deletes the keys so far, since the other cases count on a server with few.
func (t *trial) sweep() error {
	for _, key := range t.held {
		if _, err := t.ask("DEL", key); err != nil {
			return err
		}
	}
	t.held = nil
	return nil
}
