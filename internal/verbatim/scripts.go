package verbatim

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
)

// scripts are a capture's, by their digests. A function is by its name.
type scripts map[string]*script

type script struct {
	text  string // empty if the capture does not show it
	calls int64
	// undeclared says that it names keys that are not among its KEYS.
	undeclared bool
	uses       map[string]*commands.Command
	// sent and digest are what takes its place, by the prefix of its database.
	sent map[string]variant
}

type variant struct{ text, digest string }

func variantOf(text string) variant {
	sum := sha1.Sum([]byte(text))
	return variant{text, hex.EncodeToString(sum[:])}
}

// of returns the script that a command runs or loads, or nil.
func (all scripts) of(c *command) *script {
	var name, text string
	switch {
	case c.row != nil && c.row.Name == "SCRIPT|LOAD":
		text = c.Words[2]
	case !c.is(commands.Script):
		return nil
	case c.row.Name == "EVAL" || c.row.Name == "EVAL_RO":
		text = c.Words[1]
	default:
		name = strings.ToLower(c.Words[1])
	}
	if name == "" {
		name = variantOf(text).digest
	}
	if all[name] == nil {
		all[name] = &script{uses: map[string]*commands.Command{}, sent: map[string]variant{}}
	}
	if text != "" {
		all[name].text = text
	}
	return all[name]
}

func (all scripts) meet(c *command) {
	s := all.of(c)
	if s == nil || !c.is(commands.Script) {
		return
	}
	s.calls++
	s.sent[prefixIn("", c.DB)] = variant{}
	declared := c.keys()
	for _, inner := range c.inner {
		if inner.row == nil {
			continue
		}
		s.uses[inner.Words[0]] = inner.row
		for _, place := range inner.keys() {
			s.undeclared = s.undeclared || !slices.ContainsFunc(declared, func(i int) bool { return c.Words[i] == inner.Words[place] })
		}
	}
}

// Scripts returns the texts that a server must have loaded before the replay.
func (p *Plan) Scripts() (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(p.scripts)) {
		s := p.scripts[name]
		for database := range s.sent {
			switch {
			case s.text == "":
				s.sent[database] = variantOf(standIn)
			case s.undeclared:
				s.sent[database] = variantOf(s.confinedTo(p.prefix + database))
			default:
				s.sent[database] = variantOf(s.text)
			}
			texts = append(texts, s.sent[database].text)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// standIn runs the commands in its arguments, each of which follows its number of words.
const standIn = `local i = 1
while i <= #ARGV do
  local last = i + ARGV[i]
  redis.pcall(unpack(ARGV, i + 1, last))
  i = last + 1
end`

// confinedTo returns the text of a script that builds names of its own. It sees its KEYS
// as they were, and the prefix is put before each key as it calls a command.
func (s *script) confinedTo(prefix string) string {
	var layouts []string
	for _, name := range slices.Sorted(maps.Keys(s.uses)) {
		if l := s.uses[name].Keys; l != (commands.Layout{First: 1, Last: 1, Step: 1}) {
			layouts = append(layouts, fmt.Sprintf("[%q]={%d,%d,%d,%d,%t}", name, l.First, l.Last, max(l.Step, 1), l.Count, l.Streams))
		}
	}
	var bytes []string
	for _, b := range []byte(prefix) {
		bytes = append(bytes, strconv.Itoa(int(b)))
	}
	flags, body := "", s.text
	if strings.HasPrefix(body, "#!") {
		flags, body, _ = strings.Cut(body, "\n")
		flags += "\n"
	}
	return flags + fmt.Sprintf(confinement, strings.Join(bytes, ","), strings.Join(layouts, ",")) + body + "\nend)()"
}

const confinement = `local prefix, layouts = string.char(%s), {%s}
local function confined(call)
  return function(...)
    local words = {...}
    local first, last, step, counted, streams = unpack(layouts[words[1]:upper()] or {1, 1, 1, 0})
    local function rename(from, to)
      for i = from + 1, math.min(to + 1, #words), step do words[i] = prefix .. words[i] end
    end
    if first > 0 then rename(first, last < 0 and #words + last or last) end
    if counted > 0 then rename(counted + 1, counted + words[counted + 1] * step) end
    for i = 2, streams and #words or 0 do
      if tostring(words[i]):upper() == 'STREAMS' then rename(i, i + (#words - i) / 2 - 1) break end
    end
    return call(unpack(words))
  end
end
local redis = setmetatable({call = confined(redis.call), pcall = confined(redis.pcall)}, {__index = redis})
local server, renamed = redis, KEYS
local KEYS = {}
for i, key in ipairs(renamed) do KEYS[i] = key:sub(#prefix + 1) end
return (function()
`

// call takes the words of a script's call, with its KEYS renamed, and returns those to send.
func (all scripts) call(p *Plan, c *command, words []string, sent time.Time) []string {
	s := all.of(c)
	v := s.sent[prefixIn("", c.DB)]
	if s.text != "" {
		if words[1] = v.digest; !strings.HasPrefix(c.row.Name, "EVALSHA") {
			words[1] = v.text
		}
		return words
	}
	const beforeKeys = 3
	words = words[:beforeKeys+len(c.keys())]
	if words[0], words[1] = "EVALSHA", v.digest; c.is(commands.Reads) {
		words[0] = "EVALSHA_RO"
	}
	for _, inner := range c.inner {
		if inner.confined() {
			renamed, _ := p.renamed(inner, sent)
			words = append(append(words, strconv.Itoa(len(renamed))), renamed...)
		}
	}
	return words
}

func (all scripts) caveats() (caveats []string) {
	var unknown, confined int64
	for _, s := range all {
		if s.text == "" {
			unknown += s.calls
		} else if s.undeclared {
			confined += s.calls
		}
	}
	if unknown > 0 {
		caveats = append(caveats, fmt.Sprintf("the capture lacks the text of the scripts or functions of %d calls, so another script sent the commands that each did: "+
			"to have the text, begin the capture before the clients connect", unknown))
	}
	if confined > 0 {
		caveats = append(caveats, fmt.Sprintf("the scripts of %d calls build names of keys, so they were wrapped to add the run's prefix, which costs the server a little", confined))
	}
	return caveats
}
