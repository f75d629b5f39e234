package fuzz

import (
	"slices"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// withoutDropped takes out the actions that a proxy is known not to pass on. One that it is
// not yet known to drop skips its sequence, which then runs again without it.
func (l *lane) withoutDropped(s sequence) sequence {
	if !l.target.Proxy.Seen() {
		return s
	}
	asKey := func(variable string) string { return l.target.Prefix() + variable }
	dropped := func(step casefile.Step) bool {
		return step.Op == casefile.Command && l.target.Proxy.Drops(lists.Map(step.Args, func(w casefile.Word) string { return w.Expand(asKey) })) != ""
	}
	s.actions = lists.Without(s.actions, func(a action) bool {
		return slices.ContainsFunc(a.steps(func(c command) string { return c.name }), dropped)
	})
	return s
}
