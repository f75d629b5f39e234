package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/footprint"
)

// keysOf returns the words of a command that are keys or channels, and whether
// those are all that it touches.
func keysOf(step casefile.Step) (keys []casefile.Word, confined bool) {
	args := step.Texts()
	command := commands.Find(args)
	if command == nil || !command.Is(commands.Confined) {
		return nil, false
	}
	for _, place := range commands.AppendKeys(nil, command.Keys, args) {
		keys = append(keys, step.Args[place])
	}
	// A variable may stand for the count of keys or for STREAMS, and so hide where the keys are.
	count := command.Keys.Count
	countHidden := count > 0 && count < len(args) && step.Args[count].Template
	streamsHidden := command.Keys.Streams && keys == nil
	return keys, !countHidden && !streamsHidden
}

func isScripting(name string) bool {
	command := commands.Lookup(name)
	return command != nil && command.Group == "scripting"
}

// needs is how much of the server a case must have.
type needs struct {
	// Why completes "needs --dedicated: …". It is empty for a case that keeps to its own keys.
	Why string
	// Alone says that no other case may run beside it, and that the server must be empty.
	Alone bool
	// Settings open the case, as names and values in turn. Cases with the same ones run together.
	Settings []string
	// Strays says that it may leave keys outside the prefix.
	Strays bool
}

// NeedsDedicated reports whether the case runs only on a dedicated target.
func (c Case) NeedsDedicated() bool { return needsOf(c).Why != "" }

func needsOf(c Case) needs {
	var r needs
	need := func(why string, alone bool) {
		r.Why, r.Alone = cmp.Or(r.Why, why), r.Alone || alone
	}
	if c.NeedsSpawn() {
		return needs{Why: "it starts servers of its own"}
	}
	saved := savedNames(c.Case)
	for i, step := range c.Steps {
		switch step.Op {
		case casefile.Config:
			shareable := i == 0 && !slices.ContainsFunc(step.Args, func(w casefile.Word) bool {
				return w.Template || strings.EqualFold(w.Text, "maxmemory")
			})
			need("it changes settings", !shareable)
			if shareable {
				r.Settings = step.Texts()
			}
		case casefile.Listen:
			need("it changes settings", false)
		case casefile.Fill:
			need("it fills the memory", true)
		case casefile.Limit:
			need("it changes settings", true)
		case casefile.Count, casefile.Figure, casefile.Audit:
			need("it looks at the whole server", true)
		case casefile.Command:
			if why := unconfined(step, c.Trusted, saved); why != "" {
				need(why, true)
				r.Strays = r.Strays || !c.Trusted || namesKeyOutright(step, saved)
			}
		}
	}
	if c.Dedicated || c.Disposable {
		need("it looks at the whole server", true)
	}
	return r
}

// unconfined says how a command could reach beyond the case's own keys.
func unconfined(step casefile.Step, trusted bool, saved map[string]bool) string {
	name := step.Name()
	_, confined := keysOf(step)
	switch {
	case isScripting(name) && trusted:
		return ""
	case isScripting(name):
		return "a script can reach any key"
	case name == "CONFIG" && !confined:
		return "it changes settings"
	case !confined && trusted:
		return "it looks at the whole server"
	case !confined:
		return name + " may reach beyond the case's own keys"
	case !footprint.IsKnown(name):
		return "there is no telling how much memory " + name + " takes"
	case !namesKeyOutright(step, saved):
		return ""
	case trusted:
		return "it looks at the whole server"
	}
	return "it names a key or channel that is not a variable such as $a"
}

// namesKeyOutright reports whether a command has a key or channel that may lie outside the case's prefix.
func namesKeyOutright(step casefile.Step, saved map[string]bool) bool {
	keys, _ := keysOf(step)
	return slices.ContainsFunc(keys, func(key casefile.Word) bool {
		variable := key.Leading()
		return variable != "prefix" && (variable == "" || saved[variable] || casefile.IsBuiltin(variable))
	})
}

func savedNames(c casefile.Case) map[string]bool {
	saved := map[string]bool{}
	for _, step := range c.Steps {
		step.EachPattern(func(p casefile.Pattern) {
			if p.Shape == casefile.Save {
				saved[p.Text.Text] = true
			}
		})
	}
	return saved
}

// FillsStrays reports whether a fill may write outside the prefix, where nothing would delete it.
func (p *Plan) FillsStrays() bool {
	return slices.ContainsFunc(p.Steps, func(step casefile.Step) bool {
		if step.Op != casefile.Fill {
			return false
		}
		_, command := step.Filling()
		saved := savedNames(p.Case.Case)
		saved[casefile.FillCounter] = true
		return unconfined(command, p.Trusted, saved) != ""
	})
}

// MayWrite returns the words of the case's commands that could be keys.
func (p *Plan) MayWrite() (words []casefile.Word) {
	for _, step := range p.Steps {
		if step.Op != casefile.Command {
			continue
		}
		keys, confined := keysOf(step)
		if !confined {
			keys = step.Args[1:]
		}
		words = append(words, keys...)
	}
	return words
}
