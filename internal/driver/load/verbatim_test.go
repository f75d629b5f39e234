package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/workloads"
)

// replayOf takes lines of a client and a command. They were captured long ago, a millisecond apart.
func replayOf(t *testing.T, lines ...string) Config {
	t.Helper()
	var capture strings.Builder
	for i, line := range lines {
		words, err := resp.SplitWords(line)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&capture, "%d.%03d000 [0 %s]", 1_500_000_000+i/1000, i%1000, words[0])
		for _, word := range words[1:] {
			capture.WriteString(" " + resp.Quote(word))
		}
		capture.WriteString("\n")
	}
	c := Defaults()
	c.Trace, c.Verbatim, c.Duration, c.Pipeline = "capture", true, MaxDuration, 16
	c.OpenTrace = func() (*workloads.Stream, error) {
		return workloads.OpenTrace("-", workloads.TraceOptions{Stdin: strings.NewReader(capture.String())})
	}
	return c
}

// wantReplies takes commands in which @ is the run's prefix, and their replies.
func wantReplies(t *testing.T, server *target.Target, want map[string]string) {
	t.Helper()
	conn := targettest.Dial(t, server)
	for command, reply := range want {
		got := targettest.Call(t, conn, strings.Fields(strings.ReplaceAll(command, "@", server.Prefix()))...)
		same(t, command, got.Text+strings.TrimPrefix(fmt.Sprint(got.Int), "0"), reply)
	}
}

func TestACapturesOwnCommandsAreSentInOrder(t *testing.T) {
	t.Parallel()
	lines := []string{
		"A hello 3", "A flushall", `A set bytes "\x00\xff\n"`, "A get warm:1", "A set warm:2 12345678", "A hget user f", "A get count", "A incr count",
		"B multi", "A exists nothing", "B hset h a 1", "B expireat h 1500000100", "B exec", "B multi", "B del h", "B discard", "B blpop queue 0",
	}
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("C%d append order%d %d", i%7, i%7, i/7%10))
	}
	c, server := replayOf(t, lines...), redis(t)
	c.Threads, c.Connections = 2, 4
	run := mustRun(t, server, c)
	same(t, "errors", run.Load.Errors, 0)
	same(t, "requests", run.Load.Due, 3009)
	same(t, "misses", run.Load.Misses, 0)
	same(t, "preloaded", run.Load.Preload.Succeeded, 3)
	wantReplies(t, server, map[string]string{
		"GET @bytes": "\x00\xff\n", "STRLEN @warm:1": "8", "TYPE @user": "hash", "GET @count": "2", "EXISTS @nothing": "", "HGET @h a": "1",
		"GET @order6": strings.Repeat("0123456789", 43)[:428], "DBSIZE": "13",
	})
	if ttl := targettest.Call(t, targettest.Dial(t, server), "TTL", server.Prefix()+"h").Int; ttl < 50 || ttl > 102 {
		t.Errorf("a deadline 100 s after its command is now in %d s", ttl)
	}
	wantWarning(t, run, "FLUSHALL (1), HELLO (1)")
	wantWarning(t, run, "1 blocking commands")

	c.Verbatim = false
	wantWarning(t, mustRun(t, server, c), "replaced APPEND (3000), HGET (1), HSET (1), INCR (1), MULTI (2)")
}

func TestACapturesScriptsStayUnderThePrefix(t *testing.T) {
	t.Parallel()
	const declares = `"return redis.call('INCR', KEYS[1])"`
	const builds = `"local id = redis.call('incr', KEYS[1]); redis.call('MSET', ARGV[1] .. id, KEYS[1], KEYS[1] .. ':last', id) -- ends with a comment"`
	c := replayOf(t,
		"A script load "+declares, "A evalsha 61636018f4e6b5817b89791bbed242f93fa089e3 1 {q}plain", "lua INCR {q}plain",
		"A eval "+builds+" 1 {q}id {q}job:", "lua incr {q}id", "lua MSET {q}job:1 {q}id {q}id:last 1",
		"A evalsha 0000000000000000000000000000000000000000 1 {q}list", "lua RPUSH {q}list a b", "lua FLUSHALL", "lua SET {q}other v",
	)
	for _, server := range []*target.Target{redis(t), targettest.Spawn(t, testenv.Server(t, testenv.Redis62)), targettest.Spawn(t, testenv.Server(t, testenv.Valkey91))} {
		_, err := Run(t.Context(), visit(t, server.Addr()), c)
		wantError(t, err, "needs --dedicated")
		run := mustRun(t, server, c)
		same(t, "succeeded", run.Load.Succeeded, 3)
		wantReplies(t, server, map[string]string{
			"GET @{q}plain": "1", "GET @{q}job:1": "{q}id", "GET @{q}id:last": "1", "LLEN @{q}list": "2", "GET @{q}other": "v", "DBSIZE": "6",
		})
		wantWarning(t, run, "lacks the text of the scripts or functions of 1 calls")
		wantWarning(t, run, "the scripts of 1 calls build names")
	}
}

func TestACaptureIsReplayedInAClusterAndThroughAProxy(t *testing.T) {
	t.Parallel()
	var lines []string
	for i := range 200 {
		lines = append(lines, fmt.Sprint("A hgetall user:", i), fmt.Sprint("A rpush list:", i, " v"), fmt.Sprint("A lrange list:", i, " 0 -1"))
	}
	cluster, behind := targettest.StartCluster(t, testenv.Redis(t)).Primaries, []*target.Target{redis(t), redis(t)}
	for arg, servers := range map[string][]*target.Target{cluster[0].Addr(): cluster, targettest.StartTwemproxy(t, behind): behind} {
		front := targettest.Open(t, arg, target.Options{Shared: true})
		l := mustRun(t, front, replayOf(t, lines...)).Load
		same(t, "hits", l.Hits, 400)
		same(t, "errors and redirects", l.Errors+int64(len(l.Redirects)), 0)
		targettest.WantNothingLeft(t, front, servers...)
	}
}
