package fuzz

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

const (
	// One sequence in so many is twinned. It is long, since it may start two servers, and restart them.
	twinnedOneIn = 16
	twinnedMoves = 500
	otherDB      = "otherdb"
)

// twinKeys are three for each of three values.
var twinKeys = strings.Fields("a b c d e f g h k")

// twinGenerator draws a twinned sequence.
type twinGenerator struct {
	*generator
	homes  map[string]holding // what each key usually holds
	calls  []*calls.Call
	upsets []upset // those that this sequence may have
	// focus is a key that the next command should name.
	focus string
}

func (g *generator) twinned() sequence {
	t := twinGenerator{generator: g, homes: map[string]holding{}}
	t.multis, t.scripts = g.with(featureMulti, 2), g.with(featureScript, 3)
	t.chooseUpsets()
	t.chooseCalls()
	actions := slices.Concat(t.perhaps(cycleStops), t.perhaps(replicaJoins))
	for _, key := range t.keys {
		actions = append(actions, t.remake(key))
	}
	for range twinnedMoves {
		actions = append(actions, t.move()...)
	}
	actions = append(actions, t.perhaps(replicaAgrees)...)
	s := sequence{tick: g.tick, twinned: true}
	for _, a := range append(actions, t.lookAtAll()...) {
		longer := s.with(append(s.actions, a))
		if t.allowsAll(a) && !t.meetsKnownBug(longer, len(s.actions)) {
			s = longer
		}
	}
	return s
}

// allowsAll looks at what the twin is sent too, which may be other commands.
func (t *twinGenerator) allowsAll(a action) bool {
	sent := sequence{actions: append(a.calmed(), a)}.commands()
	return !slices.ContainsFunc(sent, func(c command) bool { return !t.allows(c) })
}

// chooseUpsets keeps the AOF apart from failovers: after a sync, a server rewrites its AOF in its own time.
func (t *twinGenerator) chooseUpsets() {
	t.upsets = []upset{keyExpires, deadlineWatch, fullMemory, settingChange}
	if t.oneIn(2) {
		t.upsets = append(t.upsets, fieldExpires)
	}
	if !t.oneIn(4) {
		t.upsets = append(t.upsets, cycleStops)
	}
	t.upsets = append(t.upsets, pick(t.generator,
		aofUpsets, []upset{rdbRestart}, replicaUpsets, append([]upset{rdbRestart}, replicaUpsets...), append([]upset{replicaReads, replicaAgrees}, aofUpsets...))...)
	t.upsets = lists.Without(t.upsets, func(u upset) bool { return t.lacks[string(u)] })
}

func (t *twinGenerator) may(u upset) bool { return slices.Contains(t.upsets, u) }

func (t *twinGenerator) perhaps(u upset) []action {
	if !t.may(u) {
		return nil
	}
	return []action{{upset: u}}
}

// chooseCalls takes a few values, so that the calls on each meet often.
func (t *twinGenerator) chooseCalls() {
	var chosen []holding
	if i := slices.IndexFunc(t.table.values, func(h holding) bool { return h.IsHash() }); i >= 0 && t.may(fieldExpires) {
		chosen = append(chosen, t.table.values[i])
	}
	for wanted := 1 + t.random.IntN(3); len(chosen) < wanted; {
		chosen = append(chosen, pick(t.generator, t.table.values...))
	}
	t.keys = twinKeys[:3*len(chosen)]
	for i, key := range t.keys {
		t.homes[key] = chosen[i/3]
	}
	isChosen := func(k calls.Key) bool {
		return slices.ContainsFunc(chosen, func(h holding) bool { return h.Name == k.Value.Name })
	}
	for i := range t.table.calls {
		c := &t.table.calls[i]
		switch {
		case t.lacks[c.Words[0]]:
		case takesAnyValue(c):
			t.calls = append(t.calls, c)
		case slices.ContainsFunc(c.Keys, isChosen) || !slices.ContainsFunc(c.Keys, func(k calls.Key) bool { return !k.Value.IsMissing() }):
			t.calls = append(t.calls, c, c)
		}
	}
}

func takesAnyValue(c *calls.Call) bool {
	row := commands.Lookup(c.Command)
	return row != nil && (row.Group == "generic" || row.Group == "server")
}

// move returns the next few actions.
func (t *twinGenerator) move() []action {
	key := pick(t.generator, t.keys...)
	switch roll := t.random.IntN(100); {
	case roll < 10:
		return []action{t.remake(key)}
	case roll < 17:
		return t.giveDeadline(key)
	case roll < 22:
		return t.expire(key)
	case roll < 24 && t.may(settingChange):
		setting := pick(t.generator, t.table.settings...)
		return []action{changeSetting(setting[0], pick(t.generator, setting[1:]...))}
	case roll < 26 && t.may(fullMemory):
		return t.overLimit()
	case roll < 34:
		return t.look(key)
	}
	return t.send()
}

func (t *twinGenerator) remake(key string) action {
	return action{commands: remaking(t.homes[key].Value, casefile.Variable(key))}
}

func (t *twinGenerator) giveDeadline(key string) []action {
	date := strconv.FormatInt(fixedDate+1000*t.random.Int64N(4), 10)
	if t.homes[key].IsHash() && !t.oneIn(3) {
		return t.lookAt(casefile.Variable(key), "HPEXPIREAT <key> "+date+" FIELDS 1 "+t.field())
	}
	return t.lookAt(casefile.Variable(key), "PEXPIREAT <key> "+date)
}

