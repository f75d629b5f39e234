package verbatim

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/keypattern"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// preload finds the keys that a capture reads before it writes them. What a script reads is
// left out: a made-up value would lead it astray, and it often asks for what must not exist.
type preload struct {
	seed maphash.Seed
	// seen has an index into keys, from 1, or 0 for a key that is written first.
	seen  map[uint64]int32
	keys  []preloaded
	sizes keypattern.Tally[writtenSizes]
	given int
	err   error
}

type preloaded struct {
	name    string
	db      uint16
	group   string // of the command that read it
	member  string
	numeric bool
}

type writtenSizes struct{ values, bytes int64 }

func (s writtenSizes) Plus(other writtenSizes) writtenSizes {
	return writtenSizes{s.values + other.values, s.bytes + other.bytes}
}

const (
	maxKeys          = 50_000_000
	defaultValueSize = 100
)

func newPreload(valueSize int) preload {
	return preload{seed: maphash.MakeSeed(), seen: map[uint64]int32{}, given: valueSize}
}

func (p *preload) meet(c *command) {
	for _, inner := range c.inner {
		if inner.confined() {
			p.meet(inner)
		}
	}
	reads := c.is(commands.Reads) || slices.Contains([]string{"GETEX", "GETDEL"}, c.row.Name)
	if c.is(commands.Script|commands.Channels) || !c.is(commands.Writes) && (c.row.Group == "generic" || c.InScript || !reads) {
		return // which does not show a key's type
	}
	for _, place := range c.keys() {
		name := c.Words[place]
		hash := maphash.String(p.seed, name) + uint64(c.DB)
		index, seen := p.seen[hash]
		switch {
		case len(p.seen) == maxKeys:
			p.err = fmt.Errorf("--verbatim takes a capture of at most %d keys: use --requests", maxKeys)
		case !seen && reads && !c.InScript:
			key := preloaded{name: name, db: c.DB, group: c.row.Group}
			if slices.Contains([]string{"HGET", "HMGET", "SISMEMBER", "ZSCORE"}, c.row.Name) {
				key.member = c.Words[place+1]
			}
			p.keys = append(p.keys, key)
			p.seen[hash] = int32(len(p.keys))
		case !seen && !strings.Contains(c.row.Name, "EXPIRE"):
			p.seen[hash] = 0
		case index > 0 && (strings.Contains(c.row.Name, "INCR") || strings.Contains(c.row.Name, "DECR")):
			p.keys[index-1].numeric = true
		}
	}
	if value := map[string]int{"SET": 2, "SETEX": 3, "PSETEX": 3}[c.row.Name]; value > 0 {
		sizes := p.sizes.At(c.Words[1])
		*sizes = sizes.Plus(writtenSizes{1, int64(len(c.Words[value]))})
	}
}

// Preload returns the writes of part index, of count, of the keys that the capture reads before it writes them.
// A string is as long as those of its pattern are on average, and a collection has one member.
func (p *Plan) Preload(index, count int) iter.Seq[Call] {
	groups, grouping := p.preload.sizes.Settle()
	sizes := map[string]int{}
	for _, g := range groups {
		sizes[g.Pattern] = int(g.Sum.bytes / g.Sum.values)
	}
	return func(yield func(Call) bool) {
		for i := index; i < len(p.preload.keys); i += count {
			key := &p.preload.keys[i]
			value := "1"
			if !key.numeric {
				value = strings.Repeat("x", cmp.Or(p.preload.given, sizes[grouping.Pattern(key.name)], defaultValueSize))
			}
			name := prefixIn(p.prefix, key.db) + key.name
			if words := key.write(name, value); words != nil && !yield(Call{Command: p.index["preload"], Replies: 1, Key: []byte(name), RESP: resp.AppendCommand(nil, words...)}) {
				return
			}
		}
	}
}

// Preloaded counts the keys of Preload.
func (p *Plan) Preloaded() int64 { return int64(len(p.preload.keys)) }

func (k *preloaded) write(name, value string) []string {
	member := cmp.Or(k.member, "preloaded")
	switch k.group {
	case "string", "bitmap":
		return []string{"SET", name, value}
	case "hash":
		return []string{"HSET", name, member, value}
	case "list":
		return []string{"RPUSH", name, value}
	case "set":
		return []string{"SADD", name, member}
	case "sorted-set", "geo":
		return []string{"ZADD", name, "0", member}
	case "stream":
		return []string{"XADD", name, "0-1", member, value}
	case "hyperloglog":
		return []string{"PFADD", name, member}
	}
	return nil
}
