package scorecard

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

var patient = target.Options{Timeout: time.Minute, Dedicated: true}

// measure has time for little more than two rounds.
func measure(t *testing.T, rows string, targets ...*target.Target) []*results.Scorecard {
	t.Helper()
	return lists.Map(Run(t.Context(), targets, Config{Rows: regexp.MustCompile(rows), Scale: 0.002, Seed: 1}), func(r Result) *results.Scorecard {
		if r.Err != nil {
			t.Fatal(r.Err)
		}
		return r.Run.Scorecard
	})
}

func behind(t *testing.T, tamper targettest.Tamper) *target.Target {
	t.Helper()
	return targettest.Open(t, targettest.Proxy(t, targettest.Open(t, spec.Reference, patient), tamper), patient)
}

// doNothing is a command that answers OK.
var doNothing = []string{"SELECT", "0"}

func droppingWrites(oneIn int64) targettest.Tamper {
	var writes atomic.Int64
	return targettest.On("SET", func(_ net.Conn, args []string) []string {
		if writes.Add(1)%oneIn == 0 {
			return doNothing
		}
		return args
	})
}

func settingAs(name string, instead []string) targettest.Tamper {
	return targettest.On("CONFIG", func(_ net.Conn, args []string) []string {
		if args[1] == "SET" && args[2] == name {
			return instead
		}
		return args
	})
}

func TestAServerThatShirksTheWorkGetsNoFigure(t *testing.T) {
	t.Parallel()
	keepingKeys := targettest.On("SET", func(_ net.Conn, args []string) []string { return args[:3] })
	shortValues := targettest.On("SET", func(_ net.Conn, args []string) []string { args[2] = "v"; return args })
	doubledCount := targettest.Tampered(t, func(command []string, reply resp.Value) resp.Value {
		if command[0] == "DBSIZE" {
			reply.Int *= 2
		}
		return reply
	})
	for _, test := range []struct {
		row, reason string
		server      *target.Target
	}{
		{"reclaim-time/mass-expiry", "it lost", behind(t, droppingWrites(10))},
		{"dead-memory/steady-flow", "after its deadline", behind(t, keepingKeys)},
		{"keys-held/large-strings", "over its limit|more data than fits", behind(t, settingAs("maxmemory", doNothing))},
		{"keys-held/large-strings", "never written", behind(t, shortValues)},
		{"hit-ratio/cache-aside-lfu", "never written", behind(t, shortValues)},
		{"keys-held/large-strings", "DBSIZE gives", doubledCount},
	} {
		t.Run(test.row+" "+test.reason, func(t *testing.T) {
			t.Parallel()
			row := measure(t, test.row, test.server)[0].Rows[0]
			if row.Value != nil || !row.FailedCheck || !regexp.MustCompile(test.reason).MatchString(row.Reason) {
				t.Errorf("the row is %+v, want a failed check", row)
			}
		})
	}
}

func TestAServerWithAPolicyOfItsOwnGetsItsRows(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, spec.Reference, patient)
	targettest.Call(t, targettest.Dial(t, server), "CONFIG", "SET", "maxmemory-policy", "allkeys-random")
	fixed := targettest.Open(t, targettest.Proxy(t, server, settingAs("maxmemory-policy", []string{"NOSUCHCOMMAND"})), patient)
	for _, row := range measure(t, "keys-held/large-strings|hit-ratio/twitter-4-lfu", fixed)[0].Rows {
		if row.Value == nil || row.Policy != "allkeys-random" {
			t.Errorf("the row is %+v, want a figure under the server's own policy", row)
		}
	}
}

func TestAFixedLimitIsEveryTargetsLimit(t *testing.T) {
	t.Parallel()
	server := targettest.Open(t, spec.Reference, patient)
	targettest.Call(t, targettest.Dial(t, server), "CONFIG", "SET", "maxmemory", "6mb")
	fixed := targettest.Open(t, targettest.Proxy(t, server, settingAs("maxmemory", []string{"NOSUCHCOMMAND"})), patient)
	cards := measure(t, "keys-held/large-strings|huge-key-evicted", targettest.Open(t, spec.Reference, patient), fixed)
	for _, card := range cards {
		if held := results.OrZero(card.Rows[0].Value); card.MaxMemory != 6<<20 || held < 1000 || held > 6<<20/4000 {
			t.Errorf("%v values of 4,000 bytes are held in a limit of %d, want those that fit in 6mb", held, card.MaxMemory)
		}
	}
	if settable, left := cards[0].Rows[1], cards[1].Rows[1]; settable.Value == nil || left.Value != nil || left.FailedCheck || !strings.Contains(left.Reason, "cannot be changed") {
		t.Errorf("a lowered limit gives %+v where it can be set, and %+v where it cannot", settable, left)
	}
}

