package calls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// This file guesses the calls of a command that only a server knows. The server then shows which of them are valid.

// A shape is the words of a call, in which these two are still open.
const (
	openKey  = "\x00key"
	openWord = "\x00word"
)

const (
	mostWords  = 32
	mostShapes = 4
)

var (
	plainName = regexp.MustCompile(`^[A-Z0-9][A-Z0-9._|-]{0,63}$`)
	// reachesFar finds the commands that may act beyond their keys, though no flag says so.
	reachesFar = regexp.MustCompile(`^(MOVE|COPY)|MIGRATE|RESTORE|FLUSH|DEBUG|SHUTDOWN|SAVE|LOAD|EVAL|EXEC|CALL|SYNC`)
	// farArgument finds the arguments that lead to another server, database or file.
	farArgument = regexp.MustCompile(`(?i)\b(host|hostname|port|ip|addr|address|url|uri|db|database|file|filename)\b`)
	// fillers are the first open word and the others: a number, a hash's field, a JSON path, a range, or a rate.
	fillers = [][2]string{{"1", "1"}, {DoomedField, "1"}, {"$", "1"}, {"$.a", "1"}, {"$.a", "0"}, {"0", "9"}, {"-", "+"}, {"0.01", "100"}}
)

// unsafe returns why no call of a command is guessed, or nothing.
func (u Unknown) unsafe() (reason string) {
	l, docs := u.Listed, u.docs
	switch {
	case !plainName.MatchString(l.Name):
		return "its name is not a plain one"
	case l.Has("admin", "@admin", "@dangerous"):
		return "the server marks it as admin or dangerous"
	case l.Has("blocking", "@blocking"):
		return "it may block"
	case !l.Has("readonly", "read-only", "write"):
		return "the server does not say whether it reads or writes"
	case reachesFar.MatchString(l.Name) || namesSomethingFar(field(docs, "arguments")):
		return "it may reach beyond its keys"
	case len(shapesOf(l, docs)) == 0:
		return "the server does not say where its keys stand"
	}
	return ""
}

// MayTakeHash goes by the server's category, or else by the first letter.
func (u Unknown) MayTakeHash() bool { return u.Has("@hash") || strings.HasPrefix(u.Name, "H") }

func namesSomethingFar(arguments resp.Value) bool {
	return slices.ContainsFunc(arguments.Elems, func(argument resp.Value) bool {
		return farArgument.MatchString(strings.ReplaceAll(field(argument, "name").Text, "_", "-")) || namesSomethingFar(field(argument, "arguments"))
	})
}

// guesses returns, for each form of a command, the calls that may be valid. Their keys are missing.
func (u Unknown) guesses() (forms [][]Call) {
	for _, shape := range shapesOf(u.Listed, u.docs) {
		var form []Call
		for _, filler := range fillers {
			c := fill(u.Listed, shape, filler)
			if !slices.ContainsFunc(form, func(other Call) bool { return slices.Equal(other.Words, c.Words) }) {
				form = append(form, c)
			}
		}
		forms = append(forms, form)
	}
	return forms
}

func fill(l commands.Listed, shape []string, filler [2]string) Call {
	c := Call{Command: l.Name, Words: slices.Clone(shape), Writes: l.Has("write"), Guessed: true, Likeness: ByChance}
	next := filler[0]
	for place, word := range shape {
		switch word {
		case openKey:
			c.Words[place], c.Keys = keyWord, append(c.Keys, Key{Place: place, Fate: Other})
		case openWord:
			c.Words[place], next = next, filler[1]
		}
	}
	return c
}

// holding returns the call with the value in each of its keys.
func (c Call) holding(v Value) Call {
	for i := range c.Keys {
		c = c.Holding(i, v)
	}
	return c
}

// shapesOf prefers the documented arguments to the arity.
func shapesOf(l commands.Listed, docs resp.Value) (shapes [][]string) {
	name := strings.Split(l.Name, "|")
	arguments := field(docs, "arguments").Elems
	if len(arguments) == 0 {
		shapes = shapesByArity(l, name)
	} else {
		shapes = append(shapes, slices.Concat(name, wordsOf(arguments, -1)))
	}
	for i, argument := range arguments { // such as STORE key
		if isOptional(argument) && slices.Contains(wordsOfOne(argument), openKey) {
			shapes = append(shapes, slices.Concat(name, wordsOf(arguments, i)))
		}
	}
	shapes = slices.DeleteFunc(shapes, func(shape []string) bool { return len(shape) > mostWords || !slices.Contains(shape, openKey) })
	return shapes[:min(len(shapes), mostShapes)]
}

// shapesByArity has the shortest call, if its keys stand at fixed places.
func shapesByArity(l commands.Listed, name []string) (shapes [][]string) {
	least := max(l.Arity, -l.Arity)
	if l.Has("movablekeys") || least <= len(name) || least > mostWords || l.Keys.First < len(name) || l.Keys.Step < 1 || l.Keys.Step > mostWords {
		return nil
	}
	shape := slices.Concat(name, slices.Repeat([]string{openWord}, least-len(name)))
	for _, place := range commands.AppendKeys(nil, l.Keys, shape) {
		shape[place] = openKey
	}
	return [][]string{shape}
}

// wordsOf gives the arguments that are required, and the optional one at a place.
func wordsOf(arguments []resp.Value, optional int) (words []string) {
	for i, argument := range arguments {
		if !isOptional(argument) || i == optional {
			words = append(words, wordsOfOne(argument)...)
		}
	}
	return words
}

func wordsOfOne(argument resp.Value) (words []string) {
	if token := field(argument, "token").Text; token != "" {
		words = append(words, token)
	}
	inner := field(argument, "arguments").Elems
	switch field(argument, "type").Text {
	case "pure-token":
		return words
	case "key":
		return append(words, openKey)
	case "block":
		return append(words, wordsOf(inner, -1)...)
	case "oneof":
		return append(words, wordsOf(inner[:min(len(inner), 1)], 0)...)
	case "integer", "double":
		return append(words, "1")
	case "unix-time":
		return append(words, "4102444800000")
	case "pattern":
		return append(words, "*")
	}
	return append(words, openWord)
}

func isOptional(argument resp.Value) bool {
	return slices.ContainsFunc(field(argument, "flags").Elems, func(flag resp.Value) bool { return flag.Text == "optional" })
}

// field reads a reply that has names and values in turn.
func field(reply resp.Value, name string) resp.Value {
	for pair := range slices.Chunk(reply.Elems, 2) {
		if len(pair) == 2 && pair[0].Text == name {
			return pair[1]
		}
	}
	return resp.Value{}
}
