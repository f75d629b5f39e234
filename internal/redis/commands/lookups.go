package commands

import (
	"slices"
	"strings"
)

// Lookups are what a request adds to the server's keyspace_hits and keyspace_misses.
type Lookups struct {
	Count int
	Reply Showing
}

// A Showing is how a reply shows which of its request's keys were there. In table.txt it is a row's miss=FORM.
type Showing uint8

// The zero value is a request that looks nothing up.
const (
	NoLookup  Showing = iota
	NotShown          // as by SUNION, or in a transaction
	ByNull            // a miss is null or empty
	ByNulls           // each key has a value or a null
	ByCount           // the number of hits, or a size that is 0 for a miss
	ByTTL             // a miss is -2
	IfFound           // a value or a number above 0 is a hit; no value may be a miss, or a key without that member
	ifHead            // ByNull for a range that has the first element, or else IfFound
	ifWithGet         // ByNull with the option GET, or else NoLookup
)

var missForms = map[string]Showing{
	"unseen": NotShown, "null": ByNull, "nulls": ByNulls, "count": ByCount, "ttl": ByTTL, "maybe": IfFound, "range": ifHead, "get": ifWithGet,
}

// Lookups takes a whole request. Those of a script are in its own commands.
func (c *Command) Lookups(words []string) Lookups {
	reply := c.miss
	switch {
	case reply == ifHead:
		if reply = IfFound; rangesFromHead(words) {
			reply = ByNull
		}
	case reply == ifWithGet:
		if reply = NoLookup; slices.ContainsFunc(words[3:], func(word string) bool { return strings.EqualFold(word, "GET") }) {
			reply = ByNull
		}
	case reply == NoLookup && c.Is(Reads) && !c.Is(Script):
		reply = NotShown
	}
	if reply == NoLookup {
		return Lookups{}
	}
	return Lookups{len(AppendKeys(make([]int, 0, 4), c.Keys, words)), reply}
}

func rangesFromHead(words []string) bool {
	byIndex := len(words) == 4 || len(words) == 5 && strings.EqualFold(words[4], "WITHSCORES")
	return byIndex && words[2] == "0" && (words[3] == "-1" || !strings.HasPrefix(words[3], "-"))
}

// Unseen returns so many lookups whose reply shows nothing.
func Unseen(count int) Lookups {
	if count == 0 {
		return Lookups{}
	}
	return Lookups{count, NotShown}
}
