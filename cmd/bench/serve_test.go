package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
)

func TestServeTakesAFileThenFlagsAndEndsOnASignal(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "redis.conf")
	if err := os.WriteFile(conf, []byte("requirepass secret\nmaxmemory 64mb\nhz 20\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "bench", "serve", conf, "--addr", ":0", "--set", "hz=50")
	stderr, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("cannot start bench serve:", err)
	}
	log := bufio.NewScanner(stderr)
	if log.Scan(); log.Text() != conf+":1: ignored requirepass" {
		t.Errorf("the first line is %q, want the ignored line without its value", log.Text())
	}
	log.Scan()
	addr := strings.TrimPrefix(log.Text(), "listening on ")
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the second line is %q, want a loopback address", log.Text())
	}
	conn := targettest.Dial(t, targettest.Open(t, addr, target.Options{}))
	if got, want := targettest.Call(t, conn, "CONFIG", "GET", "maxmemory", "hz").String(), `["maxmemory" "67108864" "hz" "50"]`; got != want {
		t.Errorf("CONFIG GET = %s, want %s", got, want)
	}
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Skip("no signals here:", err)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v, want exit 0", err)
	}
}

func TestServeAndFuzzNameWhatIsWrong(t *testing.T) {
	for args, want := range map[string]string{
		"serve --addr 6380":             "--addr must be HOST:PORT",
		"serve --set maxmemory=1.5gb":   "argument must be a memory value",
		"serve --set maxmemory":         "want NAME=VALUE",
		"serve missing.conf":            "missing.conf",
		"fuzz reference --skip NOTHING": `"NOTHING" is not a command that the fuzzer sends`,
		"fuzz reference --commands 0":   "must be above 0",
	} {
		got := startBench(t, strings.Fields(args)...).wantExit(t, 2).stderr.String()
		if !strings.Contains(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("bench %s said %q, want one line with %q", args, got, want)
		}
	}
}
