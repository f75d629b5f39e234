package conform

import (
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// ourSubject finds the figures and settings of expiry and eviction by their names.
var ourSubject = regexp.MustCompile(`expir|evict|lazy|maxmemory|lru|lfu|hz|ttl|OOM|keyspace|^db0|last_load|tracking.(total|table)|cached_scripts|^used_memory(_peak|_dataset)?$|^import-mode|key-memory`)

// unjudged has the reason for each of those that no case names.
var unjudged = map[string]string{
	"lru_clock":                          "an inner clock, which the cases on idle times see at work",
	"clients_hz":                         "it paces the care of clients, and no expiry",
	"tracking_total_prefixes":            "it counts what clients ask for, and no key",
	"tls_server_cert_expires_in_seconds": "about certificates",
	"tls_client_cert_expires_in_seconds": "about certificates",
	"tls_ca_cert_expires_in_seconds":     "about certificates",
	"repl-backlog-ttl":                   "about replication's buffer",
	"cluster-blacklist-ttl":              "about a cluster's nodes",
	"slave-ignore-maxmemory":             "the old name of replica-ignore-maxmemory",
	"slave-lazy-flush":                   "the old name of replica-lazy-flush",
}

func TestEveryFigureAndSettingOfTheNewestServersHasACaseOrAReason(t *testing.T) {
	t.Parallel()
	named, seen := namedByCases(), map[string]bool{}
	for _, server := range []string{testenv.Redis88, testenv.Valkey91} {
		for _, name := range figuresAndSettings(t, server) {
			seen[name] = true
			if ourSubject.MatchString(name) && named[name] == (unjudged[name] != "") {
				t.Errorf("%s has %s, which needs either a case or a reason", server, name)
			}
		}
	}
	for name := range unjudged {
		if !seen[name] {
			t.Errorf("neither server has %s, so its reason can go", name)
		}
	}
}

// namedByCases has the figures that a step judges, and the settings that a case changes beside other work.
func namedByCases() map[string]bool {
	named := map[string]bool{}
	for _, c := range allCases {
		var settings []string
		for _, server := range c.Servers {
			settings = append(settings, server.Settings...)
		}
		for _, step := range c.Steps {
			switch step.Op {
			case casefile.Count, casefile.Figure:
				for name := range strings.SplitSeq(strings.ReplaceAll(step.Args[0].Text, "$db", "0"), "/") {
					named[name] = true
				}
			case casefile.Config:
				settings = append(settings, step.Texts()...)
			case casefile.Command:
				if step.Name() == "CONFIG" && strings.Contains(c.ID, "/works") {
					settings = append(settings, step.Texts()...)
				}
			}
		}
		for _, word := range settings {
			named[word] = true
		}
	}
	return named
}

// figuresAndSettings names each part of a line of the keyspace or of an error by itself.
func figuresAndSettings(t *testing.T, server string) (names []string) {
	t.Helper()
	c := targettest.Dial(t, spawn(t, server))
	for _, command := range []string{"SET a v", "RPUSH b v", "SADD c v", "ZADD d 1 v", "HSET e f v", "CONFIG SET maxmemory 1"} {
		targettest.Call(t, c, strings.Fields(command)...)
	}
	if _, err := c.Call(t.Context(), "SET", "a", "v"); err == nil {
		t.Fatal("a write over the limit was not refused")
	}
	info := serverinfo.Parse(targettest.Call(t, c, "INFO", "everything").Text)
	for _, field := range slices.Sorted(maps.Keys(info)) {
		if field != "db0" && field != "errorstat_OOM" {
			names = append(names, field)
			continue
		}
		for part := range strings.SplitSeq(info[field], ",") {
			name, _, _ := strings.Cut(part, "=")
			names = append(names, field+"."+name)
		}
	}
	for pair := range slices.Chunk(targettest.Call(t, c, "CONFIG", "GET", "*").Elems, 2) {
		names = append(names, pair[0].Text)
	}
	return names
}

func TestAFigureIsJudgedIfItIsReported(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88)
	for _, c := range []struct {
		steps string
		want  results.Verdict
		says  string
	}{
		{"SET $a v ; figure db$db.keys => 2", results.VerdictFail, "got:      1"},
		{"figure db$otherdb.keys => 1", results.VerdictFail, "got:      0"},
		{"figure nonesuch/maxmemory_policy => nil", results.VerdictFail, `"noeviction"`},
		{"SET $a v ; count memory-stats.keys.count => 2", results.VerdictFail, "got:      1"},
		{"SET $a v ; figure db$db.nonesuch => 0", results.VerdictSkip, "INFO keyspace has no db0.nonesuch"},
		{"count nonesuch => 0 ; count evicted_keys => 0", results.VerdictSkip, "INFO has no nonesuch"},
		{"count nonesuch => 0 ; count evicted_keys => 1", results.VerdictFail, "the rise of evicted_keys"},
	} {
		wantVerdict(t, checkOne(t, server, c.steps), c.want, c.says)
	}
}

