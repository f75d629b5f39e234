package conform

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/results"
)

const fragileFlag = "-be-a-fragile-server"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == fragileFlag {
		log.Fatal(serveFragile(os.Args[2]))
	}
	oddities.TestMain(m)
}

// serveFragile is the reference, except that it dies of STRLEN, and some time after GETDEL unless it is flushed first.
func serveFragile(port string) error {
	parsed, _ := spec.Parse(spec.Reference)
	engine, err := target.Open(context.Background(), parsed, target.Options{})
	if err != nil {
		return err
	}
	die := func() {
		fmt.Println("panic: the server's last words")
		os.Exit(2)
	}
	fuse := time.AfterFunc(time.Hour, die)
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	for err == nil {
		var client net.Conn
		if client, err = listener.Accept(); err != nil {
			break
		}
		go targettest.Relay(client, engine.Addr(), func(_ net.Conn, args []string) []string {
			switch args[0] {
			case "STRLEN":
				die()
			case "GETDEL":
				fuse.Reset(50 * time.Millisecond)
			case "FLUSHALL":
				fuse.Stop()
			}
			return args
		})
	}
	return err
}

func spawnFragile(t *testing.T, options target.Options) *target.Target {
	t.Helper()
	return targettest.Open(t, targettest.SpawnArg(os.Args[0], fragileFlag, "{port}"), options)
}

// amongInnocents puts a case in the midst of others that keep the server busy. The last needs the server to itself.
func amongInnocents(t *testing.T, guilty string) (cases []plan.Case) {
	t.Helper()
	for i := range 6 {
		cases = append(cases, own(t, fmt.Sprint("innocent-", i), strings.Repeat("GET $a => nil ; GET $b ; wait 1ms ; ", 30)+"GET $a")...)
	}
	cases[0] = own(t, "patient", "wait 300ms ; GET $a => nil")[0]
	return slices.Concat(cases[:3], own(t, "guilty", guilty), cases[3:], own(t, "last", "DBSIZE => 0"))
}

func wantOnlyGuilty(t *testing.T, run *results.Conform, parts ...string) {
	t.Helper()
	if failed := idsWith(run, results.VerdictFail); !slices.Equal(failed, []string{"guilty"}) {
		t.Fatalf("%q failed, want only the guilty case: %+v", failed, run.Cases)
	}
	guilty := run.Cases[slices.IndexFunc(run.Cases, func(c results.Case) bool { return c.ID == "guilty" })]
	for _, part := range parts {
		wantVerdict(t, guilty, results.VerdictFail, part)
	}
}

func TestACrashFailsItsOwnCaseAndTheRunGoesOn(t *testing.T) {
	t.Parallel()
	for guilty, step := range map[string]string{"SET $a v ; wait 5ms ; STRLEN $a => 1": "step:     STRLEN", `SET $a v ; GETDEL $a => "v"`: "\nGETDEL "} {
		cases := amongInnocents(t, guilty)
		run := check(t, spawnFragile(t, dedicated), suite.Config{Cases: cases})
		wantOnlyGuilty(t, run, step, "got:      a crash", "output:   panic: the server's last words", "\nSET ")
		if passed := idsWith(run, results.VerdictPass); len(passed) != len(cases)-1 {
			t.Errorf("only %q passed", passed)
		}
	}
}

func TestADedicatedServerThatDiesFailsTheCaseThatKilledIt(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, spawnFragile(t, dedicated).Addr(), dedicated)
	run, err := Run(t.Context(), server, suite.Config{Cases: amongInnocents(t, "SET $a v ; wait 5ms ; STRLEN $a => 1")})
	if err != nil || server.Close() != nil {
		t.Fatalf("the run was aborted: %v", err)
	}
	wantOnlyGuilty(t, run.Conform, "step:     STRLEN", "got:      a crash")
	if run.Conform.NotRun == 0 || len(run.Warnings) != 1 {
		t.Errorf("%d cases were not run, with the warnings %q", run.Conform.NotRun, run.Warnings)
	}
}

func TestAConnectionThatHangsOrClosesFailsItsCase(t *testing.T) {
	t.Parallel()
	cases := slices.Concat(own(t, "before", "PING => PONG"), own(t, "guilty", "STRLEN $a => 0"), own(t, "after", "DBSIZE => 0"))
	for want, fault := range map[string]tamper{
		"a hang":                func(net.Conn, []string) []string { return nil },
		"closed the connection": func(client net.Conn, _ []string) []string { client.Close(); return nil },
	} {
		server := targettest.Open(t, proxy(t, embedded(t), on("STRLEN", fault)), target.Options{Dedicated: true, Timeout: 3 * time.Second})
		run := check(t, server, suite.Config{Cases: cases})
		wantOnlyGuilty(t, run, "step:     STRLEN", want)
		wantVerdict(t, run.Cases[2], results.VerdictPass, "")
	}
}

func TestASharedServerThatDiesEndsTheRun(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, spawnFragile(t, dedicated).Addr(), shared)
	_, err := Run(t.Context(), server, suite.Config{Cases: own(t, "fatal", "STRLEN $a => 0")})
	if err == nil || !strings.HasPrefix(err.Error(), "in case fatal: ") || !strings.Contains(err.Error(), "STRLEN") {
		t.Errorf("got %v, want the case and its command", err)
	}
}
