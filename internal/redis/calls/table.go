package calls

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

//go:embed calls.txt
var text string

type sections struct {
	values    []Value
	readers   map[string]Reading
	commands  []string
	byCommand map[string][]Call
	calls     []Call
	leftOut   map[string]string
}

var table = sync.OnceValue(func() *sections {
	s := &sections{readers: map[string]Reading{}, byCommand: map[string][]Call{}, leftOut: map[string]string{}}
	var section string
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = line
		default:
			if err := s.add(section, line); err != nil {
				panic(fmt.Errorf("calls.txt: %s: %w", line, err)) // the file is part of the program, and every test reads it
			}
		}
	}
	return s
})

var likenesses = map[string]Likeness{"any-order": AnyOrder, "by-chance": ByChance}

func (s *sections) add(section, line string) error {
	words, err := resp.SplitWords(line)
	if err != nil {
		return err
	}
	switch section {
	case "[values]":
		s.values = append(s.values, Value{words[0], split(words[1:], ";")})
	case "[readers]":
		parts := split(words[1:], "|")
		s.readers[words[0]] = Reading{Words: parts[0], Likeness: likenesses[strings.Join(slices.Concat(parts[1:]...), " ")]}
	case "[left out]":
		s.leftOut[words[0]] = strings.Join(words[1:], " ")
	default:
		return s.addCall(words)
	}
	return nil
}

func (s *sections) addCall(words []string) error {
	parts := split(words, "|")
	requests := split(parts[0], ";")
	last := len(requests) - 1
	row := commands.Find(requests[last])
	if row == nil {
		return fmt.Errorf("the table of commands lacks %s", requests[last][0])
	}
	c := Call{Command: row.Name, Before: requests[:last], Words: requests[last], Writes: row.Is(commands.Writes), Grows: row.Is(commands.Grows)}
	for _, mark := range slices.Concat(parts[1:]...) {
		switch mark {
		case "no-growth":
			c.Grows = false
		case "grows":
			c.Writes, c.Grows = true, true
		case "counts-dead":
			c.CountsDead = true
		case "may-fail":
			c.MayFail = true
		case "any-order", "by-chance":
			c.Likeness = likenesses[mark]
		default:
			return fmt.Errorf("%s is no mark", mark)
		}
	}
	for place, word := range c.Words {
		if !strings.HasPrefix(word, "$") || strings.HasPrefix(word, "$.") || word == OtherDB {
			continue
		}
		var pattern string
		if star := strings.Index(word, "*"); star >= 0 {
			word, pattern = word[:star], word[star:]
		}
		name := strings.TrimRight(word[1:], "!?")
		key := Key{Place: place, pattern: pattern, Fate: map[string]Fate{"!": Replaced, "?": Other}[word[1+len(name):]]}
		if i := slices.IndexFunc(s.values, func(v Value) bool { return v.Name == name }); i >= 0 {
			key.Value = s.values[i]
		} else if name != "none" {
			return fmt.Errorf("%s is no value", name)
		}
		c.Keys = append(c.Keys, key)
	}
	if s.byCommand[c.Command] == nil {
		s.commands = append(s.commands, c.Command)
	}
	s.calls, s.byCommand[c.Command] = append(s.calls, c), append(s.byCommand[c.Command], c)
	return nil
}

func split(words []string, separator string) (parts [][]string) {
	for {
		i := slices.Index(words, separator)
		if i < 0 {
			return append(parts, words)
		}
		parts, words = append(parts, words[:i]), words[i+1:]
	}
}
