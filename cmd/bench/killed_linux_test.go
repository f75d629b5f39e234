package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/evictbench/evictbench/internal/testenv"
)

// serversIn counts the processes that work in a folder under this one.
func serversIn(folder string) (count int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is well formed
	for _, link := range links {
		if cwd, _ := os.Readlink(link); filepath.Dir(cwd) == folder {
			count++
		}
	}
	return count
}

func TestNoSignalLeavesASpawnedServerOrItsFolder(t *testing.T) {
	for name, c := range map[string]struct {
		signal syscall.Signal
		runner string
	}{"kill": {syscall.SIGKILL, ""}, "quit": {syscall.SIGQUIT, ""}, "kill in another group": {syscall.SIGKILL, "timeout 100"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			temporary, err := os.MkdirTemp("", "") //nolint:usetesting // a test's own folder is too long for a socket
			defer os.RemoveAll(temporary)
			mustSucceed(t, err,
				os.WriteFile(filepath.Join(dir, "redis.conf"), []byte("requirepass s3cret"), 0o644),
				os.WriteFile(filepath.Join(dir, "wrapper"), fmt.Appendf(nil, "%s %s \"$@\"\nexit", c.runner, testenv.Redis(t)), 0o644),
				os.WriteFile(filepath.Join(dir, "slow.case"), []byte("case slow\nrule It waits.\nSET $a v\nwait 1s\nGET $a => \"v\"\n"), 0o644))
			bench := exec.CommandContext(t.Context(), "bench", "conform", "spawn:sh wrapper redis.conf", "--cases", "slow.case")
			bench.Dir, bench.Env = dir, append(os.Environ(), "TMPDIR="+temporary)
			mustSucceed(t, bench.Start())
			waitUntil(t, "a replica synced", func() bool {
				logs, _ := filepath.Glob(filepath.Join(temporary, "*", "output"))
				for _, log := range logs {
					if text, _ := os.ReadFile(log); bytes.Contains(text, []byte("Finished with success")) {
						return serversIn(temporary) >= 3
					}
				}
				return false
			})
			mustSucceed(t, bench.Process.Signal(c.signal))
			_ = bench.Wait() // the signal sets its status
			waitUntil(t, "the servers and their folders were gone", func() bool {
				left, _ := os.ReadDir(temporary)
				return len(left) == 0 && serversIn(temporary) == 0
			})
		})
	}
}

func TestAKillEndsAServerThatHasNotYetListened(t *testing.T) {
	t.Parallel()
	dir, temporary := t.TempDir(), t.TempDir()
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "wrapper"), []byte("cd \"$2\" && timeout 100 sleep 100\nexit"), 0o644))
	bench := exec.CommandContext(t.Context(), "bench", "conform", "spawn:sh wrapper {port} {dir}")
	bench.Dir, bench.Env = dir, append(os.Environ(), "TMPDIR="+temporary)
	mustSucceed(t, bench.Start())
	waitUntil(t, "the server was in a group of its own", func() bool { return serversIn(temporary) == 3 })
	mustSucceed(t, bench.Process.Kill())
	_ = bench.Wait() // the signal sets its status
	waitUntil(t, "the server was gone", func() bool { return serversIn(temporary) == 0 })
}
