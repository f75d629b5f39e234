//go:build unix

package process

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Pause freezes the process until Resume. Its connections stay open. One thread takes the signal
// and stops the others, which on a busy machine go on working until it has its turn: Pause waits for that.
func (p *Process) Pause() error {
	const patience = time.Second
	err := p.signal(syscall.SIGSTOP)
	for began := time.Now(); err == nil && time.Since(began) < patience; {
		if isStopped(strconv.FormatInt(p.serverID.Load(), 10)) {
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	return err
}

// Resume lets a paused process go on.
func (p *Process) Resume() error { return p.signal(syscall.SIGCONT) }

func (p *Process) kill() {
	_ = p.signal(syscall.SIGKILL) // it may have exited already
	p.sweeper.forget()
}

func (p *Process) signal(s syscall.Signal) (err error) {
	for _, id := range p.ids() {
		err = syscall.Kill(id, s)
	}
	return err
}

// ids are what a signal goes to: the process group, so that it reaches a wrapper script's child too.
func (p *Process) ids() []int {
	ids := []int{-p.cmd.Process.Pid}
	if id := p.escaped.Load(); id != 0 {
		ids = append(ids, int(id))
	}
	return ids
}

// claim reports whether a process is this one, or one that it has started. A wrapper may put the server in
// another process group, as timeout and setsid do. Linux shows that it works in our folder, and it then gets our signals.
func (p *Process) claim(id int) bool {
	if group, err := syscall.Getpgid(id); err == nil && group == p.cmd.Process.Pid {
		p.serverID.Store(int64(id))
		return true
	}
	theirs, _ := os.Stat(fmt.Sprintf("/proc/%d/cwd", id)) // what cannot be seen is the same as no folder
	ours, _ := os.Stat(p.folder)
	if !os.SameFile(theirs, ours) {
		return false
	}
	p.serverID.Store(int64(id))
	p.escaped.Store(int64(id))
	p.sweeper.watch(p)
	return true
}
