package conform

import (
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

const fixedLimit = 5 << 20

// withoutConfig starts a server that keeps the limit and the policy that it starts with.
func withoutConfig(t *testing.T, version, policy string, args ...string) *target.Target {
	t.Helper()
	return spawn(t, version, append([]string{"--maxmemory", "5mb", "--maxmemory-policy", policy, "--rename-command", "CONFIG", ""}, args...)...)
}

// wantPasses holds a run to exactly these passes, with every other case skipped.
func wantPasses(t *testing.T, run *results.Conform, ids ...string) {
	t.Helper()
	for _, c := range run.Cases {
		if slices.Contains(ids, c.ID) {
			wantVerdict(t, c, results.VerdictPass, "")
		} else {
			wantVerdict(t, c, results.VerdictSkip, "")
		}
	}
	if passed := idsWith(run, results.VerdictPass); len(passed) != len(ids) || run.Eviction.Cases != len(ids) {
		t.Errorf("%q passed and %d cases reached the limit, want %q", passed, run.Eviction.Cases, ids)
	}
}

// casesOf are the checks that tell a policy from the others.
func casesOf(policy string) []string {
	if policy == "noeviction" {
		return []string{"memory/noeviction/refuses-at-the-limit", "memory/noeviction/resumes-after-del", "oom/refused/append", "oom/zero-is-no-limit"}
	}
	ids := []string{"memory/" + policy + "/stays-near-the-limit", "policy/" + policy + "/eligible", "policy/" + policy + "/prefers"}
	if strings.HasSuffix(policy, "random") {
		ids[2] = "policy/" + policy + "/impartial"
	}
	if strings.HasPrefix(policy, "volatile") {
		ids = append(ids, "evict/"+policy+"/only-keys-with-a-ttl")
	}
	return ids
}

func exactly(t *testing.T, ids ...string) []plan.Case {
	t.Helper()
	return builtin(t, "^("+strings.Join(ids, "|")+")$")
}

// allowRareRefusal is for a case that fills the limit of Redis 8.8, which now and then refuses a write as its table doubles.
func allowRareRefusal(run *results.Conform, id string) {
	for i, c := range run.Cases {
		if c.ID == id && c.Mismatch != nil && strings.HasPrefix(c.Mismatch.Got, `error "OOM`) {
			run.Cases[i] = results.Case{ID: id, Verdict: results.VerdictPass}
		}
	}
}

func TestAFixedLimitIsCheckedUnderItsOwnPolicyAlone(t *testing.T) {
	t.Parallel()
	policies := map[string][]string{testenv.Valkey91: {"noeviction", "allkeys-lfu"}, testenv.Redis62: {"volatile-lru"}}
	var all []string
	for policy := range strings.FieldsSeq("noeviction allkeys-lru volatile-lru allkeys-lfu volatile-lfu allkeys-lrm volatile-lrm allkeys-random volatile-random volatile-ttl") {
		policies[testenv.Redis88] = append(policies[testenv.Redis88], policy)
		all = append(all, casesOf(policy)...)
	}
	for version, names := range policies {
		for _, policy := range names {
			t.Run(version+"-"+policy, func(t *testing.T) {
				t.Parallel()
				run := check(t, withoutConfig(t, version, policy), suite.Config{Cases: exactly(t, all...), Seed: 1})
				if version == testenv.Redis88 && !strings.HasSuffix(policy, "random") {
					allowRareRefusal(run, "memory/"+policy+"/stays-near-the-limit")
				}
				wantPasses(t, run, casesOf(policy)...)
				if e := run.Eviction; e.Means != results.Fixed || e.Maxmemory != fixedLimit || e.Policy != policy {
					t.Errorf("the record has %+v", e)
				}
			})
		}
	}
}

func TestAServerIsStartedAgainForEachLimitAndPolicy(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis70, fileWith(t, `rename-command CONFIG ""`), "--maxmemory", "{maxmemory}", "--maxmemory-policy", "{policy}")
	ids := slices.Concat(casesOf("noeviction"), casesOf("volatile-ttl"))
	config := suite.Config{Cases: exactly(t, append(ids, "policy/allkeys-lrm/eligible")...), Given: supply.Given{Maxmemory: fixedLimit}}
	config.Profile.Major, config.Profile.Minor = 8, 8
	run := check(t, server, config)
	wantPasses(t, run, ids...)
	lrm := slices.IndexFunc(run.Cases, func(c results.Case) bool { return strings.Contains(c.ID, "lrm") })
	wantVerdict(t, run.Cases[lrm], results.VerdictSkip, "does not start with maxmemory 5mb and the policy allkeys-lrm")
	if info, err := server.Deployment.Info(t.Context()); err != nil || info["maxmemory"] != "0" || info["maxmemory_policy"] != "noeviction" {
		t.Errorf("the server is left with %s and %s (%v)", info["maxmemory"], info["maxmemory_policy"], err)
	}
}

