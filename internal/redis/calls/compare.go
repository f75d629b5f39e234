package calls

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// Likeness is how far two right replies to one call on equal data agree.
type Likeness int

// From the strictest.
const (
	Exact    Likeness = iota
	AnyOrder          // the elements of each list may be shuffled
	ByChance          // only the type, whether a list is empty, and a negative number agree: it is drawn, or tells a time or a size
)

// Agree reports whether two replies are alike. Errors are alike if their class is.
func (l Likeness) Agree(a, b resp.Value) bool { return l.canonical(a) == l.canonical(b) }

func (l Likeness) canonical(v resp.Value) string {
	switch {
	case v.Nil:
		return "nil"
	case v.Err() != nil:
		return "-" + resp.ErrorClass(v.Err())
	case l == ByChance:
		shape := resp.Value{Kind: v.Kind, Int: min(v.Int, 0)} // a negative number is a code, such as TTL's -2
		return string(resp.AppendValue(nil, shape)) + strings.Repeat(".", min(len(v.Elems), 1))
	case len(v.Elems) == 0:
		return string(resp.AppendValue(nil, v))
	}
	elems := make([]string, len(v.Elems))
	for i, elem := range v.Elems {
		elems[i] = l.canonical(elem)
	}
	if l == AnyOrder {
		slices.Sort(elems)
	}
	return string(resp.AppendHeader(nil, v.Kind, int64(len(elems)))) + strings.Join(elems, "")
}

// Renamed returns a reply with the names of keys replaced, so that it can be held against one about other keys.
func Renamed(v resp.Value, names *strings.Replacer) resp.Value {
	v.Text, v.Elems = names.Replace(v.Text), slices.Clone(v.Elems)
	for i, elem := range v.Elems {
		v.Elems[i] = Renamed(elem, names)
	}
	return v
}
