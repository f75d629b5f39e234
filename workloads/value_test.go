package workloads

import (
	"bytes"
	"compress/flate"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// wantIncompressible takes values of 8 bytes or more.
func wantIncompressible(t *testing.T, what string, values []string) {
	t.Helper()
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	size, seen := 0, map[string]bool{}
	for _, value := range values {
		_, _ = packer.Write([]byte(value))
		size, seen[value[:8]] = size+len(value), true
	}
	if packer.Close(); len(seen) < len(values) || packed.Len() < size*99/100 {
		t.Errorf("%s: %d of %d values begin differently, and their %d bytes compress to %d", what, len(seen), len(values), size, packed.Len())
	}
}

func TestValuesDifferAndDoNotCompress(t *testing.T) {
	lastWords := func(e *Encoder, calls []Call) (values []string) {
		for _, call := range calls {
			words := e.Args(call)
			values = append(values, words[len(words)-1])
		}
		return values
	}
	for _, template := range []string{"SET $key $value", "RPUSH $key $value", "HSET $key f$rand(9) $value", "XADD $key * f $value"} {
		w := oneGroup(t, fmt.Sprintf("keys: 3, value_size: 100, commands: {'%s': 1}", template))
		wantIncompressible(t, template, lastWords(w.Encoder("p:"), firstCalls(w, 2000)))
	}

	w := preset(t, "get-set", Overrides{Keys: 10_000})
	var preload, replayed []Call
	for call := range w.Preload(0, 1) {
		preload, replayed = append(preload, call), append(replayed, Request{Op: Write, Key: uint32(call.Key), ValueSize: 100}.Call())
	}
	wantIncompressible(t, "a preload", lastWords(w.Encoder("p:"), preload))
	wantIncompressible(t, "a replay", lastWords(ReplayEncoder("p:"), replayed))
	wantIncompressible(t, "a large value", []string{Value(0, 1<<20), Value(1, 1<<20)})

	w = oneGroup(t, "keys: 1, value_size: 100, commands: {RPUSH $key $value $value $value: 1}")
	wantIncompressible(t, "one command", w.Encoder("p:").Args(firstCalls(w, 1)[0])[2:])
}

func TestAKeyKeepsItsValueWhereACommandLooksForIt(t *testing.T) {
	for _, commands := range []string{
		"SADD $key $value: 1", "ZADD $key 1 $value: 1", "RPUSH $key $value: 1, LREM $key 1 $value: 1", "SET $key $value: 1, EVAL x 1 $key $value: 1",
	} {
		w := oneGroup(t, fmt.Sprintf("keys: 2, value_size: 20, commands: {%s}", commands))
		values := map[string]bool{}
		for _, call := range firstCalls(w, 100) {
			words := w.Encoder("p:").Args(call)
			values[words[len(words)-1]] = true
		}
		if len(values) != 2 {
			t.Errorf("%s gives %d values for 2 keys", commands, len(values))
		}
	}
}

func TestAValueIsTheStartOfALongerOneAndNoNumber(t *testing.T) {
	for id := range uint64(300) {
		longest := Value(id, 9000)
		for size := 0; size < 9000; size += 1 + size/40 {
			value := Value(id, size)
			if _, err := strconv.Atoi(value); err == nil || len(value) != size || !strings.HasPrefix(longest, value) {
				t.Fatalf("value %d of %d bytes is %.200q, and a longer one is %.200q", id, size, value, longest)
			}
		}
	}
}

func BenchmarkValue(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			buffer := make([]byte, 0, size)
			for id := uint64(0); b.Loop(); id++ {
				AppendValue(buffer, id, size)
			}
		})
	}
}
