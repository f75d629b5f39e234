package known

import (
	"cmp"
	"maps"
	"slices"
)

// WithCases returns the failures for a suite that also has these ids, which only a server could tell.
func (k Failures) WithCases(ids []string) Failures {
	reasons, unsteady := map[string]string{}, map[string]bool{}
	maps.Copy(reasons, k.reasons)
	maps.Copy(unsteady, k.unsteady)
	lines := slices.Clone(k.lines)
	for i, l := range lines {
		lines[i].entries = slices.Clone(l.entries)
		for j, e := range l.entries {
			for _, id := range matching(e.pattern, ids) {
				lines[i].entries[j].cases = append(slices.Clip(lines[i].entries[j].cases), id)
				reasons[id], unsteady[id] = cmp.Or(reasons[id], l.why()), unsteady[id] || l.comesAndGoes
			}
		}
	}
	k.suite, k.lines, k.reasons, k.unsteady = slices.Concat(k.suite, ids), lines, reasons, unsteady
	return k
}