func TestAFixedPolicyIsToldFromALookAlikeWithoutINFO(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, claimed, really, step string }{
		{"policy/allkeys-lru/prefers", "allkeys-lru", "allkeys-random", "the share of victims"},
		{"policy/allkeys-lru/prefers", "allkeys-lru", "allkeys-lfu", "the share of victims"},
		{"policy/allkeys-lfu/prefers", "allkeys-lfu", "allkeys-lru", "the share of victims"},
		{"policy/volatile-lru/eligible", "volatile-lru", "allkeys-lru", "had no TTL"},
		{"memory/noeviction/refuses-at-the-limit", "noeviction", "allkeys-lru", "error OOM"},
		{"memory/any-policy/stays-near-the-limit", "other", "noeviction", "OOM"},
	} {
		t.Run(c.claimed+"-is-"+c.really, func(t *testing.T) {
			t.Parallel()
			server := withoutConfig(t, testenv.Redis88, c.really, "--rename-command", "INFO", "")
			got := check(t, server, suite.Config{Cases: exactly(t, c.id), Given: supply.Given{Maxmemory: fixedLimit, Policy: c.claimed}}).Cases[0]
			wantVerdict(t, got, results.VerdictFail, c.step)
			wantVerdict(t, got, results.VerdictFail, "# start the server with maxmemory 5mb and the policy "+c.claimed)
		})
	}
}

var anyPolicy = []string{"memory/any-policy/stays-near-the-limit", "memory/any-policy/never-a-wrong-value", "policy/any-policy/keeps-hot-keys"}

func TestAPolicyOfTheServersOwnOwesWhatAnyCacheDoes(t *testing.T) {
	t.Parallel()
	server := withoutConfig(t, testenv.Redis88, "allkeys-random", "--rename-command", "INFO", "")
	running := targettest.Open(t, server.Addr(), dedicated)
	config := suite.Config{Cases: exactly(t, append(casesOf("allkeys-random"), anyPolicy...)...), Given: supply.Given{Maxmemory: fixedLimit, Policy: "other"}}
	run := check(t, running, config)
	wantPasses(t, run, anyPolicy...)
	if hot := run.Cases[len(run.Cases)-1].Measured; !regexp.MustCompile(`kept [4-7]\d% .* about [56]\d%`).MatchString(hot) {
		t.Errorf("of eviction at random: %s", hot)
	}
	if left := targettest.Call(t, targettest.Dial(t, server), "DBSIZE").Int; left != 0 {
		t.Errorf("%d keys are left", left)
	}

	config.Cases = exactly(t, anyPolicy[0])
	larger := withoutConfig(t, testenv.Redis88, "allkeys-random", "--rename-command", "INFO", "", "--maxmemory", "10mb")
	wantVerdict(t, check(t, larger, config).Cases[0], results.VerdictFail, "the bytes of the values that the full server holds")

	dropsOverwrites := on("SET", func(_ net.Conn, args []string) []string { return append(args, "NX") })
	config.Cases = exactly(t, anyPolicy[1])
	stale := targettest.Open(t, proxy(t, server, dropsOverwrites), dedicated)
	wantVerdict(t, check(t, stale, config).Cases[0], results.VerdictFail, "nil, or the")
}

