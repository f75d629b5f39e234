package every_test

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/oddities"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

func TestMain(m *testing.M) { oddities.TestMain(m) }

// A minute for a reply outlasts any stall of a busy machine.
var (
	shared    = target.Options{Timeout: time.Minute}
	dedicated = target.Options{Timeout: time.Minute, Dedicated: true}
)

func check(t *testing.T, server *target.Target, config suite.Config) *results.Conform {
	t.Helper()
	run, err := conform.Run(t.Context(), server, config)
	if err != nil {
		t.Fatal(err)
	}
	return run.Conform
}

func idsWith(run *results.Conform, verdict results.Verdict) []string {
	return lists.Map(results.CasesWith(run, verdict), func(c results.Case) string { return c.ID })
}

func wantNoFailure(t *testing.T, run *results.Conform, leastPassed int) {
	t.Helper()
	for _, c := range results.CasesWith(run, results.VerdictFail) {
		t.Errorf("%s failed:\n%s", c.ID, c.Explain())
	}
	if passed := len(idsWith(run, results.VerdictPass)); passed < leastPassed {
		t.Errorf("%d cases passed, want at least %d", passed, leastPassed)
	}
}

func configOf(t *testing.T, options conform.Options) suite.Config {
	t.Helper()
	config, err := options.Config()
	if err != nil {
		t.Fatal(err)
	}
	config.Copies = nil
	return config
}

func redisWith(t *testing.T, switches ...string) *target.Target {
	t.Helper()
	return targettest.Open(t, oddities.SpawnArg(switches, testenv.Server(t, testenv.Redis88), "--port", "{port}", "--dir", "{dir}"), dedicated)
}

func whyUntried(run *results.Conform, command string) string {
	if i := slices.IndexFunc(run.Untried, func(o results.Omission) bool { return o.Feature == command }); i >= 0 {
		return run.Untried[i].Reason
	}
	return ""
}

func TestEachCommandOfTheNewestReleasesIsTriedOrHasAReason(t *testing.T) {
	t.Parallel()
	for _, release := range []string{testenv.Redis88, testenv.Valkey91} {
		server := targettest.Open(t, targettest.SpawnArg(testenv.Server(t, release)), dedicated)
		run := check(t, server, configOf(t, conform.Options{Run: []string{"^every/expired/"}}))
		wantNoFailure(t, run, 170)
		tried := slices.Concat(idsWith(run, results.VerdictPass), idsWith(run, results.VerdictInconclusive))
		for name, listed := range commands.ReadListing(targettest.Call(t, targettest.Dial(t, server), "COMMAND")) {
			reason := calls.LeftOut(name)
			if listed.NamesKey() && !slices.Contains(tried, "every/expired/"+calls.Slug(name)) && (reason == "" || whyUntried(run, calls.Shown(name)) != reason) {
				t.Errorf("%s has %s, which was not tried: %q", release, name, whyUntried(run, calls.Shown(name)))
			}
		}
		for _, c := range results.CasesWith(run, results.VerdictSkip) {
			if !c.BeyondProfile {
				t.Errorf("%s would fail --fail-on-skip at %s: %s", release, c.ID, c.Reason)
			}
		}
	}
}

func TestAFaultInOneCommandFailsOnlyItsCases(t *testing.T) {
	t.Parallel()
	switches := strings.Fields(`georadius-stores-when-full function-stores-when-full replica-shows-expired-stream
		zdiff-uses-expired-key arset-revives-expired-key xsetid-drops-ttl`)
	want := []string{"every/replica/zdiff", "every/writable/arset"}
	for _, s := range oddities.Switches(oddities.Special) {
		if slices.Contains(switches, s.Name) {
			want = append(want, s.CaughtBy)
		}
	}
	run := check(t, redisWith(t, switches...), configOf(t, conform.Options{Run: []string{"^every/.*/(georadius|geoadd|xinfo-stream|zdiff|arset|xsetid)$"}}))
	if got := idsWith(run, results.VerdictFail); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%q fail, want %q", got, want)
	}
	summaries := strings.Join(lists.Map(run.Causes, func(c results.Cause) string { return c.Summary }), "\n")
	for _, part := range []string{"has expired: ARSET, ZDIFF", "A TTL is lost: XSETID", "has expired: ARSET, XINFO STREAM, ZDIFF", "limit: GEOADD, GEORADIUS"} {
		if !strings.Contains(summaries, part) {
			t.Errorf("no cause has %q:\n%s", part, summaries)
		}
	}
	for _, c := range results.CasesWith(run, results.VerdictFail) {
		if lines := c.Mismatch.Commands; len(lines) > 10 || !strings.HasSuffix(lines[len(lines)-1], c.Mismatch.Step) {
			t.Errorf("the transcript of %s is long, or does not end with its step:\n%s", c.ID, c.Explain())
		}
	}
}

