package conform

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/bugs"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestASharedServerSeesOnlyTheRunsOwnKeys(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88)
	wantReplies(t, server, map[string]string{"SET theirs v": "OK", "ACL SETUSER gate on >pw ~gate:* +@all -@dangerous +restore +info": "OK"})
	options := shared
	options.Prefix = "gate:"
	run := check(t, targettest.Open(t, "redis://gate:pw@"+server.Addr(), options), suite.Config{Cases: allCases})
	list, _ := bugs.Of("redis", server.Describe().Version)
	knownBug := func(c results.Case) bool {
		_, listed := list.Entry(c.ID)
		return listed
	}
	wantNoFailure(t, &results.Conform{Cases: slices.DeleteFunc(slices.Clone(run.Cases), knownBug)}, 750)
	for _, c := range run.Cases {
		if c.Verdict == results.VerdictSkip && !c.BeyondProfile {
			wantVerdict(t, c, results.VerdictSkip, "needs ")
		}
	}
	wantReplies(t, server, map[string]string{"ACL LOG": "[]", "KEYS *": `["theirs"]`})
	if info, err := server.Deployment.Info(t.Context(), "keyspace"); err != nil || len(info.Keyspace()) != 1 {
		t.Errorf("the keyspace is %v (%v), want one database", info, err)
	}
}

func TestACaseThatNamesKeysOutrightLeavesNoneOnARunningServer(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88)
	for range 2 {
		running := targettest.Open(t, server.Addr(), dedicated)
		wantNoFailure(t, check(t, running, suite.Config{Cases: builtin(t, "/only-its-keys$")}), 9)
		if err := running.Close(); err != nil {
			t.Fatal(err)
		}
		wantReplies(t, server, map[string]string{"KEYS *": "[]"})
	}
}

func TestARunningServerIsSparedTheCasesThatAreKnownToStopIt(t *testing.T) {
	t.Parallel()
	running := targettest.Open(t, spawn(t, testenv.Valkey91).Addr(), dedicated)
	cases := builtin(t, "^hash-field/(sampled/more-than-live|many/63-bits)$")
	run := check(t, running, suite.Config{Cases: cases})
	if len(run.Cases) != 2 {
		t.Fatalf("%d cases have a verdict, want 2", len(run.Cases))
	}
	for _, c := range run.Cases {
		wantVerdict(t, c, results.VerdictSkip, "needs a spawn: target: it crashes or hangs valkey-9.1.0")
	}
}

func TestAUsersCaseCannotReachOtherKeysOnASharedServer(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, proxy(t, embedded(t), func(_ net.Conn, args []string) []string {
		if line := strings.Join(args, " "); strings.Contains(line, "theirs") || strings.Contains(strings.ToUpper(line), "FLUSH") {
			t.Errorf("the server was sent %s", line)
		}
		return args
	}), shared)
	for _, steps := range []string{
		"DEL theirs", "del $a theirs", `DEL "$a-theirs"`, "DEL theirs$a", "DEL $db:theirs", "DEL $pad0:theirs", "RENAME $a theirs", "MSET $a 1 theirs 2",
		"MSETEX 2 $a 1 theirs 2", "ZUNIONSTORE $a 2 $b theirs", "SORT $a STORE theirs", "ECHO theirs => save $k ; DEL $k",
		`EVAL "return redis.call('del', 'theirs')" 0`, "flushall", `"FLUSHDB"`, "MULTI ; FLUSHALL ; EXEC", "PUBLISH theirs m",
		"config dbfilename theirs ; PING", "config set dbfilename theirs", "KEYS theirs*",
		"ECHO 1 => save $n ; ZUNIONSTORE $a $n theirs", "ECHO STREAMS => save $s ; XREAD $s theirs 0", "BLPOP $a theirs 1", "BITOP NOT $a theirs",
	} {
		wantVerdict(t, checkOne(t, server, steps+" => any"), results.VerdictSkip, "needs --dedicated")
	}
}