func (t *twinGenerator) field() string {
	return pick(t.generator, calls.DoomedField, calls.DoomedField, calls.OtherField)
}

// expire lets a key or a field expire, often upsets the server before anything has reclaimed it, and then uses the key.
func (t *twinGenerator) expire(key string) (actions []action) {
	switch {
	case t.may(fieldExpires) && t.homes[key].IsHash() && !t.oneIn(4):
		actions = append(actions, expireField(casefile.Variable(key), t.field()))
	case t.may(keyExpires):
		actions = append(actions, expireKey(casefile.Variable(key)))
	}
	if t.may(replicaReads) && t.oneIn(3) {
		for range 8 {
			t.focus = key
			if c, found := t.call(func(c *calls.Call) bool { return !c.Writes && len(c.Before) == 0 }); found {
				actions = append(actions, action{upset: replicaReads, commands: []command{c}, multi: blocks(c.name)})
			}
		}
	}
	if u := pick(t.generator, failover, aofRestart, rewriteRestart, rdbRestart, replicaAgrees); t.may(u) && t.oneIn(3) {
		actions = append(actions, action{upset: u})
		if t.oneIn(2) {
			actions = append(actions, t.lookAtAll()...)
		}
	}
	t.focus = key
	return slices.Concat(actions, t.send(), t.look(key))
}

func (t *twinGenerator) overLimit() []action {
	c, found := t.call(func(c *calls.Call) bool { return c.Grows && len(c.Keys) <= len(t.keys) })
	if !found {
		return nil
	}
	var names []string
	for _, i := range t.random.Perm(len(t.keys))[:len(c.call.Keys)] {
		names = append(names, t.keys[i])
	}
	a := action{upset: fullMemory, commands: []command{commandOf(c.call, names)}}
	if t.scripts && fitsInScript(c.call) && t.oneIn(2) {
		a.script = &script{caller: "call"}
	}
	return slices.Concat([]action{a}, t.look(names[0]), lists.Map(names, t.remake))
}

// send returns one call, or a few in a transaction or a script.
func (t *twinGenerator) send() []action {
	var a action
	count, fits := 1, func(c *calls.Call) bool { return !blocks(c.Words[0]) }
	switch {
	case t.multis && t.oneIn(5):
		a.multi, count, fits = true, 1+t.random.IntN(4), func(c *calls.Call) bool { return len(c.Before) == 0 && !c.MayFail }
	case t.scripts && t.oneIn(5):
		a.script, count, fits = &script{caller: "pcall"}, 1+t.random.IntN(2), fitsInScript
	}
	for range count {
		if c, found := t.call(fits); found {
			a.commands = append(a.commands, c)
		}
	}
	switch {
	case a.commands == nil:
		return nil
	case len(a.commands[0].call.Before) > 0:
		a.commands = append(requestsAsCommands(a.commands[0].call.Before, casefile.Word{}), a.commands[0])
	case len(a.commands) == 1 && a.commands[0].call.Writes && !a.commands[0].call.Guessed && t.may(deadlineWatch):
		a = t.watched(a)
	}
	return []action{a}
}

func fitsInScript(c *calls.Call) bool {
	return len(c.Before) == 0 && !c.MayFail && !c.Guessed && !commands.Lookup(c.Words[0]).Is(commands.NoScript|commands.Blocks)
}

// call draws one that fits, and that can name the key in focus.
func (t *twinGenerator) call(fits func(*calls.Call) bool) (_ command, found bool) {
	const tries = 20
	focus := t.focus
	t.focus = ""
	for range tries {
		if len(t.calls) == 0 {
			break
		}
		c := pick(t.generator, t.calls...)
		names := lists.Map(c.Keys, func(k calls.Key) string { return t.keyFor(c, k) })
		place := t.random.IntN(len(names))
		if focus != "" {
			names[place] = focus
		}
		if fits(c) && (focus == "" || t.suits(c, c.Keys[place], focus)) && (!blocks(c.Words[0]) || !t.lacks[featureMulti]) {
			return commandOf(c, names), true
		}
	}
	return command{}, false
}

func (t *twinGenerator) suits(c *calls.Call, k calls.Key, key string) bool {
	return takesAnyValue(c) || k.Value.IsMissing() || k.Fate == calls.Replaced || t.homes[key].Name == k.Value.Name
}

// keyFor now and then names a key of another type.
func (t *twinGenerator) keyFor(c *calls.Call, k calls.Key) string {
	if suited := lists.Without(t.keys, func(key string) bool { return !t.suits(c, k, key) }); len(suited) > 0 && !t.oneIn(12) {
		return pick(t.generator, suited...)
	}
	return pick(t.generator, t.keys...)
}

// look reads a key's deadline, and its value if that is still of its usual type.
func (t *twinGenerator) look(key string) []action {
	name, home := casefile.Variable(key), t.homes[key]
	words, likeness := calls.Reader(home.kind, name.Text)
	read := requestsAsCommands([][]string{words}, name)[0]
	read.call = &calls.Call{Likeness: likeness}
	actions := []action{{commands: []command{t.deadlineOf(name)}}, {commands: []command{read}}}
	if home.IsHash() {
		actions = append(actions, t.lookAt(name, "HPEXPIRETIME <key> FIELDS 2 "+calls.DoomedField+" "+calls.OtherField)...)
	}
	return actions
}

func (t *twinGenerator) lookAtAll() (actions []action) {
	for _, key := range t.keys {
		actions = slices.Concat(actions, t.lookAt(casefile.Variable(key), "TYPE <key>"), t.look(key))
	}
	return actions
}