func TestCommandsThatOnlyTheServerKnowsAreJudgedAndCanBeKnownFailures(t *testing.T) {
	t.Parallel()
	server, file := redisWith(t, "module-with-faults"), filepath.Join(t.TempDir(), "known")
	written, err := conform.RunAndRecord(t.Context(), server, configOf(t, conform.Options{Run: []string{"every/.*/bag-"}, WriteKnownFailures: file}), file)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"every/keeps/bag-add", "every/full/bag-add", "every/expired/bag-size", "every/replica/bag-size"}
	if got := idsWith(written.Conform, results.VerdictKnownFailure); !slices.Equal(got, want) {
		t.Errorf("%q fail, want %q", got, want)
	}
	if reason := whyUntried(written.Conform, "BAG.WIPE"); !strings.Contains(reason, "dangerous") {
		t.Errorf("BAG.WIPE is left out because %q", reason)
	}
	again := check(t, server, configOf(t, conform.Options{Run: []string{"every/keeps/bag-add"}, KnownFailures: file}))
	if len(again.Stale) > 0 || len(idsWith(again, results.VerdictKnownFailure)) != 1 {
		t.Errorf("under its known failures: %+v", again)
	}

	var guesses atomic.Int64
	counting := targettest.Proxy(t, server, func(_ net.Conn, args []string) []string {
		if strings.HasPrefix(args[0], "BAG.") {
			guesses.Add(1)
		}
		return args
	})
	onShared := check(t, targettest.Open(t, counting, shared), configOf(t, conform.Options{Run: []string{"^every/keeps/"}, KnownFailures: file}))
	wantNoFailure(t, onShared, 70)
	if guesses.Load() > 0 || len(onShared.Stale) > 0 || !strings.Contains(whyUntried(onShared, "BAG.ADD"), "dedicated") {
		t.Errorf("a shared server got %d guesses; stale: %v; untried: %v", guesses.Load(), onShared.Stale, onShared.Untried)
	}
}

func TestAKeyThatIsReclaimedBeforeItsCallIsTriedAgain(t *testing.T) {
	t.Parallel()
	server := redisWith(t, "zdiff-uses-expired-key")
	var deadlines atomic.Int64
	hasty := targettest.Proxy(t, server, func(_ net.Conn, args []string) []string {
		if args[0] == "PEXPIRE" && args[2] == "1" && deadlines.Add(1)%3 != 0 {
			return []string{"DEL", args[1]}
		}
		return args
	})
	run := check(t, targettest.Open(t, hasty, shared), configOf(t, conform.Options{Run: []string{"^every/expired/zdiff$"}}))
	if run.Cases[0].Verdict != results.VerdictFail {
		t.Errorf("a fault that one key in three can show was missed: %s", run.Cases[0].Explain())
	}
}

func TestAReplyThatVariesByItselfFailsNothing(t *testing.T) {
	t.Parallel()
	var garbage atomic.Int64
	server := targettest.Tampered(t, func(command []string, reply resp.Value) resp.Value {
		if command[0] == "LLEN" {
			reply.Int = garbage.Add(1)
		}
		return reply
	})
	wantNoFailure(t, check(t, server, configOf(t, conform.Options{Run: []string{"^every/expired/llen$"}})), 1)
}
