package logs

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target"
)

// mostEntries bounds what is read in search of one mark.
const mostEntries = 100_000

func newTap(t *target.Target, name string, source io.Closer, stream io.Reader) *Tap {
	return &Tap{Name: name, Closer: source, commands: resp.NewReader(stream), selected: "0", home: strconv.Itoa(t.DB())}
}

// Until returns the commands before the next write and deletion of the key mark, as replies that a pattern can judge: the name
// is a status in capitals, and a number is an integer. Heartbeats are left out, and a SELECT stands only right before a
// command that is for another database than the last, or at first than the target's. With an error, it returns those that it has read.
func (tap *Tap) Until(mark string) (entries []resp.Value, _ error) {
	marks, shown := 0, tap.home
	for range mostEntries {
		command, err := tap.commands.Read()
		if err != nil {
			return entries, err
		}
		if len(command.Elems) == 0 {
			return entries, fmt.Errorf("%v, which is no command", command)
		}
		name, args := strings.ToUpper(command.Elems[0].Text), command.Elems[1:]
		switch {
		case name == "PING" || name == "REPLCONF":
		case name == "SELECT" && len(args) == 1:
			tap.selected = args[0].Text
		case name == "MULTI" || name == "EXEC":
			entries = append(entries, entry(name))
		case slices.ContainsFunc(args, func(arg resp.Value) bool { return arg.Text == mark }):
			if marks++; marks == 2 {
				return entries, nil
			}
		default:
			if shown != tap.selected {
				shown = tap.selected
				entries = append(entries, entry("SELECT", resp.Value{Kind: resp.Bulk, Text: tap.selected}))
			}
			entries = append(entries, entry(name, args...))
		}
	}
	return nil, fmt.Errorf("more than %d commands", mostEntries)
}

func entry(name string, args ...resp.Value) resp.Value {
	return resp.Value{Kind: resp.Array, Elems: append([]resp.Value{{Kind: resp.Simple, Text: name}}, withNumbers(args)...)}
}

func withNumbers(args []resp.Value) []resp.Value {
	for i, arg := range args {
		if n, ok := resp.ParseInt(arg.Text); ok {
			args[i] = resp.Value{Kind: resp.Integer, Int: n}
		}
	}
	return args
}

// FoldUnlink turns each UNLINK into a DEL, since settings choose between them.
func FoldUnlink(entries []resp.Value) {
	for _, e := range entries {
		if e.Elems[0].Text == "UNLINK" {
			e.Elems[0].Text = "DEL"
		}
	}
}
