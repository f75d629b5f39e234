package commands

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// Listed is a command as a server's own table has it. Nothing in it has been checked.
type Listed struct {
	Name  string // as a Command's
	Arity int
	// Flags are in lower case, with the ACL categories among them, such as @dangerous.
	Flags []string
	// Keys are those at fixed places.
	Keys           Layout
	HasSubcommands bool

	hasKeySpecs bool
}

// Has reports whether the server gives it any of the flags.
func (l Listed) Has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(l.Flags, flag) })
}

// NamesKey goes by our table where that has the command, since a server's may leave out keys that move, or list channels.
func (l Listed) NamesKey() bool {
	if row := Lookup(l.Name); row != nil {
		return row.NamesKey()
	}
	return !l.HasSubcommands && !l.Has("pubsub") && (l.Keys.First > 0 || l.hasKeySpecs || l.Has("movablekeys"))
}

// NamesKey is false for a command such as OBJECT, whose subcommands have rows of their own.
func (c *Command) NamesKey() bool {
	return c.Keys != Layout{} && !c.Is(Channels) && !slices.ContainsFunc(rows, func(row *Command) bool { return strings.HasPrefix(row.Name, c.Name+"|") })
}

// ReadListing takes the reply to COMMAND, and returns its commands and subcommands by their names.
func ReadListing(reply resp.Value) map[string]Listed {
	const name, arity, flags, first, last, step, categories, keySpecs, subcommands, fields = 0, 1, 2, 3, 4, 5, 6, 8, 9, 10
	listing := map[string]Listed{}
	var add func(rows []resp.Value)
	add = func(rows []resp.Value) {
		for _, row := range rows {
			var cells [fields]resp.Value // an older server has fewer
			if copy(cells[:], row.Elems) <= step || cells[name].Text == "" {
				continue
			}
			l := Listed{
				Name: strings.ToUpper(cells[name].Text), Arity: int(cells[arity].Int),
				Keys:        Layout{First: int(cells[first].Int), Last: int(cells[last].Int), Step: int(cells[step].Int)},
				hasKeySpecs: len(cells[keySpecs].Elems) > 0, HasSubcommands: len(cells[subcommands].Elems) > 0,
			}
			for _, flag := range slices.Concat(cells[flags].Elems, cells[categories].Elems) {
				l.Flags = append(l.Flags, strings.ToLower(flag.Text))
			}
			listing[l.Name] = l
			add(cells[subcommands].Elems)
		}
	}
	add(reply.Elems)
	return listing
}
