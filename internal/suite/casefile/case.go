// Package casefile reads and writes conformance cases. A case is a rule, then
// a transcript:
//
//	case expire/sets-a-ttl
//	rule EXPIRE gives a key a TTL in seconds.
//	SET $a 1      => OK
//	EXPIRE $a 100 => 1
//	wait 20ms
//	PTTL $a       => pttl 99980
//
// A transcript is written as if commands took no time and waits took exactly
// theirs. The runner measures how far it fell behind, and allows for that.
// docs/cases.md has the whole grammar.
package casefile

import (
	"regexp"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/release"
)

// Case is one rule and the transcript that checks it.
type Case struct {
	ID         string
	Rule       string
	Since      release.Since // empty when every version must pass
	Dedicated  bool          // it must have the server to itself, though no command shows that
	Disposable bool          // it may stop the server or change it for good, so the server must end with the run
	Slack      time.Duration // a mismatch proves nothing once the run is this far behind; 0 for no limit
	Repeat     int           // how many times it must pass; 0 means once
	Servers    []Server      // those that it starts for itself; with none, it runs on the target
	Steps      []Step
	Source     string // FILE:LINE
}

// Op is what a step does.
type Op int

// The kinds of step.
const (
	Command Op = iota // send Args, and judge the reply
	Wait              // sleep for Duration
	Config            // change settings; Args holds names and values in turn
	Listen            // start to collect keyspace events for the case's keys
	Events            // judge the events of the key Args[0] since they were last judged
	Receive           // judge the next message or invalidation on a connection
	Count             // judge how far the figure Args[0] has risen during the case
	Figure            // judge the figure Args[0], which the server reports of itself
	Reply             // judge the reply to the connection's Detached command
	Fill              // send the command Args[1:] as many times as Args[0] says
	Limit             // set maxmemory by the memory in use, and wait until the server fits
	Audit             // hold INFO's counts against the data, before and after every deadline has passed

	Attach   // make the server a replica of the server Args[0], and wait until it has synced
	CatchUp  // wait until it has applied all that the server Args[0] has done
	Pause    // freeze its process
	Resume   // let it go on
	Stop     // kill it
	Start    // start it again on its files, with the settings in Args
	Rewrite  // rewrite its AOF, and wait for that
	Snapshot // note all that it holds
	Compare  // judge what it holds against the server Args[0], or else the snapshot
	Record   // start to read what it sends to replicas and adds to its AOF
	Logged   // judge that, since it was last judged; with the argument "verbatim", UNLINK is not read as DEL
)

// Step is one line of a transcript.
type Step struct {
	Op         Op
	Server     string // one of the case's own; empty for the first
	Conn       int    // 0 is the case's first connection, written @1 or not at all
	Eventually bool   // repeat the step until it holds
	Detached   bool   // a command, written after "send", whose reply a later step judges
	Args       []Word
	Duration   time.Duration
	Want       []Alternative // empty accepts anything but an error
}

// Alternative is one acceptable reply. A server that matches a named variant
// must keep to it for the rest of the case.
type Alternative struct {
	Variant string
	Pattern Pattern
}

// Word is an argument, or the text of an expected string.
type Word struct {
	Text     string
	Template bool // Text holds variables such as $a, and no space or quote
}

var variable = regexp.MustCompile(`\$(now(ms)?[+-][0-9]+|[A-Za-z][A-Za-z0-9]*)`)

// Literal is a word that stands for exactly these bytes.
func Literal(text string) Word { return Word{Text: text} }

// Variable is the word $name: a key of the case's own, or a built-in such as
// "db" or "nowms+500".
func Variable(name string) Word { return Word{Text: "$" + name, Template: true} }

// Expand replaces each variable by its value.
func (w Word) Expand(value func(name string) string) string {
	if !w.Template {
		return w.Text
	}
	return variable.ReplaceAllStringFunc(w.Text, func(found string) string { return value(found[1:]) })
}

// Name is a command step's command in upper case, and "" for other steps.
func (s Step) Name() string {
	if s.Op != Command {
		return ""
	}
	return strings.ToUpper(s.Args[0].Text)
}

// Texts are the step's words as they are written, variables and all.
func (s Step) Texts() []string {
	texts := make([]string, len(s.Args))
	for i, arg := range s.Args {
		texts[i] = arg.Text
	}
	return texts
}

// EachPattern visits every pattern of the step, and those within them.
func (s Step) EachPattern(visit func(Pattern)) {
	var walk func(Pattern)
	walk = func(p Pattern) {
		visit(p)
		for _, elem := range p.Elems {
			walk(elem)
		}
	}
	for _, want := range s.Want {
		walk(want.Pattern)
	}
}
