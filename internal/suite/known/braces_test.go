package known

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/lists"
)

func TestTheLinesOfACauseNameExactlyItsCases(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 2)), strings.Fields("a b set-ex set-px getex 0")
	for range 60 {
		var suite []string
		for range 1 + random.IntN(300) {
			parts := make([]string, 1+random.IntN(4))
			for i := range parts {
				parts[i] = words[random.IntN(len(words))]
			}
			suite = lists.Distinct(suite, []string{strings.Join(parts, "/")})
		}
		cases := slices.Sorted(slices.Values(lists.Without(suite, func(string) bool { return random.IntN(4) == 0 })))
		for _, patterns := range [][]string{cases, globsFor(cases, nil, suite)} {
			var named []string
			for _, text := range format(patterns, "why, and {how}", true) {
				l, err := parseLine(text, mostEntries)
				if err != nil || l.reason != "why, and {how}" || !l.comesAndGoes {
					t.Fatalf("%q is read as %+v (%v)", text, l, err)
				}
				for _, e := range l.entries {
					named = lists.Distinct(named, matching(e.pattern, suite))
				}
			}
			if slices.Sort(named); !slices.Equal(named, cases) {
				t.Fatalf("%q name %q, want %q", patterns, named, cases)
			}
		}
	}
}

func TestAListIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]string{
		"a/{b, c}/d, e  why": "a/b/d a/c/d e", "{a,b}/{c,d},": "a/c a/d b/c b/d", "a{,-b}": "a a-b",
		"a/{b why": "pairs", "a/b} why": "pairs", "{a,{b,c}}": "pairs", strings.Repeat("{a,b}", 40): "more than",
	} {
		l, err := parseLine(text, 1000)
		got := strings.Join(lists.Map(l.entries, func(e entry) string { return e.pattern }), " ")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q has %q (%v), want %q", text, got, err, want)
		}
	}
}
