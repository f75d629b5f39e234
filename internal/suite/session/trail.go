package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/suite/judge"
)

// StallTime is far longer than a reply takes, or than a timer is late, unless a process has stood still.
const StallTime = 500 * time.Millisecond

// Trail is what an attempt has done so far.
type Trail struct {
	// Case is the place of its case among those of the run.
	Case  int
	Began time.Time
	// Lines repeat it in redis-cli, where # starts something to do by hand. A check does not note every command.
	Lines []string
	// Server names the one that is being talked to, unless that is the case's first.
	Server string
	// Keys and Databases are those that it has named.
	Keys      map[string]bool
	Databases map[int]bool
	// Stalled says that a server was slow to do what takes no time.
	Stalled bool
}

// Record keeps a command for the report of a failure.
func (t *Trail) Record(conn int, args ...string) {
	switch line := judge.ShowCommand(args); {
	case conn != 0:
		t.Remark("in redis-cli number %d: %s", conn+1, t.OnServer(line))
	case t.Server != "", slices.ContainsFunc(args, judge.IsTooLongToPaste):
		t.Remark("%s", t.OnServer(line))
	default:
		t.Lines = append(t.Lines, line)
	}
}

// replaceLast puts what was sent in the place of a command, if that was the last to be recorded.
func (t *Trail) replaceLast(conn int, args []string, sent [][]string, remark string) {
	last := len(t.Lines) - 1
	if last < 0 || !strings.HasSuffix(t.Lines[last], judge.ShowCommand(args)) {
		return
	}
	t.Lines = t.Lines[:last]
	if remark != "" {
		t.Remark("%s", remark)
	}
	for _, command := range sent {
		t.Record(conn, command...)
	}
}

// Remark keeps something that a person has to do by hand.
func (t *Trail) Remark(format string, args ...any) {
	t.Lines = append(t.Lines, "# "+fmt.Sprintf(format, args...))
}

// OnServer says where a line goes, unless that is the case's first server.
func (t *Trail) OnServer(line string) string {
	if t.Server != "" {
		return "on " + t.Server + ": " + line
	}
	return line
}

// LastStep is the last line, of which there must be one.
func (t *Trail) LastStep() string { return strings.TrimPrefix(t.Lines[len(t.Lines)-1], "# ") }

// NoteSlowness takes the time at which a wait began for something that comes at once.
func (t *Trail) NoteSlowness(since time.Time) { t.Stalled = t.Stalled || time.Since(since) > StallTime }

// noteDatabases keeps any number in a command that could be a database's.
func (t *Trail) noteDatabases(args []string) {
	command := commands.Lookup(args[0])
	if command == nil || command.Name != "SELECT" && !command.Is(commands.CrossesDB) {
		return
	}
	for _, arg := range args[1:] {
		if db, err := strconv.Atoi(arg); err == nil {
			t.Databases[db] = true
		}
	}
}
