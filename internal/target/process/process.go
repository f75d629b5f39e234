// Package process runs the command of a spawn: target, confined to a folder and a port of its own.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/spec"
)

// Process is one life of a spawned server, from its start to its exit.
type Process struct {
	cmd      *exec.Cmd
	folder   string
	sweeper  *sweeper
	serverID atomic.Int64 // behind any wrapper, once INFO has named it
	escaped  atomic.Int64 // the server's id, if a wrapper has taken it out of the process group
	log      string       // the file that takes its output
	secrets  []string     // masked in that output
	began    time.Time
	exited   chan struct{}
	killed   sync.Once // since its id may be reused afterwards
}

// outputFile, in its folder, takes what a server prints.
const outputFile = "output"

func startProcess(commandLine []string, folder string, secrets []string, sweeper *sweeper) (*Process, error) {
	logPath := filepath.Join(folder, outputFile)
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{cmd: exec.Command(commandLine[0], commandLine[1:]...), folder: folder, sweeper: sweeper, log: logPath, secrets: secrets, began: time.Now(), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = log, log, childAttributes()

	started := make(chan error)
	go func() {
		defer close(p.exited)
		// Linux sends the parent-death signal when the thread that started the process ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		if err == nil {
			p.serverID.Store(int64(p.cmd.Process.Pid))
			p.sweeper.watch(p)
		}
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // its output says more than its exit status
		}
	}()
	if err := <-started; err != nil {
		return nil, safety.Refusef("cannot start it: %v", err)
	}
	return p, nil
}

// Exited reports whether the process has ended. A crashing server closes its
// connections a moment before this is true.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Age is the time since it was started.
func (p *Process) Age() time.Duration { return time.Since(p.began) }

// Kill ends the process without letting it save, and waits for that. Its folder stays.
func (p *Process) Kill() {
	p.killed.Do(p.kill)
	<-p.exited
}

// LastOutput returns the last lines that the process printed, until the next restart.
func (p *Process) LastOutput(count int) []string {
	output, _ := os.ReadFile(p.log) // it is gone after Close
	lines := strings.Split(spec.RedactOutput(strings.TrimSpace(string(output)), p.secrets), "\n")
	return lines[max(0, len(lines)-count):]
}

// searchedLines of the output are searched for its error.
const searchedLines = 5000

// crashReport starts what Redis, Valkey, Go or Rust prints as it goes down.
var crashReport = regexp.MustCompile(`BUG REPORT START|^panic: |^fatal error: |panicked at`)

// LastWords returns the start of the process's crash report, whose end
// says little, or else the last lines that it printed.
func (p *Process) LastWords() []string {
	const shown, width = 12, 300
	lines := slices.DeleteFunc(p.LastOutput(searchedLines), func(line string) bool { return line == "" })
	first := slices.IndexFunc(lines, crashReport.MatchString)
	if first < 0 {
		first = max(0, len(lines)-shown)
	}
	lines = lines[first:min(first+shown, len(lines))]
	for i, line := range lines {
		lines[i] = line[:min(len(line), width)]
	}
	return lines
}

// Slowdown is how many times longer the server's work has taken than the time for which it ran. Only Linux tells, and it is 0 elsewhere.
func (p *Process) Slowdown() int64 {
	ran, queued := p.schedule()
	if ran == 0 {
		return 0
	}
	return int64((ran + queued) / ran)
}

// Worked is for how long the server has run or waited for a processor. Only Linux tells, and it is 0 elsewhere.
func (p *Process) Worked() time.Duration {
	ran, queued := p.schedule()
	return ran + queued
}

func (p *Process) schedule() (ran, queued time.Duration) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", p.serverID.Load()))
	if _, err := fmt.Sscan(string(stat), &ran, &queued); err != nil {
		return 0, 0
	}
	return ran, queued
}

// IsDying reports whether the process has exited, or has begun a crash report.
func (p *Process) IsDying() bool {
	return p.Exited() || slices.ContainsFunc(p.LastWords(), crashReport.MatchString)
}
