package bugs

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/results"
)

func TestEveryEntryHasACauseAndEachCauseOneLink(t *testing.T) {
	sentence, report := regexp.MustCompile(`^\S.{20,}\.$`), regexp.MustCompile(`^(https://github\.com/[\w-]+/[\w-]+/(issues|pull)/\d+)?$`)
	links := map[string]string{}
	for _, r := range All() {
		for _, e := range r.Entries {
			link, seen := links[e.Cause]
			if !sentence.MatchString(e.Cause) || !report.MatchString(e.Link) || seen && link != e.Link {
				t.Errorf("%s: %v", r.Name(), e)
			}
			links[e.Cause] = e.Link
		}
	}
	if len(All()) < 11 || len(links) == 0 {
		t.Errorf("%d releases have %d causes", len(All()), len(links))
	}
}

func TestARunIsHeldToExactlyTheList(t *testing.T) {
	r := Release{Entries: parse("# a comment\na/*  One. https://example.com/1\nskipped Two.\ngone Three.\n")}
	if want := (Entry{Pattern: "a/*", Cause: "One.", Link: "https://example.com/1"}); r.Entries[0] != want {
		t.Errorf("read %+v", r.Entries[0])
	}
	cases := []results.Case{
		{ID: "a/fails", Verdict: results.VerdictFail}, {ID: "a/passes", Verdict: results.VerdictPass}, {ID: "a/unsure", Verdict: results.VerdictInconclusive},
		{ID: "b/fails", Verdict: results.VerdictFail}, {ID: "b/passes", Verdict: results.VerdictPass}, {ID: "skipped", Verdict: results.VerdictSkip},
	}
	if got := r.Surprises(cases); !slices.Equal(got, []results.Case{cases[1], cases[3]}) {
		t.Errorf("the surprises are %+v", got)
	}
	if got := r.Unused(cases); !slices.Equal(got, r.Entries[1:]) {
		t.Errorf("unused are %+v", got)
	}
}

func TestAReleaseWithNoListStandsBetweenItsNeighbours(t *testing.T) {
	for version, want := range map[string]string{
		"8.6.0": "redis-8.6.0", "8.6.1": "redis-8.6.0 redis-8.6.2", "6.0.9": "redis-6.2.6", "255.255.255": "redis-8.8.0",
	} {
		if got := strings.Join(lists.Map(Around("redis", version), Release.Name), " "); got != want {
			t.Errorf("around Redis %s are %q, want %q", version, got, want)
		}
	}
}
