package workloads

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func TestRealServersAcceptEveryPreset(t *testing.T) {
	for _, version := range []string{testenv.Redis62, testenv.Redis70, testenv.Redis88, testenv.Valkey91} {
		t.Run(version, func(t *testing.T) {
			conn := targettest.Dial(t, targettest.Spawn(t, testenv.Server(t, version)))
			for _, name := range everyWorkload() {
				w := preset(t, name, Overrides{Keys: 60})
				e := w.Encoder(name + ":")
				calls := slices.Collect(w.Preload(0, 1))
				for _, call := range firstCalls(w, 400) {
					if calls = append(calls, call); call.Fill {
						calls = append(calls, e.Fill(call))
					}
				}
				for _, call := range calls {
					if err := conn.Queue(t.Context(), e.Args(call)...); err != nil {
						t.Fatal(err)
					}
				}
				for _, call := range calls {
					if reply, err := conn.Receive(t.Context()); err != nil || reply.Err() != nil {
						t.Fatalf("%s: %.60q gives %v, %v", name, e.Args(call), reply, err)
					}
				}
			}
		})
	}
}

// The table of commands is what keeps a template to its own keys.
func TestRedisAgreesOnWhichArgumentsAreKeys(t *testing.T) {
	conn := targettest.Dial(t, targettest.Spawn(t, testenv.Server(t, testenv.Redis88)))
	for name, spec := range commandSpecs {
		info := targettest.Call(t, conn, "COMMAND", "INFO", name).Elems[0]
		if info.Nil { // of a module, or of Valkey
			if !strings.HasPrefix(name, "JSON.") && name != "DELIFEQ" {
				t.Errorf("Redis has no command %s", name)
			}
			continue
		}
		arity := int(info.Elems[1].Int)
		if spec.least >= max(arity, -arity) {
			t.Errorf("%s needs %d arguments here, but has the arity %d", name, spec.least, arity)
		}
		if flags := info.Elems[2].String(); strings.Contains(flags, "blocking") || strings.Contains(flags, "admin") {
			t.Errorf("%s has the flags %s", name, flags)
		}
		length := arity
		if arity < 0 {
			length = 4 - arity
		}
		words, ours := []string{"COMMAND", "GETKEYS", name}, []string{}
		for i := 1; i < length; i++ {
			word := "2"
			if spec.layout.isKey(i, 2) {
				word = "key" + strconv.Itoa(i)
				ours = append(ours, word)
			}
			words = append(words, word)
		}
		reply, err := conn.Do(t.Context(), words...)
		if err != nil {
			t.Fatal(err)
		}
		var theirs []string
		for _, key := range reply.Elems {
			theirs = append(theirs, key.Text)
		}
		if !slices.Equal(ours, theirs) {
			t.Errorf("the keys of %v are %v here, but Redis says %v", words[2:], ours, reply)
		}
		typed := slices.ContainsFunc([]string{"hash", "list", "set", "sortedset", "stream", "geo", "hyperloglog"}, func(category string) bool {
			return strings.Contains(info.Elems[6].String(), "@"+category)
		})
		if onCollection.MatchString(name) != typed {
			t.Errorf("%s is on a collection: %v here, but its categories are %s", name, !typed, info.Elems[6])
		}
	}
}
