package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"
)

const (
	portPlaceholder = "{port}"
	startupLimit    = 20 * time.Second
	loopback        = "127.0.0.1"
)

func (s *Spec) parseProgram(line string) error {
	parser := shellwords.NewParser()
	words, err := parser.Parse(filepath.ToSlash(line))
	switch {
	case err != nil:
		return errors.New("the command has an unclosed quote or bracket")
	case parser.Position >= 0:
		return errors.New("the command is not run by a shell: put any of ; & | < > in quotes")
	case len(words) == 0:
		return errors.New("name the program, as in spawn:redis-server")
	}
	// A shell leaves the ~ of spawn:~/bin/server alone.
	if rest, ok := strings.CutPrefix(words[0], "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			words[0] = filepath.Join(home, rest)
		}
	}
	if i := slices.Index(words, "--requirepass"); i > 0 && i+1 < len(words) {
		s.password = words[i+1]
	}
	s.program = words
	return nil
}

// serverArgs puts a Redis-like server on the port, with its files in dir. If
// the user's arguments say where the port goes, nothing is added to them.
func serverArgs(given []string, port, dir string) []string {
	if strings.Contains(strings.Join(given, " "), portPlaceholder) {
		args := slices.Clone(given)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], portPlaceholder, port)
		}
		return args
	}
	// A configuration file must come first. Of two settings, the later wins.
	options := slices.IndexFunc(given, func(arg string) bool { return strings.HasPrefix(arg, "--") })
	if options < 0 {
		options = len(given)
	}
	defaults := []string{"--save", ""}
	if options > 0 { // the file may belong to a server that is running
		defaults = append(defaults, "--daemonize", "no", "--pidfile", filepath.Join(dir, "pid"), "--logfile", "", "--unixsocket", filepath.Join(dir, "socket"))
	}
	return slices.Concat(given[:options], defaults, given[options:], []string{"--port", port, "--bind", loopback, "--dir", dir})
}

var errPortTaken = errors.New("its port was taken")

func (t *Target) spawn(ctx context.Context) (err error) {
	// Another process can take the free port before the server binds it.
	for range 3 {
		if err = t.spawnOnce(ctx); !errors.Is(err, errPortTaken) {
			break
		}
		t.stop()
	}
	return err
}

func (t *Target) spawnOnce(ctx context.Context) error {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return err
	}
	addr := listener.Addr().(*net.TCPAddr)
	listener.Close()
	t.spec.network, t.spec.addrs = "tcp", []string{addr.String()}

	dir, err := os.MkdirTemp("", "evictbench-")
	if err != nil {
		return err
	}
	t.stop = func() { os.RemoveAll(dir) }
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return err
	}
	defer log.Close()

	server := exec.Command(t.spec.program[0], serverArgs(t.spec.program[1:], strconv.Itoa(addr.Port), dir)...)
	server.Stdout, server.Stderr, server.SysProcAttr = log, log, childAttributes()
	exited, err := start(server)
	if err != nil {
		return Refusef("cannot start it: %v", err)
	}
	t.pid = server.Process.Pid
	t.stop = func() {
		kill(server.Process)
		<-exited
		os.RemoveAll(dir)
	}
	return t.awaitStartup(ctx, exited, log.Name())
}

// start runs the server from a thread that lives as long as it does, because
// Linux sends the parent-death signal when that thread ends.
func start(server *exec.Cmd) (<-chan struct{}, error) {
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := server.Start()
		if started <- err; err == nil {
			_ = server.Wait() // its output says more than its exit status
		}
	}()
	return exited, <-started
}

func (t *Target) awaitStartup(ctx context.Context, exited <-chan struct{}, logPath string) error {
	limit := time.After(startupLimit)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-limit:
			return fmt.Errorf("it did not listen on its port within %v: mark where the port goes with %s", startupLimit, portPlaceholder)
		case <-exited:
			return t.startupFailure(logPath)
		case <-time.After(10 * time.Millisecond):
		}
		if c, err := t.connect(ctx, t.spec.addrs[0]); err == nil {
			err = c.ping(ctx)
			c.Close()
			if errorClass(err) != "LOADING" {
				return nil
			}
		}
	}
}

func (t *Target) startupFailure(logPath string) error {
	output, err := os.ReadFile(logPath)
	if err != nil {
		return err
	}
	if strings.Contains(strings.ToLower(string(output)), "address already in use") {
		return errPortTaken
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	last := strings.Join(lines[max(0, len(lines)-2):], " ")
	if t.spec.password != "" {
		last = strings.ReplaceAll(last, t.spec.password, mask)
	}
	if last == "" {
		return errors.New("it exited without listening, and printed nothing")
	}
	return fmt.Errorf("it exited without listening: %.300s", last)
}

// PID is the process id of a spawned server, and 0 for any other.
func (t *Target) PID() int { return t.pid }
