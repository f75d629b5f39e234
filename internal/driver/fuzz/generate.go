package fuzz

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/suite/casefile"
)

const (
	usualTick = 150 * time.Millisecond
	// slowTick lets TTLs in seconds run out, and gives a busy machine more room.
	slowTick = time.Second
)

// generator draws one sequence. Each sequence uses only some of the commands
// and features, so that those meet often, and so that a fault in one does not
// hide the faults of the others.
type generator struct {
	*repertoire
	random *rand.Rand
	tick   time.Duration

	keys, members []string
	families      family
	forms         []*form // each as often as its weight

	boundaries, malformed, unusual   bool
	multis, scripts, limits, listens bool
	waits, waited                    int
	usedTimes                        map[int]bool
}

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// with decides whether the sequence has a feature.
func (g *generator) with(feature string, odds int) bool { return g.oneIn(odds) && !g.lacks[feature] }

func (r *repertoire) newGenerator(seed, number uint64, tick time.Duration) *generator {
	return &generator{repertoire: r, random: rand.New(rand.NewPCG(seed, number)), tick: tick, keys: keyNames, members: usualMembers, usedTimes: map[int]bool{}}
}

// generate returns the sequence of that number.
func (r *repertoire) generate(seed, number uint64, tick time.Duration) sequence {
	g := r.newGenerator(seed, number, tick)
	if number%twinnedOneIn == twinnedOneIn-1 && r.table.values != nil {
		return g.twinned()
	}
	g.chooseFeatures()
	actions := g.opening()
	for ; g.waited <= g.waits && len(g.forms) > 0; g.waited++ {
		if g.waited > 0 {
			actions = append(actions, action{directive: casefile.Step{Op: casefile.Wait, Duration: g.tick}})
		}
		if g.waited > 0 && g.families&fieldDeadlines != 0 && !g.exact {
			// Servers differ on when an expired field stops counting, but none may return it.
			if g.mayCrash && g.oneIn(2) {
				return sequence{tick: g.tick, actions: append(actions, g.unjudged()...)}
			}
			return sequence{tick: g.tick, actions: append(actions, g.lookAtFields("HMGET <key>")...)}
		}
		for range 40 / (g.waits + 1) {
			actions = append(actions, g.next()...)
		}
	}
	return sequence{tick: g.tick, actions: append(actions, g.closing()...)}
}

// unjudged works on fields that have just expired, where only a crash, a count or a copy can be wrong.
func (g *generator) unjudged() (actions []action) {
	for range 12 {
		actions = append(actions, g.next()...)
	}
	for i := range actions {
		actions[i].unjudged = true
	}
	return actions
}

func (g *generator) chooseFeatures() {
	g.keys = keyNames[:2+g.random.IntN(len(keyNames)-1)]
	g.chooseNames()
	g.boundaries, g.malformed = g.oneIn(2), g.oneIn(4)
	g.multis, g.scripts = g.with(featureMulti, 3), g.with(featureScript, 4)
	g.families = anyType
	for range pick(g, 1, 1, 1, 2, 3) {
		g.families |= pick(g, stringType, stringType, hashType, hashType|fieldDeadlines, hashType|fieldDeadlines, listType, setType, sortedSetType, streamType)
	}
	if g.with("SELECT", 4) {
		g.families |= databases
	}
	if g.multis && g.oneIn(2) {
		g.families |= watching
	}
	g.chooseReach()
	// A sequence that needs the whole server runs alone, so its waits cost the most.
	alone := g.limits || g.families&wholeServer != 0
	if g.with(featureWait, 4) && (!alone || g.oneIn(8)) {
		g.waits = pick(g, 1, 1, 2, 3)
		if !alone && g.oneIn(20) {
			g.waits, g.tick = 1, slowTick
		}
	}
	g.listens = g.listens && (g.waits == 0 || g.families&fieldDeadlines == 0)
	for _, f := range g.usable {
		if f.family&^g.families == 0 && !g.lacks[f.name()] && (g.exact || !g.listens || eventsAgree(f)) {
			g.forms = append(g.forms, slices.Repeat([]*form{f}, f.weight)...)
		}
	}
}

// chooseReach picks what only a dedicated target allows.
func (g *generator) chooseReach() {
	g.limits = g.with(featureLimit, 6)
	if g.with("DBSIZE", 10) {
		g.families |= wholeServer
		g.boundaries = g.boundaries && g.exact // older versions store a key whose deadline is past, and count it
	}
	if g.with(featureLFU, 12) && !g.limits {
		g.families |= frequencies
	}
	g.listens = g.with(featureEvents, 5) && g.families&frequencies == 0
	if g.listens && !g.exact {
		g.boundaries = false // Redis announces a past deadline as del, and Valkey as expired
	}
}

