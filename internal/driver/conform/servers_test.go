package conform

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/every"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestRealServersFailExactlyTheirListsAndTheReferenceNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ server, profile, variant string }{
		{spec.Reference, "redis-8.8", "redis"},
		{testenv.Redis88, "redis-8.8", "redis"},
		{testenv.Redis70, "redis-7.0", "older-redis"},
		{testenv.Valkey91, "valkey-9.1", "valkey"},
	} {
		t.Run(c.server, func(t *testing.T) {
			t.Parallel()
			server := embedded(t)
			if c.server != spec.Reference { // settings that would fail cases, if they were left
				arg := targettest.SpawnArg(testenv.Server(t, c.server), "--maxmemory", "3mb", "--maxmemory-policy", "allkeys-lfu", "--maxmemory-samples", "1", "--hz", "1")
				server = targettest.Open(t, arg, target.Options{}) // each hang on a list costs two timeouts
			}
			run := check(t, server, suite.Config{Cases: allCases, Copies: copies.Kinds, Strict: true, Seed: 1})
			wantItsList(t, server, run)
			if run.Profile != c.profile || run.NotRun != 0 {
				t.Errorf("the profile is %s with %d not run, want %s and all", run.Profile, run.NotRun, c.profile)
			}
			for i, k := range run.Cases {
				needsSpawn := c.server == spec.Reference && (strings.Contains(k.Reason, "the reference has no replicas") || allCases[i].NeedsSpawn())
				// The tests of package every hold these to the server's own table.
				lacked := strings.HasPrefix(k.ID, every.Area) && strings.HasPrefix(k.Reason, "the server lacks the command")
				onlyValkeys := strings.HasPrefix(k.Reason, "required from valkey-")
				unreported := c.server == spec.Reference && (strings.HasPrefix(k.ID, "stats/key-sizes/") || strings.HasPrefix(k.ID, "stats/memory-stats/"))
				if k.Verdict == results.VerdictSkip && !needsSpawn && !onlyValkeys && !unreported && !lacked && (!k.BeyondProfile || c.profile == "redis-8.8") {
					t.Errorf("%s was skipped: %s", k.ID, k.Reason)
				}
				if k.ID == "events/past/set-over-a-key" && k.Variant != c.variant {
					t.Errorf("%s went as %q with %s, want %s", k.ID, k.Variant, k.VariantReply, c.variant)
				}
			}
		})
	}
}

// wantItsList holds a whole run to the server's list in conformance/releases, or to no failure if it has none.
func wantItsList(t *testing.T, server *target.Target, run *results.Conform) {
	t.Helper()
	list, _ := bugs.Of(server.Describe().Server, server.Describe().Version)
	for _, c := range list.Surprises(run.Cases) {
		t.Errorf("%s is a %s, against the list:\n%s", c.ID, c.Verdict, c.Explain())
	}
	for _, entry := range list.Unused(run.Cases) {
		t.Errorf("no case ran for the entry %s", entry.Pattern)
	}
	others := slices.DeleteFunc(slices.Clone(run.Cases), func(c results.Case) bool { return c.Verdict == results.VerdictFail })
	wantNoFailure(t, &results.Conform{Cases: others}, 1000)
}

func TestRedis62FailsForItsOverflowWithCommandsThatShowIt(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis62)
	run := check(t, server, suite.Config{Cases: builtin(t, "^expire/", "^set/")})
	failed := idsWith(run, results.VerdictFail)
	i := slices.IndexFunc(run.Cases, func(c results.Case) bool { return c.ID == "expire/expire/overflow-wraps" })
	wantVerdict(t, run.Cases[i], results.VerdictFail, "18446744073709561")
	if slices.ContainsFunc(failed, func(id string) bool { return !strings.Contains(id, "/overflow-") }) {
		t.Errorf("%q failed, want only overflows", failed)
	}
	if got := paste(t, server, run.Cases[i]); got != "OK\n1\n" {
		t.Errorf("redis-cli printed %q, want OK and 1", got)
	}
}

func paste(t *testing.T, server *target.Target, c results.Case) string {
	t.Helper()
	cli := exec.CommandContext(t.Context(), testenv.Program(t, "redis-cli"), "-u", "redis://"+server.Addr())
	cli.Stdin = strings.NewReader(strings.Join(c.Mismatch.Commands, "\n") + "\n")
	out, err := cli.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestPastedCommandsKeepBytesWaitsAndSettings(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88)
	failed := checkOne(t, server, `config hz 50 ; SET $a "it's \"\x00\xff\n" ; DUMP $a => save $dump ; RESTORE $b 0 $dump ; `+
		`PEXPIRE $a 20 ; wait 20ms ; EXISTS $a ; CONFIG GET hz ; STRLEN $b => 0`)
	wantVerdict(t, failed, results.VerdictFail, "got:      9")
	if got := paste(t, server, failed); !strings.HasSuffix(got, "\nOK\n1\n\n0\nhz\n50\n9\n") {
		t.Errorf("redis-cli printed %q for\n%s", got, failed.Explain())
	}
}

