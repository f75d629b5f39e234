//go:build unix

package guides

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

// atOnce is more than the cores, since most commands spend their time waiting.
const atOnce = 4

// A way is how the commands of a block get their servers.
type way string

const (
	asTyped way = "as typed"
	// swapped has a running server in the place of each spawned one, and the other way round.
	swapped way = "swapped"
)

var (
	spawnedTarget = regexp.MustCompile(`"spawn:([^ "]+)[^"]*"|spawn:(\S+)`)
	runningTarget = regexp.MustCompile(`(redis://)?(10\.0\.0\.5:6379|127\.0\.0\.1:7000)`)
	tlsTarget     = regexp.MustCompile(`rediss://\S+`)
	anyAddress    = regexp.MustCompile(`://(?:\S*@)?([\w.-]+)|\b([a-z0-9][\w.-]*):\d{2,5}\b`)
	mayDedicate   = regexp.MustCompile(`^bench (conform|run|fuzz|hitrate|experiment|simulate) `)
)

func TestEveryCommandOfTheGuidesWorks(t *testing.T) {
	var jobs errgroup.Group
	jobs.SetLimit(atOnce)
	inTurn := func(name string, job func(*testing.T)) {
		jobs.Go(func() error { t.Run(name, job); return nil })
	}
	for _, server := range []string{testenv.Redis88, testenv.Valkey91, testenv.Kvrocks} {
		inTurn("again and again/"+server, func(t *testing.T) { t.Helper(); gateAgainAndAgain(t, server) })
	}
	for _, b := range blocksIn(t, "sh") {
		inTurn(b.page, func(t *testing.T) { t.Helper(); typeBlock(t, b, asTyped) })
		if slices.ContainsFunc(b.commands(), swaps) {
			inTurn(b.page+"/"+string(swapped), func(t *testing.T) { t.Helper(); typeBlock(t, b, swapped) })
		}
	}
	_ = jobs.Wait() // the jobs report to t
}

func swaps(command string) bool {
	want, _ := outcomeOf(command)
	return want.onlyAsTyped == "" && want.notRun == "" && (spawnedTarget.MatchString(command) || runningTarget.MatchString(command))
}

func TestEveryCommandOfTheGuidesHasAnOutcomeAndEveryOutcomeACommand(t *testing.T) {
	used := map[string]bool{}
	for _, b := range blocksIn(t, "sh") {
		for _, command := range b.commands() {
			want, found := outcomeOf(command)
			if used[want.start] = true; !found {
				t.Errorf("%s: add the outcome of this command to outcomes_test.go: %s", b.page, command)
			}
		}
	}
	for _, want := range outcomes {
		if !used[want.start] {
			t.Errorf("no guide has a command that starts with %s", want.start)
		}
	}
}

// outcomeOf takes the outcome with the longest start that fits.
func outcomeOf(command string) (best outcome, found bool) {
	for _, o := range outcomes {
		if strings.HasPrefix(command, o.start) && len(o.start) > len(best.start) {
			best, found = o, true
		}
	}
	return best, found
}

// gateAgainAndAgain has the whole suite finish on a server that an earlier run has used.
func gateAgainAndAgain(t *testing.T, version string) {
	t.Helper()
	d := newDesk(t)
	server := d.start(testenv.Server(t, version))
	found := server.state()
	for _, command := range []string{"conform", "run"} {
		d.expect(fmt.Sprintf("bench %s %s --dedicated", command, server.addr()), outcome{exit: 1, says: finishedSuite})
		wantSame(t, command, found, server.state())
	}
}

// A stage gives the commands of one block their running servers.
type stage struct {
	*desk
	servers map[string]runningServer // by their programs
}

func typeBlock(t *testing.T, b block, w way) {
	t.Helper()
	s := stage{newDesk(t), map[string]runningServer{}}
	for _, command := range b.commands() {
		want, found := outcomeOf(command)
		switch {
		case !found:
			t.Fatalf("%s has no outcome", command)
		case want.notRun != "":
			t.Logf("not run, as it %s: %s", want.notRun, command)
		case w == asTyped || swaps(command):
			s.typeCommand(command, want, w)
		}
	}
}