// eventsAgree leaves out the commands that Redis and Valkey each added on their own.
func eventsAgree(f *form) bool { return len(f.since) < 2 }

// mayBeShort keeps a sequence that ends at its first wait from wasting its other times.
func (g *generator) mayBeShort(f *form) bool {
	return g.exact || g.families&fieldDeadlines == 0 || f.family == fieldDeadlines
}

func (g *generator) opening() (actions []action) {
	if g.families&frequencies != 0 {
		actions = append(actions, countEveryAccess())
	}
	if g.with(featureRESP3, 6) {
		actions = append(actions, action{commands: []command{resp3()}})
	}
	return actions
}

func countEveryAccess() action {
	return configure("maxmemory-policy", "allkeys-lfu", "lfu-log-factor", "0", "lfu-decay-time", "0")
}

func resp3() command {
	return look("HELLO 3", casefile.Word{})
}

func (g *generator) closing() []action {
	actions := slices.Concat(g.lookAtAll("PTTL <key>"), g.lookAtAll("TYPE <key>"))
	if g.families&fieldDeadlines != 0 {
		actions = append(actions, g.lookAtFields("HPTTL <key> FIELDS 3")...)
	}
	for _, name := range g.keys {
		if g.listens {
			actions = append(actions, action{directive: casefile.Step{Op: casefile.Events, Args: []casefile.Word{casefile.Variable(name)}}})
		}
	}
	return actions
}

// next returns an action, and often a look at the deadlines that it may have changed.
func (g *generator) next() []action {
	if g.limits && g.oneIn(8) {
		return []action{g.changeLimit()}
	}
	var a action
	count := 1
	switch {
	case g.multis && g.oneIn(5):
		a.multi, count = true, 1+g.random.IntN(4)
	case g.scripts && g.oneIn(4):
		a.script, count = g.script(), 1+g.random.IntN(2)
	case g.families&watching != 0 && g.oneIn(4):
		a.conn = 1
	}
	for range count {
		f := pick(g, g.forms...)
		if c := g.command(f); g.allows(c) && a.mayHold(f) {
			a.commands = append(a.commands, c)
		}
	}
	if a.commands == nil {
		return nil
	}
	actions := []action{a}
	for _, name := range a.keys() {
		if g.oneIn(3) {
			actions = append(actions, g.lookAt(name, pick(g, "TTL <key>", "PTTL <key>"))...)
		}
	}
	return actions
}

// mayHold keeps what acts on the whole server out of scripts, where the safety rules could not see it.
func (a action) mayHold(f *form) bool {
	return (a.script == nil || f.family&(watching|wholeServer) == 0) && (!a.multi || f.family != watching) && (a.multi || !f.blocks())
}

func (g *generator) script() *script {
	s := &script{caller: pick(g, "call", "pcall"), numbers: g.oneIn(4)}
	if g.with(featureFlags, 3) {
		s.shebang = pick(g, "#!lua", "#!lua flags=allow-oom", "#!lua flags=no-writes")
	}
	return s
}

// changeLimit uses a limit of one byte, which every server is over. A policy
// then evicts all that it may, so no reply depends on its choice of victims.
func (g *generator) changeLimit() action {
	if !g.oneIn(3) {
		return configure("maxmemory", pick(g, "1", "1", "0"))
	}
	policies := []string{"noeviction", "volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "allkeys-lru", "allkeys-lfu", "allkeys-random"}
	if g.exact {
		policies = append(policies, "volatile-lrm", "allkeys-lrm")
	}
	return configure("maxmemory-policy", pick(g, policies...))
}

func (g *generator) lookAtAll(syntax string) (actions []action) {
	for _, name := range g.keys {
		actions = append(actions, g.lookAt(casefile.Variable(name), syntax)...)
	}
	return actions
}

// lookAt returns a read of one key, if the target has the command.
func (r *repertoire) lookAt(name casefile.Word, syntax string) []action {
	if c := look(syntax, name); r.allows(c) {
		return []action{{commands: []command{c}}}
	}
	return nil
}

// look writes a form that has no choices, and at most one key.
func look(syntax string, name casefile.Word) command {
	texts := strings.Fields(syntax)
	var p part
	for _, text := range texts[1:] {
		if text == "<key>" {
			p.words = append(p.words, word{Word: name, role: key})
		} else {
			p.words = append(p.words, word{Word: casefile.Literal(text)})
		}
	}
	return command{name: texts[0], parts: []part{p}}
}

func (r *repertoire) allows(c command) bool {
	isLacked := func(feature string) bool { return r.lacks[feature] }
	return !r.lacks[c.name] && !slices.ContainsFunc(append(c.oddities(), c.options()...), isLacked) && (!r.lacks[featureDates] || !c.hasDate())
}
