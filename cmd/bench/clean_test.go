package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

var keptNotice = regexp.MustCompile(`under the prefix (.*)\nTo remove them.*\n  (.*)\n$`)

// keepKeys leaves 100 keys, and returns the words of the command that removes them.
func keepKeys(t *testing.T, args ...string) []string {
	t.Helper()
	out := printed(t, append([]string{"load", "--keep-keys", "--shared", "--quiet", "--keys", "100", "--requests", "20", "--connections", "2"}, args...)...)
	notice := keptNotice.FindStringSubmatch(out)
	if notice == nil || strings.Contains(out, "hunter2") {
		t.Fatalf("load printed %s", out)
	}
	words, err := shellwords.Parse(notice[2])
	if err != nil || words[4] != notice[1] {
		t.Fatalf("the command %s for the prefix %s: %v", notice[2], notice[1], err)
	}
	return words[1:]
}

func wantKeys(t *testing.T, want int64, servers ...*target.Target) {
	t.Helper()
	var got int64
	for _, server := range servers {
		got += targettest.Call(t, targettest.Dial(t, server), "DBSIZE").Int
	}
	if got != want {
		t.Errorf("there are %d keys, want %d", got, want)
	}
}

func TestThePrintedCommandRemovesOneRunsKeysAndShowsNoSecret(t *testing.T) {
	server, url, tls := targettest.StartTLS(t, testenv.Redis(t), true)
	admin := targettest.Dial(t, server)
	targettest.Call(t, admin, "ACL", "SETUSER", "an:app", "on", ">hunter2", "~*", "+@all")
	url = strings.Replace(url, "://", "://an%3Aapp:hunter2@", 1) + "/3"
	args := []string{url, "--cacert", tls.CAFile, "--cert", tls.CertFile, "--key", tls.KeyFile, "--key-prefix", "it's a:"}
	first, second := keepKeys(t, args...), keepKeys(t, append(args, "--repeat", "2")...)
	database := targettest.Open(t, "redis://"+server.Addr()+"/3", target.Options{})
	wantKeys(t, 200, database)

	t.Setenv(spec.PasswordVariable, "hunter2")
	if out := printed(t, first...); !strings.HasSuffix(out, " 100\n") {
		t.Errorf("clean printed %q", out)
	}
	wantKeys(t, 100, database)
	printed(t, second...)
	wantKeys(t, 0, database)
}

func TestKeptKeysAreRemovedFromEveryNode(t *testing.T) {
	t.Parallel()
	nodes := targettest.StartCluster(t, testenv.Redis(t)).Primaries
	first := keepKeys(t, nodes[1].Addr())
	keepKeys(t, nodes[0].Addr(), "--client", "rueidis")
	wantKeys(t, 200, nodes...)
	printed(t, first...)
	wantKeys(t, 100, nodes...)
}

func TestCleanTakesOnlyARunsPrefix(t *testing.T) {
	t.Parallel()
	server := targettest.Spawn(t, testenv.Redis(t))
	targettest.Call(t, targettest.Dial(t, server), "SET", "user:eb12345:1", "x")
	for _, prefix := range []string{"", "user:", "*", "*eb12345:", "user:eb", "user:eb1234?:"} {
		cmd := newCleanCommand()
		cmd.SetArgs([]string{server.Addr(), "--prefix", prefix})
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		if err := cmd.ExecuteContext(t.Context()); exitCode(err) != exitUsage {
			t.Errorf("--prefix %q gives %v, want wrong usage", prefix, err)
		}
	}
	wantKeys(t, 1, server)
}
