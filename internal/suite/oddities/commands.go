package oddities

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// This file has faults in single commands that the reference lacks. They need a real Redis behind them.

func init() {
	register(
		Switch{Name: "georadius-stores-when-full", Kind: Special, Summary: "Over the limit, GEORADIUS with STORE writes.", CaughtBy: "every/full/georadius",
			TurnOn: ignoringLimit(func(r *Request) bool { return r.Is("GEORADIUS") })},
		Switch{Name: "function-stores-when-full", Kind: Special, Summary: "Over the limit, GEOADD writes from a function.", CaughtBy: "every/full/geoadd",
			TurnOn: ignoringLimit(func(r *Request) bool { return r.Is("FCALL") && slices.Contains(r.Args, "GEOADD") })},
		Switch{Name: "replica-shows-expired-stream", Kind: Special, Summary: "On a replica, XINFO STREAM shows a stream that has expired.", CaughtBy: "every/replica/xinfo-stream",
			TurnOn: replicaShowsExpiredStream},
		Switch{Name: "zdiff-uses-expired-key", Kind: Special, Summary: "ZDIFF takes away the members of a second key that has expired.", CaughtBy: "every/expired/zdiff",
			TurnOn: onExpired("ZDIFF", 3, func(_ *Server, r *Request) { r.Answer(resp.Value{Kind: resp.Array}) })},
		Switch{Name: "arset-revives-expired-key", Kind: Special, Summary: "ARSET replies well on a key that has expired, and brings back its old elements.", CaughtBy: "every/expired/arset",
			TurnOn: onExpired("ARSET", 1, func(s *Server, r *Request) { _, _ = s.Ask("ARSET", r.Args[1], "0", "1") })},
		Switch{Name: "xsetid-drops-ttl", Kind: Special, Summary: "XSETID removes the deadline.", CaughtBy: "every/keeps/xsetid", TurnOn: droppingTTL("XSETID")},
		Switch{Name: "module-with-faults", Kind: Special, Summary: "It has BAG.ADD, which drops the deadline and writes over the limit, and BAG.SIZE, which counts an expired key.",
			CaughtBy: "every/expired/bag-size", TurnOn: moduleWithFaults},
	)
}

// askUnlimited runs a command on the backend with no limit.
func askUnlimited(s *Server, args ...string) resp.Value {
	limit, err := s.Ask("CONFIG", "GET", "maxmemory")
	if err != nil || len(limit.Elems) != 2 {
		return resp.Value{Kind: resp.Error, Text: "ERR the backend shows no limit"}
	}
	_, _ = s.Ask("CONFIG", "SET", "maxmemory", "0") // a failure shows in the reply below
	reply, _ := s.Ask(args...)
	_, _ = s.Ask("CONFIG", "SET", "maxmemory", limit.Elems[1].Text)
	return reply
}

func ignoringLimit(applies func(*Request) bool) func(*Server, string) error {
	return func(s *Server, _ string) error {
		s.Handle(func(r *Request) {
			if applies(r) {
				r.Answer(askUnlimited(s, r.Args...))
			}
		})
		return nil
	}
}

// allowDebug lets holdsExpired work.
func allowDebug(s *Server) { s.Options = append(s.Options, "--enable-debug-command", "yes") }

// holdsExpired reports whether the backend still has a key whose deadline has passed. A primary then reclaims it.
func holdsExpired(s *Server, key string) bool {
	held, err := s.Ask("DEBUG", "OBJECT", key)
	if err != nil || held.Err() != nil {
		return false
	}
	exists, err := s.Ask("EXISTS", key)
	return err == nil && exists.Int == 0
}

func onExpired(command string, place int, act func(*Server, *Request)) func(*Server, string) error {
	return func(s *Server, _ string) error {
		allowDebug(s)
		s.Handle(func(r *Request) {
			if r.Is(command) && place < len(r.Args) && holdsExpired(s, r.Args[place]) {
				act(s, r)
			}
		})
		return nil
	}
}

func replicaShowsExpiredStream(s *Server, _ string) error {
	var isReplica atomic.Bool
	allowDebug(s)
	s.Handle(func(r *Request) {
		if r.Is("REPLICAOF") {
			isReplica.Store(true)
		}
		if r.Is("XINFO") && len(r.Args) > 2 && strings.EqualFold(r.Args[1], "STREAM") && isReplica.Load() && holdsExpired(s, r.Args[2]) {
			r.Answer(resp.Value{Kind: resp.Array, Elems: []resp.Value{{Kind: resp.Bulk, Text: "length"}, {Kind: resp.Integer, Int: 2}}})
		}
	})
	return nil
}

func droppingTTL(command string) func(*Server, string) error {
	return func(s *Server, _ string) error {
		s.Handle(func(r *Request) {
			if r.Is(command) && len(r.Args) > 1 {
				persistIfLive(s, r.Args[1])
			}
		})
		return nil
	}
}

// persistIfLive does not touch a key that is about to expire.
func persistIfLive(s *Server, key string) {
	if ttl, err := s.Ask("TTL", key); err == nil && ttl.Int > 1 {
		_, _ = s.Ask("PERSIST", key) // a failure shows as a fault that is not caught
	}
}

// moduleWithFaults keeps a bag as a set. BAG.HAS is sound, and BAG.WIPE is marked as dangerous.
func moduleWithFaults(s *Server, _ string) error {
	allowDebug(s)
	s.Handle(func(r *Request) {
		switch {
		case r.Is("COMMAND") && len(r.Args) == 1:
			r.OnReply(func(table resp.Value) resp.Value {
				table.Elems = append(table.Elems, tableRow("bag.add", 3, "write"), tableRow("bag.size", 2, "readonly"),
					tableRow("bag.has", 3, "readonly"), tableRow("bag.wipe", 2, "write", "admin"))
				return table
			})
		case r.Is("BAG.WIPE"):
			s.Crash("BAG.WIPE was sent")
		case r.Is("BAG.HAS"):
			r.Args[0] = "SISMEMBER"
		case r.Is("BAG.SIZE") && len(r.Args) == 2 && holdsExpired(s, r.Args[1]):
			r.Answer(resp.Value{Kind: resp.Integer, Int: 1})
		case r.Is("BAG.SIZE"):
			r.Args[0] = "SCARD"
		case r.Is("BAG.ADD") && len(r.Args) == 3:
			persistIfLive(s, r.Args[1])
			r.Answer(askUnlimited(s, "SADD", r.Args[1], r.Args[2]))
		}
	})
	return nil
}

// tableRow describes a command whose first argument is its key, as COMMAND does.
func tableRow(name string, arity int64, flags ...string) resp.Value {
	listed, one := resp.Value{Kind: resp.Array}, resp.Value{Kind: resp.Integer, Int: 1}
	for _, flag := range flags {
		listed.Elems = append(listed.Elems, resp.Value{Kind: resp.Simple, Text: flag})
	}
	return resp.Value{Kind: resp.Array, Elems: []resp.Value{{Kind: resp.Bulk, Text: name}, {Kind: resp.Integer, Int: arity}, listed, one, one, one}}
}
