package load

import (
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/workloads"
)

func withWorkload(t *testing.T, yaml string) Config {
	t.Helper()
	c := shortTest(t)
	var err error
	if c.Workload, err = workloads.Parse("test", strings.NewReader(yaml), workloads.Overrides{}); err != nil {
		t.Fatal(err)
	}
	return c
}

const compound = `
scripts:
  both: |
    redis.call('SET', KEYS[2], '$1'); return redis.call('INCR', KEYS[1])
groups:
  - keys: 5000
    ttl: 1m
    commands:
      "MULTI; INCR $key; EXPIRE $key $ttl; LPUSH $key:log 'a;b'; EXEC": 1
      EVALSHA both 2 $key $key:seen: 1
      EVAL "return redis.call('MGET', unpack(KEYS))" 3 $key $key $key: 1
      MGET $key $key $key $key: 1
`

func TestScriptsAndTransactions(t *testing.T) {
	t.Parallel()
	cluster := targettest.StartCluster(t, testenv.Redis(t))
	alone := redis(t)
	for name, servers := range map[string][]*target.Target{"alone": {alone}, "cluster": cluster.Primaries} {
		c := withWorkload(t, compound)
		_, err := Run(t.Context(), visit(t, servers[0].Addr()), c)
		wantError(t, err, "needs --dedicated: a script can reach any key")

		dedicated := targettest.Open(t, servers[0].Addr(), target.Options{Dedicated: true})
		l := mustRun(t, dedicated, c).Load
		same(t, name+": errors", l.Errors, 0)
		same(t, name+": redirects", len(l.Redirects), 0)
		same(t, name+": transactions", counted(t, "cmdstat_exec", servers...), part(l.Commands, "MULTI").Succeeded)
		same(t, name+": calls by digest", counted(t, "cmdstat_evalsha", servers...), part(l.Commands, "EVALSHA").Succeeded)
		same(t, name+": reads", part(l.Commands, "MGET").Hits+part(l.Commands, "MGET").Misses, 4*part(l.Commands, "MGET").Succeeded)
		for _, server := range servers {
			if counted(t, "cmdstat_lpush", server) == 0 {
				t.Errorf("%s: %s got no transaction", name, server.Addr())
			}
		}
		targettest.WantNothingLeft(t, dedicated, servers...)
	}
}

func TestATransactionFailsWithAnyOfItsCommands(t *testing.T) {
	t.Parallel()
	for class, server := range map[string]*target.Target{"WRONGTYPE": redis(t), "OOM": redis(t, "--maxmemory", "1")} {
		c := withWorkload(t, "groups: [{keys: 9, commands: {'MULTI; SET $key 1; LPUSH $key 1; GET $key; EXEC': 1}}]")
		l := mustRun(t, server, c).Load
		same(t, class, l.ErrorClasses[class], l.Due)
	}
}

func TestATransactionAllocatesNothing(t *testing.T) {
	c := withWorkload(t, "groups: [{keys: 5000, commands: {'MULTI; INCR $key; MGET $key $key; EXEC': 1}}]")
	c.Rate, c.Connections, c.Pipeline = 0, 1, 4
	w, links := offlineWith(t, c, c.Workload.ClusterEncoder("eb12345:"))
	replies := []byte(strings.Repeat("+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n:1\r\n*2\r\n$-1\r\n$-1\r\n", 4))
	allocations := testing.AllocsPerRun(200, func() {
		w.dispatch(w.now())
		w.received(links[0], replies, w.now())
	})
	same(t, "succeeded", w.second.Succeeded, 201*4)
	same(t, "allocations a batch", allocations, 0)
}
