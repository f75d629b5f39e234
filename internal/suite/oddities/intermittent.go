package oddities

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

func init() {
	register(
		Switch{Name: "persist-fails-sometimes", Kind: Special, Summary: "One PERSIST in N, or in 30, leaves the deadline.", TurnOn: oneIn(isPersist, keepDeadline)},
		Switch{Name: "expires-late-sometimes", Kind: Special, Summary: "One short deadline in N, or in 30, falls a minute late.", TurnOn: oneIn(
			func(r *Request) bool { return shortTime(r) != nil },
			func(r *Request) { *shortTime(r) = "60000" },
		)},
		Switch{Name: "persist-fails-in-spells", Kind: Special, Summary: "PERSIST leaves the deadline during every other second.", TurnOn: handling(func(r *Request) {
			if isPersist(r) && time.Now().Unix()%2 == 0 {
				keepDeadline(r)
			}
		})},
	)
}

// oneIn is the TurnOn of a fault that spoils every Nth of some requests.
func oneIn(applies func(*Request) bool, spoil func(*Request)) func(*Server, string) error {
	return func(s *Server, value string) error {
		n, err := strconv.ParseInt(cmp.Or(value, "30"), 10, 64)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a count from 1", value)
		}
		var seen atomic.Int64
		s.Handle(func(r *Request) {
			if applies(r) && seen.Add(1)%n == 0 {
				spoil(r)
			}
		})
		return nil
	}
}

func isPersist(r *Request) bool { return r.Is("PERSIST") }

func keepDeadline(r *Request) { r.Args[0] = "EXISTS" }

// shortTime returns the argument with which PEXPIRE or SET PX asks for less than a second, or nil.
func shortTime(r *Request) *string {
	at := 2
	if r.Is("SET") {
		at = 1 + slices.IndexFunc(r.Args, func(word string) bool { return strings.EqualFold(word, "PX") })
	}
	if !r.Is("SET", "PEXPIRE") || at < 2 || at >= len(r.Args) {
		return nil
	}
	if ms, err := strconv.Atoi(r.Args[at]); err != nil || ms < 1 || ms >= 1000 {
		return nil
	}
	return &r.Args[at]
}
