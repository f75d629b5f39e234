package fuzz

import (
	"context"
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/shrink"
	"github.com/evictbench/evictbench/results"
)

// failure is a test case that the target failed.
type failure struct {
	testCase
	mismatch results.Mismatch
	// checks were made beside those of the replies.
	checks checks
}

func newFailure(test testCase, verdict results.Case, made checks) *failure {
	for _, kind := range made.copies {
		if verdict.Rule == kind.Rule() {
			return &failure{test, *verdict.Mismatch, checks{copies: []copies.Kind{kind}}}
		}
	}
	return &failure{test, *verdict.Mismatch, checks{audit: made.audit, hasty: made.hasty}}
}

// shrinkSurely shrinks a failed audit in haste, since each try of it must wait, and then confirms the result.
func (f *fuzzer) shrinkSurely(ctx context.Context, sure failure) (failure, error) {
	if !sure.checks.audit {
		return f.cutDown(ctx, sure)
	}
	hasty := sure
	hasty.checks.hasty = true
	shrunk, err := f.cutDown(ctx, hasty)
	if err != nil {
		return sure, err
	}
	confirmed, err := f.firstFailure(ctx, slices.Repeat([]sequence{shrunk.sequence}, replays), sure.checks)
	if confirmed == nil {
		return sure, err
	}
	return *confirmed, nil
}

// cutDown makes a failure as simple as it can, and ends it where the keys first go
// wrong. With an error, it returns the simplest so far.
func (f *fuzzer) cutDown(ctx context.Context, best failure) (failure, error) {
	best, err := f.simplify(ctx, best)
	if err != nil {
		return best, err
	}
	earlier, err := f.firstFailure(ctx, f.endingsOf(best.sequence), best.checks)
	if earlier == nil {
		return best, err
	}
	shrunk, err := f.simplify(ctx, *earlier)
	if len(shrunk.Steps) <= len(best.Steps) {
		best = shrunk
	}
	return best, err
}

// endingsOf returns each beginning of the sequence, followed by a look at all that its keys hold.
func (r *repertoire) endingsOf(s sequence) (candidates []sequence) {
	var looks []action
	for _, name := range (action{commands: s.commands()}).keys() {
		for _, syntax := range []string{"TYPE <key>", "PTTL <key>", "GET <key>", "HGETALL <key>", "LRANGE <key> 0 -1", "SMEMBERS <key>"} {
			looks = append(looks, r.lookAt(name, syntax)...)
		}
	}
	for end := 1; end < len(s.actions) && !s.actions[end].unjudged; end++ {
		candidates = append(candidates, s.with(slices.Concat(s.actions[:end], looks)))
	}
	return candidates
}

// simplify goes on until no simpler sequence fails.
func (f *fuzzer) simplify(ctx context.Context, best failure) (failure, error) {
	among := func(candidates func(sequence) []sequence) shrink.Move[failure] {
		return func(from failure) (*failure, error) {
			return f.firstFailure(ctx, candidates(from.sequence), from.checks)
		}
	}
	return shrink.Simplest(best, among(shorter), among(plainer))
}

func (f *fuzzer) firstFailure(ctx context.Context, candidates []sequence, with checks) (*failure, error) {
	for batch := range slices.Chunk(candidates, smallestBatch) {
		tests, verdicts, err := f.try(ctx, batch, with, true)
		if err != nil {
			return nil, err
		}
		for i, verdict := range verdicts {
			if verdict.Verdict == results.VerdictFail {
				return newFailure(tests[i], verdict, with), nil
			}
		}
	}
	return nil, nil
}

// shorter returns the sequence without each kind of upset and each key, then without each half, each
// quarter, and so on.
func shorter(s sequence) (candidates []sequence) {
	keep := func(actions []action) {
		if len(actions) > 0 && len(actions) < len(s.actions) {
			candidates = append(candidates, s.with(actions))
		}
	}
	for _, u := range s.upsets() {
		if calmed := s.calmed(u); len(calmed.actions) > 0 {
			candidates = append(candidates, calmed)
		}
	}
	for _, name := range (action{commands: s.commands()}).keys() {
		keep(slices.DeleteFunc(slices.Clone(s.actions), func(a action) bool { return slices.Contains(a.keys(), name) }))
	}
	for _, actions := range shrink.Cuts(s.actions) {
		keep(actions)
	}
	return lists.Without(candidates, s.losesSteadiness)
}

// plainer returns the sequence with one action made simpler, in every way.
func plainer(s sequence) (candidates []sequence) {
	for i, a := range s.actions {
		for _, simpler := range a.plainer() {
			candidates = append(candidates, s.with(slices.Concat(s.actions[:i], simpler, s.actions[i+1:])))
		}
	}
	return lists.Without(candidates, s.losesSteadiness)
}

// losesSteadiness reports whether a candidate turns active expiry back on while it still waits for a
// replica or a restart. It might fail once, and then only when the cycle had not been quicker.
func (s sequence) losesSteadiness(candidate sequence) bool {
	return s.has(cycleStops) && !candidate.has(cycleStops) && candidate.has(serverUpsets...)
}

func (a action) plainer() (all [][]action) {
	with := func(change func(*action)) {
		changed := a
		change(&changed)
		all = append(all, []action{changed})
	}
	if a.upset != "" {
		if a.script != nil {
			with(func(a *action) { a.script = nil })
		}
		return append(all, a.calmed())
	}
	if (a.multi || a.script != nil) && !slices.ContainsFunc(a.commands, func(c command) bool { return blocks(c.name) }) {
		var bare []action
		for _, c := range a.commands {
			bare = append(bare, action{commands: []command{c}, unjudged: a.unjudged})
		}
		all = append(all, bare)
	}
	if plain := (script{caller: "call"}); a.script != nil && *a.script != plain {
		with(func(a *action) { a.script = &plain })
	}
	if a.conn != 0 {
		with(func(a *action) { a.conn = 0 })
	}
	for i, c := range a.commands {
		if len(a.commands) > 1 {
			with(func(a *action) { a.commands = slices.Concat(a.commands[:i], a.commands[i+1:]) })
		}
		if (a.multi || a.script != nil) && c.name != "EXISTS" {
			with(func(a *action) {
				a.commands = replaced(a.commands, i, look("EXISTS <key>", casefile.Variable(keyNames[0])))
			})
		}
		if keys := (action{commands: []command{c}}).keys(); c.has(longTime, shortTime) && len(keys) > 0 {
			with(func(a *action) { a.commands = replaced(a.commands, i, look("SET <key> v", keys[0])) })
		}
		for _, simpler := range c.plainer() {
			with(func(a *action) { a.commands = replaced(a.commands, i, simpler) })
		}
	}
	return all
}

func (c command) plainer() (all []command) {
	if c.cut {
		all = append(all, command{name: c.name, parts: c.parts})
	}
	for i, p := range c.parts {
		if p.optional {
			all = append(all, c.with(slices.Concat(c.parts[:i], c.parts[i+1:])))
		}
		if p.plain != nil {
			all = append(all, c.with(replaced(c.parts, i, *p.plain)))
			continue
		}
		for j, w := range p.words {
			if w.plain != nil {
				all = append(all, c.with(replaced(c.parts, i, part{words: replaced(p.words, j, *w.plain), optional: p.optional})))
			}
		}
	}
	return all
}

func (c command) with(parts []part) command {
	c.parts = parts
	return c
}

func replaced[T any](items []T, i int, item T) []T {
	items = slices.Clone(items)
	items[i] = item
	return items
}
