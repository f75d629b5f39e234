// Package calls has a valid call of each command that names a key, with the values that its keys must hold.
// It takes them from calls.txt, and guesses them for a command that only a server knows.
package calls

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
)

// OtherDB is the word that stands for a second database.
const OtherDB = "$otherdb"

// Call is one form of a command.
type Call struct {
	// Command is in capitals, and a subcommand is written OBJECT|FREQ.
	Command string
	// Before are the requests that prepare the server for it, such as SCRIPT LOAD.
	Before [][]string
	Words  []string
	Keys   []Key
	Writes bool
	// Grows says that it stores more than was there.
	Grows bool
	// CountsDead says that its reply may count a field that has expired and is not yet reclaimed.
	// If it is not about a hash, it may count such a key.
	CountsDead bool
	// MayFail says that an error is a right reply too, under some policy.
	MayFail bool
	// Likeness is that of its replies. A write that is ByChance may also leave different values.
	Likeness Likeness
	// Guessed says that nothing is known of what it does: not Grows, nor the Fate of a key.
	Guessed bool
}

// Key is a word of a call that names a key.
type Key struct {
	Place int
	Value Value // the zero value for a key that is missing
	Fate  Fate
	// pattern follows the name where SORT finds the key through an element, which is empty.
	pattern string
}

// Fate is what a call does to the deadline of a key.
type Fate int

// The fates.
const (
	Kept     Fate = iota
	Replaced      // the key is a new one, without a deadline
	Other         // the key is deleted, or the call is about its deadline
)

// With returns the call's words with a name for each key.
func (c Call) With(names []string) []string {
	words := slices.Clone(c.Words)
	for i, key := range c.Keys {
		words[key.Place] = names[i] + key.pattern
	}
	return words
}

// Holding returns the call with another value in one of its keys.
func (c Call) Holding(key int, v Value) Call {
	c.Keys = slices.Clone(c.Keys)
	c.Keys[key].Value = v
	return c
}

// Prepare returns the requests that come before the call, and those that give its keys their values.
func (c Call) Prepare(names []string) [][]string {
	requests := slices.Clone(c.Before)
	for i, key := range c.Keys {
		requests = append(requests, key.Value.Make(names[i])...)
	}
	return requests
}

// Value is something that a key can hold.
type Value struct {
	Name  string
	steps [][]string
}

// keyWord stands for the key in the requests that make or read a value.
const keyWord = "$key"

// Make returns the requests that give a missing key the value.
func (v Value) Make(key string) (requests [][]string) {
	for _, step := range v.steps {
		requests = append(requests, naming(step, key))
	}
	return requests
}

// IsMissing reports whether it is the zero value.
func (v Value) IsMissing() bool { return v.steps == nil }

// IsString reports whether it is the plain string.
func (v Value) IsString() bool { return v.Name == "string" }

// Reader returns the request that reads a key which holds the value, or nil if there is no telling.
func (v Value) Reader(key string) []string {
	if v.IsMissing() {
		return nil
	}
	group := commands.Lookup(v.steps[0][0])
	if group == nil {
		return nil
	}
	kind := map[string]string{"sorted-set": "zset", "geo": "zset", "hyperloglog": "string", "bitmap": "string", "vector-set": "vectorset", "json": "ReJSON-RL"}[group.Group]
	words, _ := Reader(cmp.Or(kind, group.Group), key)
	return words
}

// IsHash reports whether it is a hash, which has the fields DoomedField and OtherField.
func (v Value) IsHash() bool { return v.Name == "hash" }

// The calls of the table are about a hash's first field.
const (
	DoomedField = "f"
	OtherField  = "g"
)

func naming(words []string, key string) []string {
	named := slices.Clone(words)
	named[slices.Index(words, keyWord)] = key
	return named
}

// AnyValue is the one that every server can hold.
func AnyValue() Value { return table().values[0] }

// OtherThan returns a value of another type.
func OtherThan(v Value) Value {
	if v.IsString() {
		return table().values[slices.IndexFunc(table().values, Value.IsHash)]
	}
	return AnyValue()
}

// Values returns those of the table.
func Values() []Value { return slices.Clone(table().values) }

// Commands returns those that have calls in the table, in its order.
func Commands() []string { return slices.Clone(table().commands) }

// Of returns the table's calls of one command.
func Of(command string) []Call { return slices.Clone(table().byCommand[command]) }

// All returns the calls of the table.
func All() []Call { return slices.Clone(table().calls) }

// LeftOut returns why the table has no call of a command that names a key, or nothing.
func LeftOut(command string) string { return table().leftOut[command] }

// Slug writes a command's name as a part of an id.
func Slug(command string) string { return strings.ToLower(separators.Replace(command)) }

var separators = strings.NewReplacer("|", "-", "_", "-", ".", "-")

// Shown writes a command's name as it is typed.
func Shown(command string) string { return strings.ReplaceAll(command, "|", " ") }
