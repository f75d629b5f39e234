package workloads

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func readsOf(tb testing.TB, keys int, distribution string) *Workload {
	tb.Helper()
	return oneGroup(tb, fmt.Sprintf("keys: %d, distribution: %s, commands: {GET $key: 1}", keys, distribution))
}

func keyIn(low, high uint64) func(Call) bool {
	return func(c Call) bool { return c.Key >= low && c.Key < high }
}

// inTurn returns the calls of several connections that take turns.
func inTurn(w *Workload, connections, each int) []Call {
	calls := make([]Call, connections*each)
	for lane := range connections {
		for i, call := range take(w.Generator(1, lane, connections), each) {
			calls[i*connections+lane] = call
		}
	}
	return calls
}

func TestKeysGetTheSharesThatTheirDistributionNames(t *testing.T) {
	for _, c := range []struct {
		distribution string
		low, high    uint64
		want         float64
	}{
		{"uniform", 0, 100, 0.1},
		{"uniform", 999, 1000, 0.001},
		{"zipf", 0, 10, zipfShare(10, 1000, 0.99)},
		{"{type: zipf, exponent: 0.3}", 0, 10, zipfShare(10, 1000, 0.3)},
		{"{type: zipf, exponent: 2}", 0, 1, zipfShare(1, 1000, 2)},
		{"hotspot", 0, 200, 0.8},
		{"{type: hotspot, hot_keys: 1%, hot_requests: 95%}", 0, 5, 0.475},
		{"{type: hotspot, hot_keys: 0.5, hot_requests: 0.9}", 750, 1000, 0.05},
		{"{type: hotspot, hot_keys: 1}", 0, 500, 0.5},
	} {
		calls := firstCalls(readsOf(t, 1000, c.distribution), 40_000)
		wantShare(t, fmt.Sprintf("%s, keys %d to %d", c.distribution, c.low, c.high), calls, c.want, keyIn(c.low, c.high))
		wantShare(t, c.distribution+", in range", calls, 1, keyIn(0, 1000))
	}
}

func TestConnectionsWalkOneLoopTogether(t *testing.T) {
	for _, connections := range []int{1, 3, 5} {
		for i, call := range inTurn(readsOf(t, 10, "loop"), connections, 25) {
			if call.Key != uint64(i%10) {
				t.Fatalf("request %d of %d connections has key %d, want %d", i, connections, call.Key, i%10)
			}
		}
	}
}

func TestAHotSetShiftsOnToNewKeysAndWraps(t *testing.T) {
	calls := inTurn(readsOf(t, 1000, "{type: shifting, hot_keys: 0.25, hot_requests: 0.9, every: 4000}"), 4, 5000)
	for phase, first := range []uint64{0, 250, 500, 750, 0} {
		wantShare(t, fmt.Sprint("phase ", phase), calls[phase*4000:][:4000], 0.9, keyIn(first, first+250))
	}
}

func TestAScanReadsKeysThatNeverComeBack(t *testing.T) {
	w := readsOf(t, 100, "{type: scan, exponent: 1, every: 1000, length: 300}")
	e, names := w.Encoder(""), map[string]bool{}
	var calm []Call
	for i, call := range inTurn(w, 4, 5000) {
		name := string(e.AppendKey(nil, call))
		if scanning := i%1000 >= 700; scanning != (call.Key >= 100) || scanning && names[name] {
			t.Fatalf("request %d has the key %s, seen before: %v", i, name, names[name])
		} else if names[name] = true; !scanning {
			calm = append(calm, call)
		}
	}
	wantShare(t, "the top key between scans", calm, zipfShare(1, 100, 1), keyIn(0, 1))
}

func TestLatestFavoursTheNewestKeys(t *testing.T) {
	w := oneGroup(t, "keys: 1000, distribution: {type: latest, exponent: 1.2}, preload: true, "+
		"commands: {SET $key $value: 1, GET $key: 8, SET $key $value XX: 1}")
	newest := uint64(999)
	var ages []uint64
	for _, call := range firstCalls(w, 40_000) {
		if call.Command != 0 {
			ages = append(ages, (newest+1000-call.Key)%1000)
		} else if newest = (newest + 1) % 1000; call.Key != newest {
			t.Fatalf("a write has key %d, want the next one, %d", call.Key, newest)
		}
	}
	for _, top := range []int{1, 10, 100} {
		wantShare(t, fmt.Sprint("the newest ", top), ages, zipfShare(top, 1000, 1.2), func(age uint64) bool { return age < uint64(top) })
	}
}

func TestAConnectionReadsOnlyTheNewKeysThatItWrote(t *testing.T) {
	for _, name := range []string{"session-store", "verification-codes"} {
		w := preset(t, name, Overrides{})
		commands, writer, read := w.Encoder("").Commands(), map[uint64]int{}, map[uint64]bool{}
		for i, call := range inTurn(w, 3, 10_000) {
			lane, written := writer[call.Key]
			switch command := commands[call.Command].Name; {
			case command == "SET" && !written:
				writer[call.Key] = i % 3
			case command == "SET" || !written || lane != i%3 || command == "GETDEL" && read[call.Key]:
				t.Fatalf("%s: %s of key %d; written: %v, read: %v", name, command, call.Key, written, read[call.Key])
			default:
				read[call.Key] = true
			}
		}
	}
}

func TestOncePassesOverKeysOutsideItsWindow(t *testing.T) {
	w := oneGroup(t, "keys: 1e6, distribution: {type: once, window: 50}, commands: {SET $key $value: 3, GETDEL $key: 1}")
	var newest, oldest uint64
	for _, call := range firstCalls(w, 5000) {
		if call.Command == 1 {
			oldest = max(oldest, newest-call.Key)
		} else {
			newest = call.Key
		}
	}
	if oldest != 49 {
		t.Errorf("the oldest key read was %d writes behind the newest, want 49", oldest)
	}
}

func TestEachSeedAndConnectionHasItsOwnStream(t *testing.T) {
	w, seen := readsOf(t, 1e12, "uniform"), map[uint64]bool{}
	for seed := range uint64(8) {
		for lane := range 8 {
			calls := take(w.Generator(seed, lane, 8), 200)
			if !slices.Equal(calls, take(w.Generator(seed, lane, 8), 200)) {
				t.Fatalf("seed %d, connection %d does not repeat", seed, lane)
			}
			for _, call := range calls {
				seen[call.Key] = true
			}
		}
	}
	if len(seen) != 8*8*200 {
		t.Errorf("%d distinct keys of a trillion in %d requests", len(seen), 8*8*200)
	}
}

func TestMemoryIsConstantAtABillionKeys(t *testing.T) {
	for _, distribution := range patternNames {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		w := oneGroup(t, "keys: 1e9, distribution: "+distribution+", commands: {GET $key: 1, SET $key $value: 1}")
		g, e, buffer := w.Generator(1, 0, 1), w.Encoder("p:"), make([]byte, 0, 1024)
		for range 50_000 {
			e.Append(buffer, g.Next())
		}
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 1<<20 {
			t.Errorf("%s allocated %d bytes in all, want under 1 MiB", distribution, bytes)
		}
	}
}
