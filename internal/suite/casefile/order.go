package casefile

import (
	"errors"
	"slices"
	"strings"
)

// stepOrder is what a case's steps so far allow of the next one.
type stepOrder struct {
	listening bool
	recording bool
	owed      [MaxConnections]bool // a "send" on the connection awaits its "reply"
}

func (o *stepOrder) follow(step Step) error {
	readsConnection := step.Op == Command || step.Op == Receive || step.Op == Fill
	readsFirst := step.Op == Count || step.Op == Figure || step.Op == Limit || step.Op == Rewrite || step.Op == Stop
	switch {
	case step.Op == Events && !o.listening:
		return errors.New(`"events" needs an earlier "listen"`)
	case step.Op == Logged && !o.recording:
		return errors.New(`"logged" needs an earlier "record" on the same server, since its last start or rewrite`)
	case step.Op == Reply && !o.owed[step.Conn]:
		return errors.New(`"reply" needs an earlier "send" on the same connection`)
	case readsConnection && o.owed[step.Conn], readsFirst && o.owed[0]:
		return errors.New(`this step needs a connection that still waits after "send": judge its "reply" first`)
	case step.Op == Record || step.Op == Rewrite: // which begins a new file
		o.recording = step.Op == Record
	case step.Op == Listen:
		o.listening = true
	case step.Op == Reply || step.Detached:
		o.owed[step.Conn] = step.Detached && !step.turnsRepliesOff()
	}
	return nil
}

// turnsRepliesOff reports whether the step is CLIENT REPLY OFF, which gets no reply itself.
func (s Step) turnsRepliesOff() bool {
	return slices.EqualFunc(s.Args, []string{"CLIENT", "REPLY", "OFF"}, func(arg Word, word string) bool {
		return strings.EqualFold(arg.Text, word)
	})
}
