package workloads

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/workloads/internal/draw"
)

// A Command describes one of the commands that an Encoder writes.
type Command struct {
	Name    string // such as GET; several commands may share one
	Read    bool   // it only fetches a value or asks about one
	Lookups commands.Lookups
	// Replies is 1, or more for a transaction, whose name is MULTI.
	Replies  int
	ReadOnly bool // a replica can serve it
	Script   bool // it runs a script, which can reach any key
}

// An Encoder writes calls as commands, with every key under one prefix. It is
// safe for concurrent use.
type Encoder struct {
	prefix string
	forms  []form // by Call.Command
}

// A form is a command with all its fixed bytes encoded in advance.
type form struct {
	*command
	timed, untimed plan
	keyHead        string // a key up to its number
	digits         int    // of that number; 0 in a replay, where it varies
	tagDigits      int    // how many of the last digits are a hash tag, or 0
	store          int    // the command that fills
	valueSalt      uint64 // tells the values of its group from those of another
	freshValues    bool   // each write has a new value; or else each key has one
}

type plan struct {
	args  []arg
	steps []step
	tail  []byte
	// whole is the command with a key of zeros, if nothing else in it varies.
	whole []byte
}

// A step is fixed bytes, and then an argument that varies.
type step struct {
	fixed []byte
	arg   arg
}

// Encoder returns the encoder of the workload's calls.
func (w *Workload) Encoder(prefix string) *Encoder { return w.encoder(prefix, false) }

// ClusterEncoder is Encoder for a cluster. Where a group has a command of several keys, the last
// digits of its keys are a hash tag, and a command's further keys are moved to the tag of its first.
func (w *Workload) ClusterEncoder(prefix string) *Encoder { return w.encoder(prefix, true) }

func (w *Workload) encoder(prefix string, cluster bool) *Encoder {
	const mostTagDigits = 3
	e := &Encoder{prefix: prefix}
	for _, c := range w.commands {
		f := form{command: c, keyHead: c.group.keyHead(prefix), digits: c.group.keyDigits(), store: c.group.store.index}
		f.valueSalt, f.freshValues = uint64(draw.New(0, uint64(c.group.index))), !c.group.comparesValues()
		if cluster && slices.ContainsFunc(c.group.commands, func(c *command) bool { return c.keys > 1 || c.suffixed }) {
			f.tagDigits = max(min(f.digits-1, mostTagDigits), 1)
		}
		e.add(f)
	}
	return e
}

// Scripts returns the text of those that the server must have loaded, for EVALSHA.
func (e *Encoder) Scripts() (texts []string) {
	for _, f := range e.forms {
		for _, c := range f.plain() {
			if c.script != nil && c.script.load != "" && !slices.Contains(texts, c.script.load) {
				texts = append(texts, c.script.load)
			}
		}
	}
	return texts
}

// ReplayEncoder returns the encoder of the calls that [Request.Call] makes. A
// key is the prefix and its number, padded to its size where that is longer.
func ReplayEncoder(prefix string) *Encoder {
	e := &Encoder{prefix: prefix}
	for _, template := range []string{
		Read:    "GET $key",
		Write:   defaultStore,
		Add:     defaultStore + " NX",
		Replace: defaultStore + " XX",
		Update:  "SET $key $value KEEPTTL",
		Delete:  "DEL $key",
		Expire:  "PEXPIRE $key $ttl_ms",
		Persist: "PERSIST $key",
	} {
		e.add(form{command: builtIn(template), store: int(Write)})
	}
	return e
}

const defaultStore = "SET $key $value PX $ttl_ms"

func builtIn(template string) *command {
	c, err := parseCommand(template, nil)
	if err != nil {
		panic(err)
	}
	return c
}

func (e *Encoder) add(f form) {
	f.timed, f.untimed = f.plan(f.args), f.plan(f.command.untimed)
	e.forms = append(e.forms, f)
}

func (f *form) plan(args []arg) plan {
	p := plan{args: args}
	if f.parts == nil {
		p.tail = resp.AppendHeader(nil, resp.Array, int64(len(args)))
	}
	for _, a := range args {
		switch {
		case a.kind == startArg:
			p.tail = resp.AppendHeader(p.tail, resp.Array, int64(a.n))
			continue
		case a.kind == literalArg:
			p.tail = resp.AppendBulk(p.tail, a.text)
			continue
		case a.kind == keyArg && f.digits > 0:
			length := len(f.appendNumber([]byte(f.keyHead), 0)) + len(a.suffix)
			p.tail = append(resp.AppendHeader(p.tail, resp.Bulk, int64(length)), f.keyHead...)
		}
		p.steps, p.tail = append(p.steps, step{p.tail, a}), []byte(a.suffix+"\r\n")
	}
	if len(p.steps) == 1 && p.steps[0].arg.kind == keyArg && f.digits > 0 && f.tagDigits == 0 {
		p.whole = append(appendPadded(slices.Clone(p.steps[0].fixed), 0, f.digits), p.tail...)
	}
	return p
}

// tags is how many hash tags the keys have.
func (f *form) tags() uint64 { return uint64(math.Pow10(min(f.tagDigits, f.digits-1))) }

