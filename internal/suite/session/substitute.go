package session

import (
	"errors"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// This file lets a case use what the server has for a helper step. The substitutes themselves are in substitutes.go.

// A substitute does the work of a command that the server lacks, with others that it may have.
type substitute struct {
	command string // as lackable names it
	words   int    // with the name; 0 for any number
	// play returns the reply that the command would have given, or errNoFit.
	play     func(h *helper, args []string) (resp.Value, error)
	likeness likeness
}

// likeness is how near a substitute comes to its command.
type likeness int

const (
	sameReply   likeness = iota // one command with the same reply, so it can be queued in a transaction
	sameEffects                 // its reply is made from other replies
	sameData                    // its events, counts and uses of the key may differ
	laterDeadline
)

var errNoFit = errors.New("the substitute does not fit this command, or the server lacks it too")

// Do sends a case's command. If the server lacks it, and the rule is about another, it uses what the server has instead.
func (s *Session) Do(conn int, args ...string) (resp.Value, error) {
	h := &helper{session: s, conn: conn}
	if len(h.substitutes(args)) == 0 {
		return s.Clients.Do(conn, args...)
	}
	refusal, err := h.do(args...)
	if !errors.Is(err, errNoFit) {
		return refusal, err
	}
	skip := s.Clients.explain(args, nil) // for what a proxy drops
	if skip == nil {
		skip = s.missingCommand(args, refusal)
	}
	reply, err := h.substitute(args)
	if errors.Is(err, errNoFit) {
		return refusal, skip
	}
	s.Trail.replaceLast(conn, args, h.sent, h.remark)
	return reply, err
}

// helper plays one helper step.
type helper struct {
	session *Session
	conn    int
	sent    [][]string // but for what the server lacks
	remark  string     // what a person who repeats those must know
}

// substitutes are those that the case cannot tell from the command, the nearest first.
func (h *helper) substitutes(args []string) (fit []substitute) {
	s, farthest := h.session, sameData
	switch {
	case s.Clients.IsQueuing(h.conn):
		farthest = sameReply
	case s.Subject.Undisturbed:
		farthest = sameEffects
	case s.Subject.TakesWholeSeconds:
		farthest = laterDeadline
	}
	name := s.lackable(args)
	for _, sub := range substitutes {
		if sub.command == name && (sub.words == 0 || sub.words == len(args)) && sub.likeness <= farthest && !s.isAbout(name) {
			fit = append(fit, sub)
		}
	}
	return fit
}

func (h *helper) substitute(args []string) (resp.Value, error) {
	for _, sub := range h.substitutes(args) {
		if reply, err := sub.play(h, args); !errors.Is(err, errNoFit) {
			return reply, err
		}
	}
	return resp.Value{}, errNoFit
}

// do returns errNoFit, with the server's refusal, for a command that the server lacks. It sends such a command only
// once in a run, since a refusal spoils a transaction, and on some servers a connection.
func (h *helper) do(args ...string) (resp.Value, error) {
	s := h.session
	ways, name := s.Stage().Target.Ways(), s.lackable(args)
	if refusal, known := ways.Refusal(name, len(args)); known {
		return refusal, errNoFit
	}
	reply, err := s.Clients.Do(h.conn, args...)
	switch {
	case judge.LacksCommand(reply) && s.Stage().Target.Proxy.Drops(args) != "":
		return reply, errNoFit
	case err != nil, !s.lacks(args, reply):
		h.sent = append(h.sent, args)
		return reply, err
	}
	ways.NoteRefusal(name, len(args), reply)
	if s.Clients.isSpoilt(h.conn) {
		return reply, verdict.Inconclusivef("the server turned out to lack %s in the midst of the case", name)
	}
	return reply, errNoFit
}

// call is do for a substitute that fits only if the command works.
func (h *helper) call(args ...string) (resp.Value, error) {
	reply, err := h.do(args...)
	if err == nil && reply.Err() != nil {
		err = errNoFit
	}
	return reply, err
}

// doSomehow is do for a command that may need a substitute in its turn.
func (h *helper) doSomehow(args ...string) (resp.Value, error) {
	reply, err := h.do(args...)
	if errors.Is(err, errNoFit) {
		return h.substitute(args)
	}
	return reply, err
}

// lackable is the command's name, or one such as "SET PX" if the server lacks that option.
func (s *Session) lackable(args []string) string {
	name := strings.ToUpper(args[0])
	for i := 3; i < len(args) && name == "SET"; i++ {
		if option := "SET " + strings.ToUpper(args[i]); s.Stage().Facts.Deviations.Has(deviation.Missing(option)) {
			return option
		}
	}
	return name
}

// lacks reports whether a reply says that the server lacks what lackable names.
func (s *Session) lacks(args []string, reply resp.Value) bool {
	if name := s.lackable(args); strings.Contains(name, " ") || name == "INFO" && s.Stage().LacksInfo() {
		return reply.Err() != nil
	}
	return judge.LacksCommand(reply) && !strings.Contains(strings.ToLower(reply.Text), "subcommand")
}

// isAbout takes a name from lackable.
func (s *Session) isAbout(name string) bool {
	return s.Subject.IsAbout(name[strings.LastIndex(name, " ")+1:])
}
