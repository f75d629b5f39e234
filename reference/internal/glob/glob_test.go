package glob

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true}, {"a*", "a/b", true}, {"*b*c", "abbbxc", true}, {"*b", "abc", false},
		{"?", "é", false}, {"??", "é", true}, {`a\*`, "a*", true}, {`a\*`, "ab", false}, {`a\`, `a\`, true},
		{"[c-a]", "b", true}, {"[^a]", "a", false}, {`[\]]`, "]", true}, {"[ab", "b", true}, {"[]", "]", false},
		{strings.Repeat("a*", 100) + "b", strings.Repeat("a", 1000), false}, // never ends if every star is retried
	} {
		if got := Match(c.pattern, c.text); got != c.want {
			t.Errorf("Match(%.20q, %.20q) = %v", c.pattern, c.text, got)
		}
	}
}