func TestAServerThatIsNotDedicatedIsSentNothing(t *testing.T) {
	t.Parallel()
	var sent atomic.Int64
	address := targettest.Proxy(t, targettest.Open(t, spec.Reference, patient), func(_ net.Conn, args []string) []string {
		sent.Add(1)
		return args
	})
	shared := targettest.Open(t, address, target.Options{Timeout: time.Minute, Shared: true})
	before := sent.Load()
	for _, row := range measure(t, "", shared)[0].Rows {
		if row.Value != nil || !strings.Contains(row.Reason, "--dedicated") {
			t.Errorf("the row is %+v, want the flag that would allow it", row)
		}
	}
	if more := sent.Load() - before; more > 0 {
		t.Errorf("%d commands were sent", more)
	}
}

func TestWhatEarlierCommandsLeftTakesNoneOfTheLimit(t *testing.T) {
	t.Parallel()
	program := testenv.Server(t, testenv.Redis88)
	used := targettest.Spawn(t, program)
	conn := targettest.Dial(t, used)
	for command := range strings.FieldsSeq("TTL PTTL TYPE STRLEN LLEN SCARD ZCARD HLEN XLEN PERSIST DUMP SMEMBERS HKEYS HVALS HGETALL LPOP RPOP SPOP ZPOPMIN ZPOPMAX") {
		targettest.Call(t, conn, command, "none")
	}
	cards := measure(t, "keys-held/large-strings", targettest.Open(t, targettest.SpawnArg(program), patient), targettest.Open(t, used.Addr(), patient))
	if fresh, running := results.OrZero(cards[0].Rows[0].Value), results.OrZero(cards[1].Rows[0].Value); running == 0 || running < 0.9*fresh {
		t.Errorf("a running server holds %v keys, and a fresh one %v", running, fresh)
	}
}

// The figures are CPU time and a count of keys, and each planted slowdown is well beyond the factor that is asked for.
func TestAPlantedSlowdownShowsInItsOwnRow(t *testing.T) {
	t.Parallel()
	for row, settings := range map[string][2][]string{
		"eviction-cpu/halved-limit": {nil, {"--maxmemory-samples", "64"}},
		"dead-memory/steady-flow":   {{"--hz", "100"}, {"--hz", "1"}},
	} {
		t.Run(row, func(t *testing.T) {
			t.Parallel()
			spawn := func(args []string) *target.Target {
				return targettest.Open(t, targettest.SpawnArg(testenv.Redis(t), args...), patient)
			}
			cards := measure(t, row, spawn(settings[0]), spawn(settings[1]))
			sound, slowed := cards[0].Rows[0], cards[1].Rows[0]
			if sound.Value == nil || slowed.Value == nil || slices.Max(slowed.Samples) < 1.3*slices.Min(sound.Samples) {
				t.Errorf("the slowed server has %+v, and the sound one %+v", slowed, sound)
			}
		})
	}
}

func TestTheRowsOfThisVersion(t *testing.T) {
	const want = "keys-held: small-strings shifted-sizes large-strings small-hashes large-hashes; " +
		"process-memory: with-room small-strings shifted-sizes large-strings small-hashes large-hashes; " +
		"hit-ratio: cache-aside-lru cache-aside-lfu session-store-lru session-store-lfu twitter-4-lru twitter-4-lfu; " +
		"request-cpu: with-room at-limit; eviction-cpu: new-keys halved-limit; " +
		"reclaim-time: mass-expiry steady-flow hidden-ttls hash-fields; dead-memory: mass-expiry steady-flow hidden-ttls hash-fields; " +
		"worst-pause: halved-limit mass-expiry huge-key-expires huge-key-evicted"
	measures, rows := lists.Partition(Config{}.blankRows(), func(r results.ScorecardRow) string { return strings.Split(r.ID, "/")[0] })
	got := strings.Join(lists.Map(measures, func(measure string) string {
		return measure + ": " + strings.Join(lists.Map(rows[measure], func(r results.ScorecardRow) string { return strings.Split(r.ID, "/")[1] }), " ")
	}), "; ")
	if got != want || version != 1 {
		t.Errorf("version %d has the rows %s: a change needs a new version, and docs/scorecard.md", version, got)
	}
}
