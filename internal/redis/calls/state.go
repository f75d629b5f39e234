package calls

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// Ask sends one request. An error reply is a Value, and an error is a server that cannot be asked any more.
type Ask func(words ...string) (resp.Value, error)

// A Reading is a request that shows a part of a key, with its reply.
type Reading struct {
	Words    []string
	Reply    resp.Value
	Likeness Likeness
}

// State is all that a key shows: its type, its value, and whether it and its fields have deadlines.
// How long those have left is not compared.
type State []Reading

// ReadState does not use the keyspace's counts, so other keys may come and go meanwhile. A server that
// lacks one of the commands gives the same error for every key, and the other readings still count.
func ReadState(ask Ask, key string) (state State, err error) {
	read := func(likeness Likeness, words ...string) resp.Value {
		var reply resp.Value
		if err == nil {
			reply, err = ask(words...)
			state = append(state, Reading{words, reply, likeness})
		}
		return reply
	}
	kind := read(Exact, "TYPE", key)
	if kind.Text == "none" {
		return state, err
	}
	read(ByChance, "TTL", key)
	if kind.Err() != nil {
		read(Exact, "GET", key)
		return state, err
	}
	words, likeness := Reader(kind.Text, key)
	value := read(likeness, words...)
	switch kind.Text {
	case "stream":
		read(Exact, "XINFO", "GROUPS", key)
	case "hash":
		for _, field := range fieldsOf(value) {
			read(Exact, "HGET", key, field)
			if ttl := read(ByChance, "HTTL", key, "FIELDS", "1", field); len(ttl.Elems) == 1 {
				state[len(state)-1].Reply = ttl.Elems[0]
			}
		}
	}
	return state, err
}

func fieldsOf(hash resp.Value) (fields []string) {
	for pair := range slices.Chunk(hash.Elems, 2) {
		fields = append(fields, pair[0].Text)
	}
	slices.Sort(fields)
	return fields
}

// Reader returns the request that reads a whole value, given what TYPE says of it.
func Reader(kind, key string) ([]string, Likeness) {
	reader, known := table().readers[kind]
	if !known {
		return []string{"DUMP", key}, ByChance // equal values of a module need not have equal dumps
	}
	return naming(reader.Words, key), reader.Likeness
}

// Differs returns the place of the first reading in which two states differ, or -1. Both have that place.
func (s State) Differs(other State) int {
	for i := range min(len(s), len(other)) {
		if !s[i].Likeness.Agree(s[i].Reply, other[i].Reply) {
			return i
		}
	}
	return -1
}

// Loosened returns the state, to be compared with one whose values may differ by chance.
func (s State) Loosened() State {
	loose := slices.Clone(s)
	for i := 1; i < len(loose); i++ { // the first is its type
		loose[i].Likeness = ByChance
	}
	return loose
}

// IsMissing reports whether the key was not there.
func (s State) IsMissing() bool { return len(s) == 1 && strings.EqualFold(s[0].Reply.Text, "none") }
