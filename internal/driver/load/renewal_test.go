package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/workloads"
)

// wantRenewals holds a test to the server's counts, given how many connections were open at a time.
func wantRenewals(t *testing.T, on *target.Target, c Config, open int64, servers ...*target.Target) {
	t.Helper()
	requests := func() int64 { return counted(t, "cmdstat_get", servers...) + counted(t, "cmdstat_set", servers...) }
	requestsBefore, connectionsBefore := requests(), counted(t, "total_connections_received", servers...)
	run := mustRun(t, on, c)
	l, made := run.Load, counted(t, "total_connections_received", servers...)-connectionsBefore
	same(t, "the server's count", requests()-requestsBefore, c.Requests)
	same(t, "succeeded", l.Succeeded, c.Requests)
	same(t, "lost connections and outages", l.Reconnects+int64(len(l.Outages)), 0)
	const mostForChores = 8
	full := (c.Requests - 1) / c.ReconnectEvery // each connection that is replaced has carried exactly its share
	if l.PlannedReconnects > full || l.PlannedReconnects <= full-open || made < l.PlannedReconnects || made > l.PlannedReconnects+open+mostForChores {
		t.Errorf("%d requests at %d a connection took %d reconnects, and the server saw %d connections", c.Requests, c.ReconnectEvery, l.PlannedReconnects, made)
	}
}

func TestAConnectionCarriesItsShareAndIsMadeAgain(t *testing.T) {
	t.Parallel()
	forEachClient(t, func(t *testing.T, c Config) {
		t.Helper()
		server, open := redis(t), int64(c.Connections)
		if c.Client == Rueidis {
			open = 1
		}
		for _, shape := range []struct {
			every    int64
			pipeline int
			rate     float64
		}{{1, 1, 0}, {3, 16, 0}, {7, 4, 0}, {5, 2, 2000}} {
			c := counting(c, 30*shape.every+1)
			c.ReconnectEvery, c.Pipeline, c.Rate = shape.every, shape.pipeline, shape.rate
			wantRenewals(t, server, c, open, server)
		}
	})
}

func TestANewConnectionLogsInOverTLSAndSelectsItsDatabase(t *testing.T) {
	t.Parallel()
	server, url, options := targettest.StartTLS(t, testenv.Redis(t), true)
	call(t, server, "ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all")
	on := targettest.Open(t, "rediss://app:secret@"+url[len("rediss://"):]+"/3", target.Options{TLS: options})
	for _, client := range []Client{Native, Rueidis} {
		c := counting(shortTest(t), 200)
		c.Client, c.ReconnectEvery, c.Pipeline = client, 10, 3
		logins := counted(t, "cmdstat_auth", server)
		wantRenewals(t, on, c, int64(c.Connections), server)
		if logins = counted(t, "cmdstat_auth", server) - logins; logins < 20 || counted(t, "db0", server) > 0 || counted(t, "db3", server) == 0 {
			t.Errorf("%s logged in %d times, and left %d keys in database 0", client, logins, counted(t, "db0", server))
		}
	}
}

func TestValuesThatSpanRecordsAndFillTheSocketPassOverTLS(t *testing.T) {
	t.Parallel()
	server, url, options := targettest.StartTLS(t, testenv.Redis(t), false)
	c := counting(shortTest(t), 100)
	c.Workload = preset(t, "get-set", workloads.Overrides{Keys: 5, ValueSize: 700_001, ReadRatio: new(0.5)})
	c.Rate, c.Connections, c.Pipeline, c.Preload = 0, 2, 32, nil
	l := mustRun(t, targettest.Open(t, url, target.Options{TLS: options}), c).Load
	same(t, "succeeded", l.Succeeded, 100)
	same(t, "hits", l.Hits, counted(t, "keyspace_hits", server))
}

func TestEachNodesConnectionIsMadeAgain(t *testing.T) {
	t.Parallel()
	nodes := targettest.StartCluster(t, testenv.Redis(t)).Primaries
	c := counting(shortTest(t), 600)
	c.Rate, c.ReconnectEvery, c.Pipeline = 0, 5, 8
	cluster := visit(t, nodes[0].Addr())
	wantRenewals(t, cluster, c, int64(3*c.Connections), nodes...)
	c.Client, c.ReconnectEvery = Rueidis, 20
	l := mustRun(t, cluster, c).Load
	same(t, "succeeded through rueidis", l.Succeeded, 600)
	same(t, "clients that were made again", l.PlannedReconnects, 600/(3*20)-1)
}

// slowToAccept passes connections on to a server, each after a delay.
func slowToAccept(t *testing.T, server *target.Target, delay time.Duration) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			time.AfterFunc(delay, func() {
				if behind, err := net.Dial("tcp", server.Addr()); err == nil {
					go pass(client, behind)
					pass(behind, client)
				}
			})
		}
	}()
	return listener.Addr().String()
}

func TestTheWaitForAConnectionIsInTheLatency(t *testing.T) {
	t.Parallel()
	forEachClient(t, func(t *testing.T, c Config) {
		t.Helper()
		const delay = 20 * time.Millisecond
		server := redis(t, "--requirepass", "secret") // so that the dial itself has to wait
		c = counting(c, 8)
		c.Rate, c.Connections, c.ReconnectEvery = 25, 1, 1 // time enough to connect between requests
		l := mustRun(t, visit(t, "redis://:secret@"+slowToAccept(t, server, delay)), c).Load
		if *l.Latency.P50 < 20 {
			t.Errorf("the median is %v ms, though a connection takes %v", *l.Latency.P50, delay)
		}
	})
}

func TestAServerThatDiesBetweenConnectionsIsAnOutage(t *testing.T) {
	t.Parallel()
	forEachClient(t, func(t *testing.T, c Config) {
		t.Helper()
		server := redis(t)
		c.Rate, c.Duration, c.ReconnectEvery, c.MaxOutage = 50, time.Minute, 1, 200*time.Millisecond
		afterFirstSecond(&c, func() { _ = server.Close() })
		run, err := Run(t.Context(), visit(t, server.Addr()), c)
		wantError(t, err, "--max-outage")
		checkBooks(t, run.Load)
		same(t, "there was an outage", len(run.Load.Outages) > 0, true)
	})
}

// portless is a transport on a machine that has no local port left.
type portless struct{ transport }

func (portless) dial(context.Context, string, connector) (port, error) {
	return nil, fmt.Errorf("cannot connect: %w", syscall.EADDRNOTAVAIL)
}

func TestRunningOutOfPortsEndsTheTestAndBlamesNoServer(t *testing.T) {
	t.Parallel()
	c := shortTest(t)
	c.ReconnectEvery, c.Duration = 2, time.Minute
	s := &session{config: &c, target: redis(t)}
	if err := s.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	st := s.newStage(&c)
	defer st.close()
	if err := st.open(t.Context(), &c); err != nil {
		t.Fatal(err)
	}
	st.workers[0].transport = portless{st.workers[0].transport}
	sum := collector{stage: st}
	sum.collect(st.start(t.Context(), time.Now()))
	if err, outages := st.err(t.Context()), sum.result().Outages; !errors.Is(err, errNoPorts) || len(outages) > 0 {
		t.Errorf("the test ended with %v and the outages %v", err, outages)
	}
}