func TestWhatCannotBeUndoneIsNotSentEvenToADedicatedServer(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, spawn(t, testenv.Redis88).Addr(), dedicated)
	for _, steps := range []string{"SHUTDOWN NOSAVE", "CONFIG REWRITE", "config requirepass x ; PING"} {
		wantVerdict(t, checkOne(t, server, steps+" => any"), results.VerdictSkip, "needs a spawn: target")
	}
}

func TestAFullCacheIsRefusedBeforeItLosesAKey(t *testing.T) {
	t.Parallel()
	server := cache(t, 350_000)
	cases := builtin(t, "^ttl/rounds-down")
	_, err := Run(t.Context(), targettest.Open(t, server.Addr(), shared), suite.Config{Cases: cases})
	if err == nil || !strings.HasPrefix(err.Error(), "needs --shared") {
		t.Errorf("got %v, want a refusal that names --shared", err)
	}
	wantReplies(t, server, map[string]string{"DBSIZE": "1000"})
	allowed := shared
	allowed.Shared = true
	wantNoFailure(t, check(t, targettest.Open(t, server.Addr(), allowed), suite.Config{Cases: cases}), 1)
}

func TestAKeyThatASharedServerMayHaveEvictedIsNoFailure(t *testing.T) {
	t.Parallel()
	evicted := make(chan int, 1)
	evicted <- 0
	server := targettest.Open(t, proxy(t, embedded(t), on("INFO", func(_ net.Conn, args []string) []string {
		if args[len(args)-1] != "stats" {
			return args
		}
		count := <-evicted
		evicted <- count + 1
		return []string{"ECHO", "evicted_keys:" + strconv.Itoa(count)}
	})), shared)
	wantVerdict(t, checkOne(t, server, `GET $a => "v"`), results.VerdictInconclusive, "evicting")
}

func TestWhatAServerWithholdsIsSkipped(t *testing.T) {
	t.Parallel()
	server := spawn(t, testenv.Redis88, "--rename-command", "CONFIG", "", "--rename-command", "EVAL", "", "--databases", "1")
	wantReplies(t, server, map[string]string{"ACL SETUSER gate on >pw ~* +@all -persist": "OK"})
	reasons := map[string]string{
		"oom/refused/set": "no memory limit", "config/hz/clamps": "CONFIG", "events/del": "CONFIG", "policy/allkeys-lru/prefers": "no memory limit",
		"script/reads-ttl": "EVAL", "carries/move/refused": "second database", "persist/missing-key": "ACL user",
	}
	limited := targettest.Open(t, "redis://gate:pw@"+server.Addr(), dedicated)
	for id, reason := range reasons {
		wantVerdict(t, check(t, limited, suite.Config{Cases: builtin(t, "^"+id+"$")}).Cases[0], results.VerdictSkip, reason)
	}
}

func TestAServerThatTakesNoWriteIsNotPassed(t *testing.T) {
	t.Parallel()
	for _, refusal := range []string{"READONLY a replica", "NOPERM no", "OOM command not allowed"} {
		server := targettest.Open(t, proxy(t, embedded(t), on("SET", answering("-"+refusal+"\r\n"))), shared)
		if _, err := Run(t.Context(), server, suite.Config{Cases: allCases}); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("got %v, want an error with %s", err, refusal)
		}
	}
}

func TestAClusterPassesThroughAnyNodeAndIsLeftEmpty(t *testing.T) {
	t.Parallel()
	cluster := targettest.StartCluster(t, testenv.Server(t, testenv.Redis88), "--cluster-node-timeout", "60000")
	cases := builtin(t, "^(carries|multi|priority|databases)/", "^evict/allkeys-lru", "^events/expired", "^policy/volatile-ttl")
	run := check(t, targettest.Open(t, cluster.Primaries[2].Addr(), dedicated), suite.Config{Cases: cases, Seed: 1})
	wantNoFailure(t, run, 60)
	for _, node := range cluster.Primaries {
		wantReplies(t, node, map[string]string{"DBSIZE": "0", "CONFIG GET maxmemory": `["maxmemory" "0"]`})
	}
}