func (s stage) typeCommand(typed string, want outcome, w way) {
	s.t.Helper()
	command := s.aim(strings.NewReplacer(want.edits...).Replace(typed), w)
	if w == swapped && want.swapped != nil {
		want = *want.swapped
	}
	if want.before != "" {
		s.mustRun(s.aim(want.before, asTyped))
	}
	if want.beside != "" {
		defer s.background(s.aim(want.beside, asTyped))()
	}
	found := map[runningServer]string{}
	for _, server := range s.servers {
		found[server] = server.state()
	}
	s.expect(command, want)
	for server, state := range found {
		if want.beside == "" { // or else its keys are that application's
			wantSame(s.t, command, state, server.state())
		}
	}
}

// aim puts servers of the test in the place of those that a guide names.
func (s stage) aim(command string, w way) string {
	s.t.Helper()
	const marker = "\x00" // keeps a target that was swapped from being swapped back
	if w == swapped {
		command = runningTarget.ReplaceAllString(command, marker)
		if spawnedTarget.MatchString(command) && mayDedicate.MatchString(command) {
			command += " --dedicated"
		}
		command = spawnedTarget.ReplaceAllStringFunc(command, func(target string) string {
			program := spawnedTarget.FindStringSubmatch(target)
			return s.running(cmp.Or(program[1], program[2])).addr()
		})
		command = strings.ReplaceAll(command, marker, "spawn:redis-server")
	}
	command = runningTarget.ReplaceAllStringFunc(command, func(target string) string {
		return runningTarget.FindStringSubmatch(target)[1] + s.running("redis-server").addr()
	})
	if strings.Contains(command, "redis-cli ") {
		command = strings.ReplaceAll(command, "redis-cli ", "redis-cli -p "+s.running("redis-server").port+" ")
	}
	command = tlsTarget.ReplaceAllStringFunc(command, func(string) string {
		_, url, options := targettest.StartTLS(s.t, testenv.Server(s.t, testenv.Redis88), false)
		return url + " --cacert " + options.CAFile
	})
	for _, address := range anyAddress.FindAllStringSubmatch(command, -1) {
		if host := cmp.Or(address[1], address[2]); host != "127.0.0.1" && host != "localhost" {
			s.t.Fatalf("%s names %s, which is no server of the test", command, address[0])
		}
	}
	return command
}

func (s stage) running(program string) runningServer {
	s.t.Helper()
	if _, started := s.servers[program]; !started {
		s.servers[program] = s.start(program)
	}
	return s.servers[program]
}

func (d *desk) expect(command string, want outcome) {
	d.t.Helper()
	output, exit := d.run(command)
	if want.file != "" {
		output += d.mustRun("cat " + want.file)
	}
	excused := want.slowMachine != "" && (exit == 1 || exit == 3) && regexp.MustCompile(want.slowMachine).MatchString(output)
	says := regexp.MustCompile("(?s)" + want.says).MatchString(output)
	if exit != want.exit && !excused || !says || endedEarly.MatchString(verdictLine.ReplaceAllString(output, "")) {
		const mostShown = 6000
		d.t.Errorf("%s\nexited %d, want %d and a finished run that matches %s:\n%s", command, exit, want.exit, want.says, output[:min(len(output), mostShown)])
	}
}

// verdictLine says why a finished run of the suite exits with 1.
var verdictLine = regexp.MustCompile(`(?m)^bench: \S+: [\d,]+ failed \(.*$`)

var endedEarly = regexp.MustCompile(`│ not run |ended early|(?m)^bench: `)

func wantSame(t *testing.T, command, before, after string) {
	t.Helper()
	if before != after {
		was := strings.Split(before, "\n")
		changed := slices.DeleteFunc(strings.Split(after, "\n"), func(line string) bool { return slices.Contains(was, line) })
		t.Errorf("%s did not leave the server as it found it. New are %.500q", command, changed)
	}
}