func (f *form) appendNumber(dst []byte, key uint64) []byte {
	if f.tagDigits == 0 {
		return appendPadded(dst, key, f.digits)
	}
	tags := f.tags()
	dst = append(appendPadded(dst, key/tags, max(f.digits-f.tagDigits, 1)), '{')
	return append(appendPadded(dst, key%tags, f.tagDigits), '}')
}

// turnTo makes a call stand for one of its keys, given the call as it was at first.
func (f *form) turnTo(key *arg, call, first *Call) {
	if !key.further {
		call.Key, call.ValueSize, call.TTL = first.Key, first.ValueSize, first.TTL
		return
	}
	f.group.advance(call)
	if f.tagDigits > 0 {
		tags := f.tags()
		call.Key += first.Key%tags - call.Key%tags
		if call.Key > f.group.pattern.highest() {
			call.Key -= tags
		}
		call.ValueSize, call.TTL = f.group.item(call.Key)
	}
}

func (f *form) planFor(call *Call) *plan {
	if call.TTL == 0 {
		return &f.untimed
	}
	return &f.timed
}

// Commands returns the commands, indexed by Call.Command.
func (e *Encoder) Commands() []Command {
	all := make([]Command, len(e.forms))
	for i, f := range e.forms {
		all[i] = Command{Name: f.name, Read: f.op == Read, Lookups: f.lookups, Replies: 1, ReadOnly: f.readOnly}
		all[i].Script = slices.ContainsFunc(f.plain(), func(c *command) bool { return c.script != nil })
		if f.parts != nil {
			all[i].Replies = len(f.parts) + 2 // and MULTI and EXEC
		}
	}
	return all
}

// Fill returns the write that follows a miss of a call that has Fill set.
func (e *Encoder) Fill(call Call) Call {
	call.Command, call.Fill = e.forms[call.Command].store, false
	return call
}

// Append appends the call in RESP. It allocates only to grow dst.
func (e *Encoder) Append(dst []byte, call Call) []byte { return e.AppendFrom(dst, &call) }

// AppendFrom is Append without the copy. It does not change the call.
func (e *Encoder) AppendFrom(dst []byte, call *Call) []byte {
	f := &e.forms[call.Command]
	p := f.planFor(call)
	if p.whole == nil {
		return e.appendSteps(dst, f, p, call)
	}
	dst = append(dst, p.whole...)
	end := len(dst) - len(p.tail)
	putDigits(dst[end-f.digits:end], call.Key)
	return dst
}

func (e *Encoder) appendSteps(dst []byte, f *form, p *plan, first *Call) []byte {
	turned, numbers, values := *first, ^first.state.Rand, first.state.Rand
	call := &turned
	for i := range p.steps {
		s := &p.steps[i]
		dst = append(dst, s.fixed...)
		switch {
		case s.arg.kind == valueArg:
			dst = f.appendValue(resp.AppendHeader(dst, resp.Bulk, int64(call.ValueSize)), call, &values)
		case s.arg.kind != keyArg:
			var buffer [20]byte
			digits := strconv.AppendUint(buffer[:0], s.arg.number(call, &numbers), 10)
			dst = resp.AppendHeader(dst, resp.Bulk, int64(len(s.arg.lead())+len(digits)))
			dst = append(append(dst, s.arg.lead()...), digits...)
		case f.digits == 0:
			dst = resp.AppendHeader(dst, resp.Bulk, int64(len(e.prefix)+e.replayDigits(call)))
			dst = e.AppendKey(dst, *call)
		default:
			f.turnTo(&s.arg, call, first)
			dst = f.appendNumber(dst, call.Key)
		}
	}
	return append(dst, p.tail...)
}

// Args returns the call as words, for a client library. A transaction's commands follow one another.
func (e *Encoder) Args(call Call) []string {
	f := &e.forms[call.Command]
	p, first, numbers, values := f.planFor(&call), call, ^call.state.Rand, call.state.Rand
	words := make([]string, 0, len(p.args))
	for _, a := range p.args {
		switch a.kind {
		case startArg:
		case literalArg:
			words = append(words, a.text)
		case keyArg:
			f.turnTo(&a, &call, &first)
			words = append(words, string(e.AppendKey(nil, call))+a.suffix)
		case valueArg:
			words = append(words, string(f.appendValue(nil, &call, &values)))
		default:
			words = append(words, a.lead()+strconv.FormatUint(a.number(&call, &numbers), 10))
		}
	}
	return words
}

// AppendKey appends the name of the call's first key, which picks its cluster slot.
func (e *Encoder) AppendKey(dst []byte, call Call) []byte {
	if f := &e.forms[call.Command]; f.digits > 0 {
		return f.appendNumber(append(dst, f.keyHead...), call.Key)
	}
	return appendPadded(append(dst, e.prefix...), call.Key, e.replayDigits(&call))
}

func (e *Encoder) replayDigits(call *Call) int {
	return max(int(call.state.KeySize)-len(e.prefix), countDigits(call.Key))
}

func (a *arg) lead() string {
	if a.kind == randArg {
		return a.text
	}
	return ""
}

func (a *arg) number(call *Call, r *draw.Rand) uint64 {
	switch a.kind {
	case secondsArg:
		return uint64(wholeSeconds(call.TTL) / time.Second)
	case millisArg:
		return uint64(call.TTL / time.Millisecond)
	default:
		return r.Below(a.n)
	}
}
