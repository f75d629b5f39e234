package oddities

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// fewCommands are about those of a young server.
const fewCommands = "PING SET GET DEL EXISTS INCR APPEND EXPIRE TTL PERSIST RPUSH LPOP LRANGE HSET HGET SADD SCARD KEYS FLUSHDB"

func init() {
	for _, name := range []string{"ECHO", "EXISTS", "FLUSHALL", "PEXPIRE", "PTTL"} {
		register(Switch{Name: "no-" + strings.ToLower(name), Summary: "It lacks " + name + ".", TurnOn: func(s *Server, _ string) error { return lack(s, name) }})
	}
	register(
		Switch{Name: "lacks", Kind: Special, Summary: "It lacks the commands in the value, such as PTTL+TYPE.", TurnOn: lack},
		Switch{Name: "plain-set", Kind: Special, Summary: "SET takes no option.", TurnOn: handling(refuseSetOptions)},
		Switch{Name: "few-commands", Kind: Special, Summary: "It has only the commands in the value, or else about twenty.", TurnOn: keepFew},
	)
}

func lack(s *Server, names string) error {
	lacked := strings.Split(strings.ToUpper(names), "+")
	s.Handle(lacking(func(name string) bool { return slices.Contains(lacked, strings.ToUpper(name)) }))
	return nil
}

// refuseSetOptions sends too few words, so that the error also spoils a transaction.
func refuseSetOptions(r *Request) {
	if r.Is("SET") && len(r.Args) > 3 {
		r.Args = r.Args[:2]
	}
}

func keepFew(s *Server, names string) error {
	kept := strings.Fields(fewCommands)
	if names != "" {
		kept = strings.Split(strings.ToUpper(names), "+")
	}
	s.Handle(lacking(func(name string) bool { return !slices.Contains(kept, strings.ToUpper(name)) }))
	return nil
}

// lacking gives a command a name that the backend does not know, so that it also spoils a transaction.
func lacking(lacks func(name string) bool) func(*Request) {
	const disguise = "LACKED-"
	return func(r *Request) {
		switch {
		case lacks(r.name):
			r.Args[0] = disguise + r.name
			r.OnReply(func(reply resp.Value) resp.Value {
				reply.Text = strings.Replace(reply.Text, disguise, "", 1)
				return reply
			})
		case r.Is("COMMAND"):
			r.OnReply(func(reply resp.Value) resp.Value { return hideCommands(r.Args, reply, lacks) })
		}
	}
}

func hideCommands(args []string, reply resp.Value, lacks func(name string) bool) resp.Value {
	isLacked := func(entry resp.Value) bool {
		if len(entry.Elems) > 0 {
			entry = entry.Elems[0]
		}
		name, _, _ := strings.Cut(entry.Text, "|")
		return lacks(name)
	}
	switch {
	case len(args) > 2 && strings.EqualFold(args[1], "INFO"):
		for i, entry := range reply.Elems {
			if isLacked(entry) {
				reply.Elems[i] = resp.Value{Kind: resp.Bulk, Nil: true}
			}
		}
	case len(args) == 1, strings.EqualFold(args[1], "INFO"), strings.EqualFold(args[1], "LIST"):
		reply.Elems = slices.DeleteFunc(reply.Elems, isLacked)
	}
	return reply
}
