package conform

import (
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/results"
)

// cache is a server that evicts, with someone's keys and so much room left.
func cache(t *testing.T, room int64) *target.Target {
	t.Helper()
	server := spawn(t, testenv.Redis88, "--maxmemory-policy", "allkeys-lru")
	conn := targettest.Dial(t, server)
	targettest.Call(t, conn, "EVAL", "for i = 1, 1000 do redis.call('set', 'theirs:' .. i, 'v') end", "0")
	leaveRoom(t, server, room)
	return server
}

func leaveRoom(t *testing.T, server *target.Target, room int64) {
	t.Helper()
	if err := server.Settings.Set(t.Context(), "maxmemory", strconv.FormatInt(infoInt(t, server, "used_memory")+room, 10)); err != nil {
		t.Fatal(err)
	}
}

func infoInt(t *testing.T, server *target.Target, field string) int64 {
	t.Helper()
	info, err := server.Deployment.Info(t.Context())
	n, ok := info.Int(field)
	if err != nil || !ok {
		t.Fatalf("INFO has no %s: %v", field, err)
	}
	return n
}

func isRefused(t *testing.T, server *target.Target, cases []plan.Case) bool {
	t.Helper()
	opened := targettest.Open(t, server.Addr(), shared)
	_, err := Run(t.Context(), opened, suite.Config{Cases: cases})
	if err != nil && !strings.HasPrefix(err.Error(), "needs --shared") {
		t.Fatal(err)
	}
	if err := opened.Close(); err != nil {
		t.Fatal(err)
	}
	return err != nil
}

func TestCasesThatWouldNotFitAreRefusedBeforeTheyEvict(t *testing.T) {
	t.Parallel()
	const room = 6 << 20
	server := cache(t, room)
	var eight []plan.Case
	for i := range 8 {
		eight = append(eight, own(t, strconv.Itoa(i), "SET $a $pad900000 ; wait 50ms ; STRLEN $a => any")...)
	}
	if !isRefused(t, server, eight) || isRefused(t, server, eight[:1]) {
		t.Error("want one case of 900 kB to run, and eight at once to be refused")
	}
	for steps, want := range map[string]bool{
		"SET $a $pad10000000":                       true,
		"ECHO $pad10000000":                         true,
		"SETBIT $a 80000000 1":                      true,
		"SETBIT $a $now 1":                          true,
		"setrange $a 10000000 x":                    true,
		"BITFIELD $a GET u8 0 INCRBY u8 80000000 1": true,
		`BITFIELD $a SET i64 "#1250000" 1`:          true,
		"eventually APPEND $a $pad100000":           true,
		"SADD $a $pad1000 ; SRANDMEMBER $a -10000":  true,
		"ECHO 80000000 => save $n ; SETBIT $a $n 1": true,
		"SET $a $pad500000" + strings.Repeat(" ; GET $a => save $v ; APPEND $a $v", 5) + " ; PING":             true,
		"SET $a $pad900000 ; COPY $a $b ; COPY $a $c ; COPY $a $d ; COPY $a $e ; COPY $a $f ; BITOP NOT $g $a": true,
		"SET $a $pad500000 ; MULTI" + strings.Repeat(" ; GET $a", 14) + " ; EXEC":                              true,

		"SETBIT $a 8000 1 ; GETBIT $a 4000000000":            false,
		"SETRANGE $a 99999999999999999999 x => error ; PING": false,
		"since 99.0 ; SET $a $pad10000000":                   false,
		"SET stray $pad10000000":                             false, // it is skipped
		"repeat 40 ; SET $a $pad500000 ; MOVE $a 3":          false,
		"repeat 40 ; SELECT $otherdb ; SET $a $pad500000":    false,
	} {
		leaveRoom(t, server, room)
		if got := isRefused(t, server, own(t, "c", steps+" => any")); got != want {
			t.Errorf("%s is refused: %v, want %v", steps, got, want)
		}
	}
	if evicted := infoInt(t, server, "evicted_keys"); evicted != 0 {
		t.Errorf("%d keys were evicted", evicted)
	}
}

// The server is the judge of the count: with the least room that is accepted, it evicts nothing.
func TestTheSuiteFitsInTheLeastRoomThatItAccepts(t *testing.T) {
	t.Parallel()
	const step, most = 250_000, 12 << 20
	server, room := cache(t, 2<<20), int64(2<<20)
	for isRefused(t, server, allCases) {
		room += step
		if room > most {
			t.Fatalf("the suite is refused with %d bytes of room", most)
		}
		leaveRoom(t, server, room)
	}
	t.Logf("it ran with %d bytes of room", room)
	if evicted := infoInt(t, server, "evicted_keys"); evicted != 0 || room == 2<<20 {
		t.Errorf("it ran with %d bytes of room, and %d keys were evicted", room, evicted)
	}
}

func TestACountThatINFOLacksIsNotTakenForZero(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	addr := proxy(t, embedded(t), func(_ net.Conn, args []string) []string {
		switch {
		case args[0] == "STRLEN":
			asked.Store(true)
		case args[0] == "INFO" && asked.Load():
			return []string{"ECHO", "widgets:7"}
		}
		return args
	})
	wantVerdict(t, checkOne(t, targettest.Open(t, addr, dedicated), "STRLEN $a ; count widgets => 7"), results.VerdictSkip, "no number for widgets")

	uncounted := proxy(t, embedded(t), on("INFO", func(_ net.Conn, args []string) []string {
		if args[len(args)-1] == "stats" {
			return []string{"ECHO", ""}
		}
		return args
	}))
	run, err := Run(t.Context(), targettest.Open(t, uncounted, shared), suite.Config{Cases: own(t, "c", `GET $a => "v"`)})
	if err != nil || len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "no evicted_keys") {
		t.Errorf("got %q and %v, want a warning that evictions are not counted", run.Warnings, err)
	}
}