func TestALimitThatCanBeSetIsFilledWhereINFOHasNoUsedMemory(t *testing.T) {
	t.Parallel()
	server := targettest.Tampered(t, func(command []string, reply resp.Value) resp.Value {
		if command[0] == "INFO" {
			reply.Text = strings.NewReplacer("used_memory", "hidden", "evicted_keys", "hidden").Replace(reply.Text)
		}
		return reply
	})
	const id = "memory/allkeys-lru/stays-near-the-limit"
	wantPasses(t, check(t, server, suite.Config{Cases: exactly(t, id)}), id)
}

func TestARunThatCheckedNoEvictionSaysSo(t *testing.T) {
	t.Parallel()
	fixed := withoutConfig(t, testenv.Redis88, "noeviction")
	for _, c := range []struct {
		server *target.Target
		given  supply.Given
		want   string
	}{
		{targettest.Open(t, fixed.Addr(), shared), supply.Given{}, "needs --dedicated"},
		{withoutConfig(t, testenv.Redis88, "noeviction", "--maxmemory", "0"), supply.Given{}, "the server shows no memory limit"},
		{withoutConfig(t, testenv.Redis88, "noeviction", "--maxmemory", "1gb"), supply.Given{}, "the server's limit is 1gb, and at most 500mb"},
		{withoutConfig(t, testenv.Redis88, "noeviction", "--maxmemory", "2mb"), supply.Given{}, "a limit of 2mb leaves too little room"},
	} {
		run, err := Run(t.Context(), c.server, suite.Config{Cases: exactly(t, casesOf("noeviction")[0]), Given: c.given})
		if err != nil || run.Conform.Eviction.Cases != 0 || !strings.Contains(strings.Join(run.Warnings, "\n"), "no eviction was checked: "+c.want) {
			t.Errorf("got %q and %v, want %q", run.Warnings, err, c.want)
		}
	}
	_, err := Run(t.Context(), targettest.Open(t, fixed.Addr(), shared), suite.Config{Cases: allCases, Given: supply.Given{Policy: "other"}})
	if _, refused := errors.AsType[safety.Refusal](err); !refused {
		t.Errorf("--policy without --dedicated gives %v, want a refusal", err)
	}
	if info, _ := fixed.Deployment.Info(t.Context(), "errorstats"); info["errorstat_OOM"] != "" {
		t.Errorf("the server was filled: %v", info)
	}
}

func TestAFixedLimitExcusesOnlyTheCasesThatItHasNoRoomFor(t *testing.T) {
	t.Parallel()
	server := withoutConfig(t, testenv.Redis88, "allkeys-lru", "--rename-command", "INFO", "")
	config := suite.Config{Given: supply.Given{Maxmemory: fixedLimit}}
	config.Cases = slices.Concat(own(t, "wrong", "SET $a 1 ; GET $a => 2"), own(t, "large", "DBSIZE ; SETRANGE $a 6000000 x ; EXISTS $a => 1"))
	run := check(t, server, config)
	wantVerdict(t, run.Cases[0], results.VerdictFail, "GET")
	wantVerdict(t, run.Cases[1], results.VerdictSkip, "too little room")
}

func TestALimitAndAPolicyAreReadAsTheyAreTyped(t *testing.T) {
	if got, err := supply.ParseGiven(" 16MB", "AllKeys-LRU "); err != nil || got != (supply.Given{Maxmemory: 16 << 20, Policy: "allkeys-lru"}) {
		t.Errorf("got %+v and %v", got, err)
	}
	for want, typed := range map[string][2]string{"maxmemory: ": {"1.5gb", ""}, "2mb to 500mb": {"16", ""}, "to 500mb": {"1gb", ""}, "or other": {"", "lru"}} {
		if _, err := supply.ParseGiven(typed[0], typed[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", typed, err, want)
		}
	}
}
