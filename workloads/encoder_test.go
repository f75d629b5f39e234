package workloads

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

func everyWorkload() []string { return append(Presets(), "testdata/everything.yaml") }

func TestTemplatesBecomeCommands(t *testing.T) {
	for _, c := range []struct{ template, ttl, want string }{
		{"get $key", "none", "GET p:k:0"},
		{"SET $key $value EX $ttl", "1500ms", "SET p:k:0 VALUE EX 2"},
		{"SET $key $value NX px $ttl_ms GET", "1500ms", "SET p:k:0 VALUE NX px 1500 GET"},
		{"SET $key $value NX PX $ttl_ms GET", "none", "SET p:k:0 VALUE NX GET"},
		{"SETEX $key $ttl $value", "1h", "SETEX p:k:0 3600 VALUE"},
		{"PSETEX $key $ttl_ms $value", "none", "SET p:k:0 VALUE"},
		{"EXPIRE $key $ttl GT", "none", "PERSIST p:k:0"},
		{"GETEX $key EX $ttl", "none", "GETEX p:k:0 PERSIST"},
		{`SET $key "a b\x21" EX 60`, "none", "SET p:k:0 a b! EX 60"},
		{"ZADD $key $rand(5) m$rand(10)", "none", "ZADD p:k:0 [0-4] m[0-9]"},
		{"JSON.GET $key $.a", "none", `JSON.GET p:k:0 \$\.a`},
		{"ZUNIONSTORE $key 2 $key $key WEIGHTS 1 2", "none", "ZUNIONSTORE p:k:0 2 p:k:0 p:k:0 WEIGHTS 1 2"},
		{"PING", "none", "PING"},
	} {
		w := oneGroup(t, fmt.Sprintf("keys: 1, value_size: 4, ttl: %s, commands: {'%s': 1}", c.ttl, c.template))
		words := w.Encoder("p:").Args(firstCalls(w, 1)[0])
		if at := slices.Index(strings.Fields(c.want), "VALUE"); at >= 0 && len(words[at]) == 4 {
			words[at] = "VALUE"
		}
		if got := strings.Join(words, " "); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			t.Errorf("%s with a TTL of %s gives %q, want %s", c.template, c.ttl, got, c.want)
		}
	}
}

func TestBytesWordsAndKeyAgree(t *testing.T) {
	check := func(e *Encoder, call Call) {
		words := e.Args(call)
		if got, want := e.Append(nil, call), resp.AppendCommand(nil, words...); !bytes.Equal(got, want) {
			t.Fatalf("the bytes are %.200q, but the words make %.200q", got, want)
		}
		if key := string(e.AppendKey(nil, call)); key != words[1] || !strings.HasPrefix(key, "p:") || e.Commands()[call.Command].Name == "" {
			t.Fatalf("the key of %.200q is given as %s", words, key)
		}
	}
	for _, name := range everyWorkload() {
		w := preset(t, name, Overrides{Keys: 500, Requests: 500})
		e, replay := w.Encoder("p:"), ReplayEncoder("p:")
		for _, call := range firstCalls(w, 500) {
			check(e, call)
			check(e, e.Fill(call))
		}
		for _, r := range streamed(t, w.Stream(1)) {
			check(replay, r.Call())
		}
	}
}

func TestRunsAreTheCallsOneByOne(t *testing.T) {
	all := []*Workload{preset(t, "get-set", Overrides{ReadRatio: new(1.0)})}
	for _, name := range everyWorkload() {
		all = append(all, preset(t, name, Overrides{Keys: 123_456}))
	}
	for _, w := range all {
		name := w.Name
		e, inRuns, singly := w.Encoder("p:"), w.Generator(7, 1, 3), w.Generator(7, 1, 3)
		for round := range 500 {
			var first Call
			var want []byte
			got, count := e.AppendRun(nil, inRuns, &first, 1+round%150)
			for i := range count {
				call := singly.Next()
				if want = e.Append(want, call); i == 0 && call != first || i > 0 && (call.Command != first.Command || call.Fill) {
					t.Fatalf("%s: call %d of a run that begins with %+v is %+v", name, i, first, call)
				}
			}
			if !bytes.Equal(got, want) || count > 1+round%150 {
				t.Fatalf("%s: a run of %d is %.300q, want %.300q", name, count, got, want)
			}
		}
	}
}

func TestValuesAndKeysHaveTheirExactSizes(t *testing.T) {
	for _, size := range []int{0, 1, 61_441, 200_000} {
		w := oneGroup(t, fmt.Sprintf("keys: 5000, key_size: 30, value_size: %d, commands: {SET $key $value: 1}", size))
		for _, call := range firstCalls(w, 5) {
			if words := w.Encoder("prefix:").Args(call); len(words[1]) != 30 || len(words[2]) != size {
				t.Errorf("a key of %d bytes and a value of %d, want 30 and %d", len(words[1]), len(words[2]), size)
			}
		}
	}
}

func TestReplayWritesEachOperation(t *testing.T) {
	for op, want := range map[Op]string{
		Read: "GET p:0007", Write: "SET p:0007  PX 1500", Add: "SET p:0007  PX 1500 NX", Replace: "SET p:0007  PX 1500 XX",
		Update: "SET p:0007  KEEPTTL", Delete: "DEL p:0007", Expire: "PEXPIRE p:0007 1500", Persist: "PERSIST p:0007",
	} {
		r := Request{Op: op, Key: 7, KeySize: 6, TTL: 1500 * time.Millisecond}
		if got := strings.Join(ReplayEncoder("p:").Args(r.Call()), " "); got != want {
			t.Errorf("operation %d is sent as %q, want %q", op, got, want)
		}
	}
}

func TestPreloadPartsWriteEachKeyOnce(t *testing.T) {
	w := preset(t, "pinned-and-cache", Overrides{Keys: 1100})
	var keys []string
	for part := range 7 {
		for call := range w.Preload(part, 7) {
			keys = append(keys, string(w.Encoder("").AppendKey(nil, call)))
		}
	}
	slices.Sort(keys)
	if n := len(keys); n != 100 || w.Preloaded() != 100 || len(slices.Compact(keys)) != n || keys[0] != "pinned:00" || keys[99] != "pinned:99" {
		t.Errorf("the preload wrote %v, want each of 100 pinned keys once", keys)
	}
}

func TestNoRequestAllocates(t *testing.T) {
	for _, name := range everyWorkload() {
		w := preset(t, name, Overrides{Keys: 40})
		g, e, buffer := w.Generator(1, 0, 1), w.Encoder("p:"), make([]byte, 0, 1<<20)
		if n := testing.AllocsPerRun(3, func() {
			for range 500 {
				call := g.Next()
				e.AppendKey(e.Append(e.Append(buffer, call), e.Fill(call)), call)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations in 500 commands", name, n)
		}
		s, batch := w.Stream(1), make([]Request, 256)
		if n := testing.AllocsPerRun(100, func() {
			if _, err := s.Read(batch); err != nil {
				t.Fatal(err)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations in each batch of a stream", name, n)
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	for _, keys := range []int64{1e5, 1e9} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			w := preset(b, "cache-aside", Overrides{Keys: keys})
			g, e, buffer := w.Generator(1, 0, 1), w.Encoder("eb12345:"), make([]byte, 0, 1024)
			b.ReportAllocs()
			for b.Loop() {
				e.Append(buffer, g.Next())
			}
		})
	}
}
