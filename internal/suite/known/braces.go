package known

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
)

const mostListBytes = 64 << 20 // of one line's entries, written out

// expand writes out a list such as a/{b,c}/d,e. There may be room for only so many entries.
func expand(list string, room int) (patterns []string, err error) {
	tooMany, bytes := fmt.Errorf("the file has more than %d entries, or they take over %d MiB", mostEntries, mostListBytes>>20), 0
	list += ","
	for stems := []string{""}; ; {
		end := strings.IndexAny(list, "{},")
		choices, text, mark, rest := []string{""}, list[:end], list[end], list[end+1:]
		if mark != ',' {
			inner, after, closed := strings.Cut(rest, "}")
			if mark == '}' || !closed || strings.Contains(inner, "{") {
				return nil, errors.New("braces must come in pairs, and not within each other, as in a/{b,c}")
			}
			choices, rest = strings.Split(inner, ","), after
		}
		var longer []string
		for _, stem := range stems {
			for _, choice := range choices {
				if bytes += len(stem) + len(text) + len(choice) + 1; bytes > mostListBytes || len(patterns)+len(longer) >= room {
					return nil, tooMany
				}
				longer = append(longer, stem+text+choice)
			}
		}
		if stems = longer; mark == ',' {
			patterns, stems = append(patterns, lists.Without(longer, func(p string) bool { return p == "" })...), []string{""}
			if rest == "" {
				return patterns, nil
			}
		}
		list = rest
	}
}

// shorten joins the patterns that differ in one part, the most first. A result has at most width bytes of choices.
func shorten(patterns []string, width int) (short []string) {
	type frame struct{ before, after string }
	for left := slices.Sorted(slices.Values(patterns)); len(left) > 0; {
		var best frame
		choices := map[frame][]string{}
		for _, pattern := range left {
			parts := strings.SplitAfter(pattern, "/")
			for i := 1; i < len(parts); i++ {
				choice := strings.TrimSuffix(parts[i], "/")
				before := strings.Join(parts[:i], "")
				f := frame{before, pattern[len(before)+len(choice):]}
				if choices[f] = append(choices[f], choice); len(choices[f]) > len(choices[best]) {
					best = f
				}
			}
		}
		if len(choices[best]) < 2 {
			short = append(short, left...)
			break
		}
		for _, some := range wrap(choices[best], width) {
			short = append(short, best.before+"{"+some+"}"+best.after)
		}
		taken := setOf(lists.Map(choices[best], func(choice string) string { return best.before + choice + best.after }))
		left = slices.DeleteFunc(left, func(pattern string) bool { return taken[pattern] })
	}
	slices.Sort(short)
	return short
}

// wrap joins words with commas, and starts anew where that would pass the width.
func wrap(words []string, width int) (joined []string) {
	for _, word := range words {
		if last := len(joined) - 1; last >= 0 && len(joined[last])+len(word) < width {
			joined[last] += "," + word
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}
