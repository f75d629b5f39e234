package session

import (
	"cmp"
	"slices"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
)

type playFunc = func(h *helper, args []string) (resp.Value, error)

// substitutes are tried in this order. PTTL has none, since TTL in its place changes what is expected: see package play.
var substitutes []substitute

func init() { // some of them use the list
	substitutes = []substitute{
		{"ECHO", 2, echoItself, sameEffects},
		{"TIME", 1, readOwnClock, sameEffects},

		{"EXPIRE", 3, scaled("PEXPIRE", 1000, 1), sameReply},
		{"EXPIRE", 3, setAgain("EX"), sameData},
		{"PEXPIRE", 3, scaled("EXPIRE", 1, 1000), sameReply},
		{"PEXPIRE", 3, setAgain("PX"), sameData},
		{"PEXPIRE", 3, expireByClock, sameData},
		{"PEXPIRE", 3, expireLater, laterDeadline},
		{"EXPIREAT", 3, scaled("PEXPIREAT", 1000, 1), sameReply},
		{"EXPIREAT", 3, setAgain("EXAT"), sameData},
		{"PEXPIREAT", 3, scaled("EXPIREAT", 1, 1000), sameReply},
		{"PEXPIREAT", 3, setAgain("PXAT"), sameData},
		{"HEXPIRE", 0, scaled("HPEXPIRE", 1000, 1), sameReply},
		{"HPEXPIRE", 0, scaled("HEXPIRE", 1, 1000), sameReply},

		{"SETEX", 4, setWith("EX"), sameReply},
		{"PSETEX", 4, setWith("PX"), sameReply},
		{"SET EX", 5, setBy("SETEX"), sameReply},
		{"SET EX", 5, setThen("EXPIRE"), sameData},
		{"SET PX", 5, setBy("PSETEX"), sameReply},
		{"SET PX", 5, setThen("PEXPIRE"), sameData},
		{"SET EXAT", 5, setThen("EXPIREAT"), sameData},
		{"SET PXAT", 5, setThen("PEXPIREAT"), sameData},

		{"TTL", 2, roundPTTL, sameEffects},
		{"EXISTS", 0, existsBy("TYPE", func(kind resp.Value) bool { return kind.Text != "none" }), sameEffects},
		{"EXISTS", 0, existsBy("GET", func(value resp.Value) bool { return !value.Nil }), sameData},
		{"EXISTS", 0, existsBy("TTL", func(left resp.Value) bool { return left.Int != -2 }), sameEffects},
		{"MGET", 0, getEach, sameEffects},
		{"MSET", 0, setEach, sameData},
		{"UNLINK", 0, renamed("DEL"), sameData},
		{"INCR", 2, renamed("INCRBY", "1"), sameReply},
		{"LLEN", 2, countListed("LRANGE", 1, "0", "-1"), sameEffects},
		{"SCARD", 2, countListed("SMEMBERS", 1), sameEffects},
		{"HLEN", 2, countListed("HGETALL", 2), sameEffects},
		{"ZCARD", 2, countListed("ZRANGE", 1, "0", "-1"), sameEffects},
	}
}

func integer(n int64) resp.Value { return resp.Value{Kind: resp.Integer, Int: n} }

func bulk(text string) resp.Value { return resp.Value{Kind: resp.Bulk, Text: text} }

func echoItself(_ *helper, args []string) (resp.Value, error) { return bulk(args[1]), nil }

func renamed(name string, more ...string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		return h.do(slices.Concat([]string{name}, args[1:], more)...)
	}
}

func roundPTTL(h *helper, args []string) (resp.Value, error) {
	reply, err := h.do("PTTL", args[1])
	if reply.Int > 0 {
		reply.Int = reply.Int/1000 + (reply.Int%1000+judge.RoundToNearest)/1000
	}
	return reply, err
}

// existsBy takes WRONGTYPE for a key that is there.
func existsBy(name string, shows func(reply resp.Value) bool) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		replies, err := h.readEach(name, args[1:])
		found := integer(0)
		for _, reply := range replies {
			if shows(reply) {
				found.Int++
			}
		}
		return found, err
	}
}

func getEach(h *helper, args []string) (resp.Value, error) {
	values, err := h.readEach("GET", args[1:])
	for i, value := range values {
		if value.Err() != nil {
			values[i] = resp.Value{Kind: resp.Bulk, Nil: true}
		}
	}
	return resp.Value{Kind: resp.Array, Elems: values}, err
}

// readEach sends a command for each key, of which a check may have thousands. It takes no error but WRONGTYPE.
func (h *helper) readEach(name string, keys []string) ([]resp.Value, error) {
	if len(keys) == 0 {
		return nil, errNoFit
	}
	first, err := h.do(name, keys[0])
	if err != nil {
		return nil, err
	}
	rest, err := h.session.Clients.Pipeline(h.conn, keys[1:], func(key string) []string { return []string{name, key} })
	for _, key := range keys[1:] {
		h.sent = append(h.sent, []string{name, key})
	}
	replies := append([]resp.Value{first}, rest...)
	if slices.ContainsFunc(replies, func(reply resp.Value) bool { return reply.Err() != nil && resp.ErrorClass(reply.Err()) != "WRONGTYPE" }) {
		return nil, cmp.Or(err, errNoFit)
	}
	return replies, err
}

func setEach(h *helper, args []string) (reply resp.Value, err error) {
	if len(args) < 3 || len(args)%2 == 0 {
		return reply, errNoFit
	}
	for i := 1; i < len(args) && err == nil; i += 2 {
		reply, err = h.call("SET", args[i], args[i+1])
	}
	return reply, err
}

// countListed takes a command that lists a collection, with so many elements for each member.
func countListed(name string, width int, more ...string) playFunc {
	return func(h *helper, args []string) (resp.Value, error) {
		listed, err := h.call(append([]string{name, args[1]}, more...)...)
		return integer(int64(len(listed.Elems) / width)), err
	}
}
