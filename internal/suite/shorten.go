package suite

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/suite/casefile"
)

func sends(step casefile.Step, command string) bool {
	return len(step.Args) > 0 && strings.EqualFold(step.Args[0].Text, command)
}

func endsTransaction(step casefile.Step) bool { return sends(step, "EXEC") || sends(step, "DISCARD") }

// withoutStep takes the end of a transaction along with its MULTI, so that what is left can be pasted.
func withoutStep(steps []casefile.Step, i int) []casefile.Step {
	removed, rest := steps[i], slices.Clone(steps[i+1:])
	end := slices.IndexFunc(rest, func(step casefile.Step) bool { return step.Conn == removed.Conn && endsTransaction(step) })
	if sends(removed, "MULTI") && end >= 0 {
		rest = slices.Delete(rest, end, end+1)
	}
	return slices.Concat(steps[:i], rest)
}
