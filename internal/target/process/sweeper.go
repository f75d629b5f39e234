//go:build unix

package process

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
)

// sweepScript keeps the last line of its input, which has the ids to kill. That input ends when bench does, however
// it ends. A server that is still starting may have no id there, but Linux shows that it prints to our file. One that
// is being killed may still make a file, so the folder gets a second try.
const sweepScript = `trap '' HUP INT QUIT TERM
while read -r line; do ids=$line; done
for id in $ids; do kill -s KILL -- "$id"; done
for process in /proc/[0-9]*; do [ "$process/fd/1" -ef "$1/` + outputFile + `" ] && kill -s KILL "${process#/proc/}"; done
command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }`

// A sweeper is a shell that outlives bench. If bench is killed, it ends a spawned
// server and removes its folder, whose copy of the configuration may hold passwords.
type sweeper struct {
	shell *exec.Cmd // nil on a system without one, where servers run all the same
	input io.Writer
}

func startSweeper(folder string) *sweeper {
	shell := exec.Command("/bin/sh", "-c", sweepScript, "evictbench-sweeper", folder)
	shell.Env = []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a signal to bench's group must miss it
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return &sweeper{input: io.Discard}
	}
	return &sweeper{shell, input}
}

func (s *sweeper) watch(p *Process) { fmt.Fprintln(s.input, strings.Trim(fmt.Sprint(p.ids()), "[]")) }

// forget is for a process that has been killed, whose id may be given to another.
func (s *sweeper) forget() { fmt.Fprintln(s.input) }

// dismiss is for when nothing is left to sweep.
func (s *sweeper) dismiss() {
	if s.shell != nil {
		_ = s.shell.Process.Kill() // it may have been killed already
		_ = s.shell.Wait()
	}
}