func TestMiniredisFailsForItsTTLBugs(t *testing.T) {
	t.Parallel()
	bugs := []string{"expire/expire/beyond-32-bits", "keeps/rpoplpush-onto-itself", "carries/copy-replace/without-ttl/over-a-ttl"}
	m := miniredis.RunT(t)
	server := targettest.Open(t, m.Addr(), shared)
	run := check(t, server, suite.Config{Cases: builtin(t, bugs[0], bugs[1], bugs[2], "ttl/clock-moves", "^expired/get$", "^ttl/rounds-down")})
	for _, c := range run.Cases {
		switch c.ID {
		case "ttl/rounds-down":
			wantVerdict(t, c, results.VerdictPass, "")
		case "expired/get", bugs[1]: // they wait, and its time moves only when a test moves it
			wantVerdict(t, c, results.VerdictSkip, "clock does not move")
		default:
			wantVerdict(t, c, results.VerdictFail, "")
		}
	}
}

func TestAProfileSetsWhatIsRequired(t *testing.T) {
	t.Parallel()
	server, cases := spawn(t, testenv.Redis70), builtin(t, "^oom/multi/get$")
	wantVerdict(t, check(t, server, suite.Config{Cases: cases}).Cases[0], results.VerdictSkip, "required from redis-7.4")
	newer := suite.Config{Cases: cases, Profile: release.Version{Major: 8, Minor: 8}}
	wantVerdict(t, check(t, server, newer).Cases[0], results.VerdictFail, "OOM")
}

func TestOldWordingFailsOnlyAStrictRun(t *testing.T) {
	t.Parallel()
	server, cases := spawn(t, testenv.Redis62), builtin(t, "^set/ex/not-positive")
	wantVerdict(t, check(t, server, suite.Config{Cases: cases}).Cases[0], results.VerdictPass, "")
	wantVerdict(t, check(t, server, suite.Config{Cases: cases, Strict: true}).Cases[0], results.VerdictFail, "in 'set' command")
}

func TestAServerThatIgnoresItsLimitFailsWithoutAWaitInEachCase(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, proxy(t, spawn(t, testenv.Redis88), holding("maxmemory", "0")), dedicated)
	run := check(t, server, suite.Config{Cases: builtin(t, "^evict/.*/every-key")})
	for i, c := range run.Cases {
		waited := 20 * time.Millisecond
		if i == 0 {
			waited = 4 * time.Second
		}
		wantVerdict(t, c, results.VerdictFail, "repeated for "+waited.String())
	}
}

func TestEachPolicyIsToldFromALookAlike(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, setting, really string }{
		{"policy/allkeys-lru/prefers", "maxmemory-policy", "allkeys-lrm"},
		{"policy/volatile-lru/prefers", "maxmemory-policy", "volatile-ttl"},
		{"policy/allkeys-lfu/prefers", "maxmemory-policy", "allkeys-lru"},
		{"policy/volatile-ttl/prefers", "maxmemory-policy", "volatile-lfu"},
		{"policy/allkeys-lrm/prefers", "maxmemory-policy", "allkeys-lfu"},
		{"policy/allkeys-random/impartial", "maxmemory-policy", "allkeys-lru"},
		{"policy/volatile-lfu/eligible", "maxmemory-policy", "allkeys-lfu"},
		{"policy/allkeys-lru/eligible", "maxmemory-policy", "volatile-lru"},
		{"policy/allkeys-lru/more-samples", "maxmemory-samples", "5"},
		{"lfu/counter/factor-10", "lfu-log-factor", "40"},
	} {
		t.Run(strings.ReplaceAll(c.id, "/", "-"), func(t *testing.T) {
			t.Parallel()
			impostor := targettest.Open(t, proxy(t, spawn(t, testenv.Redis88), holding(c.setting, c.really)), dedicated)
			got := check(t, impostor, suite.Config{Cases: builtin(t, "^"+c.id+"$"), Seed: 1}).Cases[0]
			step := "the share of victims"
			if c.setting == "lfu-log-factor" {
				step = "the mean counter"
			}
			wantVerdict(t, got, results.VerdictFail, step)
		})
	}
}
