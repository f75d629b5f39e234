package fuzz

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// sequence is what the generator draws and the shrinker cuts down. Whatever is
// taken out of it, the rest is still a valid sequence.
type sequence struct {
	tick    time.Duration // the length of each wait, of which each short TTL is a multiple
	actions []action
	// twinned says that the server's own replies to its twin are expected, and not the reference's.
	twinned bool
}

func (s sequence) with(actions []action) sequence {
	s.actions = actions
	return s
}

// action is a few commands that are sent together, or else a directive.
type action struct {
	directive casefile.Step // unless its Op is Command
	commands  []command
	conn      int
	multi     bool
	script    *script
	// unjudged accepts any reply, and leaves the action to the checks that need no oracle.
	unjudged bool
	upset    upset     // only in a twinned sequence
	looks    []command // of a deadlineWatch
}

type command struct {
	name  string
	parts []part
	cut   bool        // its last word is left off
	call  *calls.Call // for one from the server's table
}

type part struct {
	words    []word
	optional bool
	// oddity says how the part is muddled, and plain is the part as it should be.
	oddity string
	plain  *part
}

type word struct {
	casefile.Word
	role role
	// oddity names what is unusual about the word, for all commands alike.
	oddity string
	// unusual marks a name or a value that is allowed, but not plain text.
	unusual bool
	// plain, if not nil, is a more ordinary word that could stand in its place.
	plain *word
}

type role int

const (
	other role = iota
	key
	longTime
	shortTime
)

// Features other than commands and oddities.
const (
	featureWait    = "waits"
	featureEvents  = "keyspace events"
	featureLimit   = "maxmemory"
	featureLFU     = "LFU counters"
	featureRESP3   = "HELLO"
	featureMulti   = "MULTI"
	featureScript  = "EVAL"
	featureFlags   = "script flags"
	featureUnusual = "unusual names and values"
	featureAudit   = "the audit of counts"
	featureDates   = "Unix times"
	featureRisky   = "fields' deadlines, unusual names and values, and muddled keywords"
	missingWord    = "a missing argument"
)

func (c command) words() (words []word) {
	for _, p := range c.parts {
		words = append(words, p.words...)
	}
	if c.cut && len(words) > 0 {
		return words[:len(words)-1]
	}
	return words
}

// args writes the command under the given name.
func (c command) args(name string) []casefile.Word {
	args := literals(name)
	for _, w := range c.words() {
		args = append(args, w.Word)
	}
	return args
}

func (c command) texts() []string {
	texts := []string{c.name}
	for _, w := range c.words() {
		texts = append(texts, w.Text)
	}
	return texts
}

func (c command) oddities() (oddities []string) {
	for _, w := range c.words() {
		if w.oddity != "" {
			oddities = append(oddities, w.oddity)
		}
	}
	for _, p := range c.parts {
		if p.oddity != "" {
			oddities = append(oddities, p.oddity)
		}
	}
	if c.cut {
		oddities = append(oddities, missingWord)
	}
	return oddities
}

// options names each optional keyword with its command, such as SET KEEPTTL.
func (c command) options() (options []string) {
	for _, p := range c.parts {
		if p.optional && len(p.words) > 0 && isKeyword(p.words[0]) {
			options = append(options, c.name+" "+p.words[0].Text)
		}
	}
	return options
}

// hasDate reports whether the command holds a time that is reckoned from the server's clock.
func (c command) hasDate() bool {
	return slices.ContainsFunc(c.words(), func(w word) bool { return w.Template && (w.role == longTime || w.role == shortTime) })
}

// misshapen reports whether words are missing or in excess, so that an error may name the command.
func (c command) misshapen() bool {
	return slices.ContainsFunc(c.oddities(), func(oddity string) bool { return oddity == missingWord || oddity == extraWord || isMuddled(oddity) })
}

func (c command) has(roles ...role) bool {
	return slices.ContainsFunc(c.words(), func(w word) bool { return slices.Contains(roles, w.role) })
}

func (s sequence) commands() (all []command) {
	for _, a := range s.actions {
		all = append(all, a.commands...)
	}
	return all
}

func (s sequence) hasWord(roles ...role) bool {
	return slices.ContainsFunc(s.commands(), func(c command) bool { return c.has(roles...) })
}

func (s sequence) hasDirective(op casefile.Op) bool {
	return slices.ContainsFunc(s.actions, func(a action) bool { return a.directive.Op == op })
}

// slack is how far a run may fall behind before a reply could rightly change.
func (s sequence) slack() time.Duration {
	const roundingOfClocks = 5 * time.Millisecond
	if s.hasWord(shortTime) {
		return s.tick - roundingOfClocks
	}
	return longTimeGap / 2
}

// steps writes the action, with each command under the name that rename gives it.
func (a action) steps(rename func(command) string) []casefile.Step {
	if a.directive.Op != casefile.Command {
		return []casefile.Step{a.directive}
	}
	var lines [][]casefile.Word
	for _, c := range a.commands {
		lines = append(lines, c.args(rename(c)))
	}
	if a.script != nil {
		lines = [][]casefile.Word{a.script.eval(lines, a.keys())}
	}
	if a.multi {
		lines = slices.Concat([][]casefile.Word{literals("MULTI")}, lines, [][]casefile.Word{literals("EXEC")})
	}
	steps := make([]casefile.Step, len(lines))
	for i, line := range lines {
		steps[i] = casefile.Step{Conn: a.conn, Args: line}
	}
	return steps
}

// keys has one for each place that names a key.
func (c command) keys() (keys []casefile.Word) {
	for _, w := range c.words() {
		if w.role == key {
			keys = append(keys, w.Word)
		}
	}
	return keys
}

func (a action) keys() []casefile.Word { return lists.Distinct(lists.Map(a.commands, command.keys)...) }

// script runs the commands that its arguments spell out. So there are few
// distinct scripts, which matters to a server that keeps each one for ever.
type script struct {
	shebang string
	caller  string // call or pcall
	numbers bool   // small integers are passed as Lua numbers
}

func (s *script) eval(lines [][]casefile.Word, keys []casefile.Word) []casefile.Word {
	var calls []string
	first := 1
	for _, line := range lines {
		calls = append(calls, "redis."+s.caller+"(unpack(ARGV,"+strconv.Itoa(first)+","+strconv.Itoa(first+len(line)-1)+"))")
		first += len(line)
	}
	source := "return {" + strings.Join(calls, ", ") + "}"
	if s.numbers {
		source = "for i,v in ipairs(ARGV) do if #v<8 and v:find('^[1-9]%d*$') then ARGV[i]=tonumber(v) end end " + source
	}
	if s.shebang != "" {
		source = s.shebang + "\n" + source
	}
	return slices.Concat(literals("EVAL", source, strconv.Itoa(len(keys))), keys, slices.Concat(lines...))
}

func literals(texts ...string) []casefile.Word {
	words := make([]casefile.Word, len(texts))
	for i, text := range texts {
		words[i] = casefile.Literal(text)
	}
	return words
}

func configure(pairs ...string) action {
	return action{directive: casefile.Step{Op: casefile.Config, Args: literals(pairs...)}}
}
