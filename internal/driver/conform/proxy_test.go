package conform

import (
	"regexp"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// misrouted are the commands that twemproxy 0.5 sends to a server by their count of keys, as if that were the key.
var misrouted = regexp.MustCompile(`^Z(INTER|UNION|DIFF) \d`)

func TestRedisBehindTwemproxyFailsOnlyForItsOwnBugs(t *testing.T) {
	t.Parallel()
	for name, pool := range map[string]struct {
		servers  int
		settings []string
	}{
		"one server":                  {1, nil},
		"two servers":                 {2, nil},
		"two servers, with hash tags": {2, []string{targettest.HashTags}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var servers []*target.Target
			for range pool.servers {
				servers = append(servers, spawn(t, testenv.Redis88))
			}
			front := targettest.Open(t, targettest.StartTwemproxy(t, servers, pool.settings...), target.Options{Shared: true})
			run := check(t, front, suite.Config{Cases: allCases, Seed: 1})

			list, _ := bugs.Of(servers[0].Describe().Server, servers[0].Describe().Version)
			for _, c := range run.Cases {
				if _, listed := list.Entry(c.ID); c.Verdict == results.VerdictFail && !listed && (pool.servers == 1 || !misrouted.MatchString(c.Mismatch.Step)) {
					t.Errorf("%s failed, which Redis alone does not:\n%s", c.ID, c.Explain())
				}
			}
			if passed := len(idsWith(run, results.VerdictPass)); passed < 300 {
				t.Errorf("%d cases passed, want at least 300", passed)
			}
			targettest.WantNothingLeft(t, front, servers...)
		})
	}
}