func TestALogIsJudgedAsItWasWritten(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88)
	const start = "server main appendonly yes ; SET $a v ; record ; "
	for _, c := range []struct {
		steps string
		want  results.Verdict
		says  string
	}{
		{"UNLINK $a ; logged => [[DEL $a]] ; logged => []", results.VerdictPass, ""},
		{"UNLINK $a ; logged verbatim => [[DEL $a]]", results.VerdictFail, "[[UNLINK "},
		{"MULTI ; INCR $b ; INCR $b ; EXEC ; logged => [[INCR $b] [INCR $b]]", results.VerdictFail, "[[MULTI] [INCR "},
		{"SELECT $otherdb ; INCR $b ; logged => [[INCR $b]]", results.VerdictFail, "[[SELECT 1] [INCR "},
		{`EVAL "redis.set_repl(redis.REPL_REPLICA) redis.call('DEL', KEYS[1])" 1 $a ; logged => [[DEL $a]]`, results.VerdictFail, "what is added to the AOF"},
		{`EVAL "redis.set_repl(redis.REPL_AOF) redis.call('DEL', KEYS[1])" 1 $a ; logged => [[DEL $a]]`, results.VerdictFail, "what is sent to replicas"},
		{"config maxmemory 1 ; logged => []", results.VerdictSkip, "OOM"},
	} {
		wantVerdict(t, checkOne(t, server, start+c.steps), c.want, c.says)
	}
}

func TestARunningServerGetsNoSettingAtItsEdge(t *testing.T) {
	t.Parallel()
	running := targettest.Open(t, proxy(t, embedded(t), on("CONFIG", func(_ net.Conn, args []string) []string {
		if slices.Contains(args, "20000000") {
			t.Errorf("the server got %q", args)
		}
		return args
	})), dedicated)
	for _, c := range check(t, running, suite.Config{Cases: builtin(t, "^config/.*/works")}).Cases {
		wantVerdict(t, c, results.VerdictSkip, "")
		if !c.BeyondProfile {
			wantVerdict(t, c, results.VerdictSkip, "needs a spawn: target")
		}
	}
}

// A step that names only one family would let the other pass by that family's reply.
func TestEveryVariantIsNamedForItsFamily(t *testing.T) {
	for _, c := range allCases {
		for _, step := range c.Steps {
			families := map[string]bool{}
			for _, want := range step.Want {
				if want.Variant != "" {
					families[strings.TrimPrefix(want.Variant, "older-")] = true
				}
			}
			if len(families) > 0 && !maps.Equal(families, map[string]bool{"redis": true, "valkey": true}) {
				t.Errorf("%s: a step has variants for %v, want redis and valkey", c.ID, slices.Sorted(maps.Keys(families)))
			}
		}
	}
}
