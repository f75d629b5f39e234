package workloads

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/workloads/internal/input"

	"golang.org/x/text/encoding/unicode"
)

const smallFile = `# A comment.
rate: 100
groups:
  - name: k
    keys: 1000
    distribution: zipf
    value_size: 100
    commands:
      GET $key: 9
      SET $key $value: 1
`

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int
		want     string
	}{
		{"rate:", "rat:", 2, `unknown field "rat"`},
		{"rate: 100", "rate: -1", 2, "rate must be a number"},
		{"rate: 100", "rate: .nan", 2, "rate must be a number"},
		{"rate: 100", "rate:", 2, "has no value"},
		{"name: k", "name: a{b}", 4, "a group's name"},
		{"keys: 1000", "keys: 1,000", 5, `not "1,000"`},
		{"keys: 1000", "keys: 1.000", 5, "1.000"},
		{"keys: 1000", "keys: 2.5", 5, "whole number"},
		{"keys: 1000", "keys: 50%", 5, `not "50%"`},
		{"keys: 1000", "keys: 0", 5, "from 1 to"},
		{"keys: 1000", "share: 1", 4, "needs the field keys"},
		{"    keys", "\tkeys", 5, "not tabs"},
		{"zipf", "zipfian", 6, "unknown distribution"},
		{"zipf", "{type: zipf, exponent: 0}", 6, "above 0"},
		{"zipf", "{type: uniform, exponent: 1}", 6, `unknown field "exponent"`},
		{"zipf", "{type: hotspot, hot_keys: 20}", 6, "from 0 to 1"},
		{"zipf", "{type: scan, every: 10, length: 11}", 6, "from 1 to 10"},
		{"zipf", "*nothing", 6, "no anchor"},
		{"value_size: 100", "valuesize: 100", 7, "value_size"},
		{"value_size: 100", "KEYS: 5", 7, "already set on line 5"},
		{"size: 100", "size: 1gb", 7, "512mb"},
		{"size: 100", "size: 1.000", 7, "1.000"},
		{"size: 100", "size: {min: 9, max: 1}", 7, "max is below min"},
		{"size: 100", "size: {median: 9}", 7, "median and p99"},
		{"size: 100", "size: {mix: {1: 0}}", 7, "weight above 0"},
		{"value_size: 100", "ttl: 5 weeks", 7, "not a time"},
		{"value_size: 100", "ttl: 1h", 7, "no command sets this ttl"},
		{"value_size: 100", "no_ttl: 0.5", 7, "needs the field ttl"},
		{"value_size: 100", "preload: maybe", 7, "true or false"},
		{"value_size: 100", "store: DEL $key", 7, "creates one key"},
		{"value_size: 100\n    commands:\n      GET $key", "preload: true\n    commands:\n      HGET $key f", 8, "set store"},
		{"GET $key: 9", "GET $key: -9", 9, "the weight of GET"},
		{"GET $key", "GET mine", 9, "only its own keys"},
		{"GET $key", "MGET $key mine", 9, "only its own keys"},
		{"GET $key", "RENAME $key mine", 9, "only its own keys"},
		{"GET $key", "ZUNIONSTORE $key 2 $key mine", 9, "only its own keys"},
		{"GET $key", "GET user-$key", 9, "no placeholder"},
		{"GET $key", "GET __key__", 9, "no placeholder"},
		{"GET $key", "FLUSHALL", 9, "not allowed"},
		{"GET $key", "EVAL x 1 other", 9, "must be $key"},
		{"GET $key", "MULTI; GET $key", 9, "a transaction is"},
		{"GET $key", "MULTI; FLUSHALL; EXEC", 9, "not allowed"},
		{"GET $key", "HGET $key", 9, "missing an argument"},
		{"GET $key", "HEXPIRE $key $ttl FIELDS 1 f", 9, "needs a TTL"},
		{"$value", "$value EX $ttl_ms", 10, "must be $ttl"},
		{"$value", "$value EXAT $ttl", 10, "not a Unix time"},
		{"$value: 1\n", "$value: 1\n---\nrate: 1\n", 12, "second YAML document"},
		{"rate: 100", "rate: " + strings.Repeat("[", 100_000), 2, "nested"},
		{smallFile, "# nothing\n", 0, "empty"},
		{"# A comment.", strings.Repeat("#", maxFileSize), 0, "at most 256 KiB"},
	} {
		_, err := Parse("w.yaml", strings.NewReader(strings.Replace(smallFile, c.old, c.new, 1)), Overrides{})
		if fault, ok := errors.AsType[*InputError](err); !ok || fault.Line != c.line || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.60q gives %v, want line %d and %q", c.new, err, c.line, c.want)
		}
	}
}

func TestAFileAsPeopleSaveItGivesTheSameStream(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(smallFile)
	if err != nil {
		t.Fatal(err)
	}
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(smallFile) }
	short := Overrides{Requests: 200}
	want := streamHashes(t, parsed(t, smallFile, short))
	for name, text := range map[string]string{
		"a byte-order mark": "\ufeff" + smallFile,
		"UTF-16":            wide,
		"CRLF":              edited("\n", "\r\n"),
		"spaces and gaps":   edited("\n", "  \n\n"),
		"no-break spaces":   edited(": ", ":\u00a0"),
		"markers":           "%YAML 1.2\n---\n" + smallFile + "...\n",
		"other case":        edited("value_size", "Value-Size", "zipf", "Zipf", "GET", "get"),
		"other numbers":     edited("1000", "1e3", "size: 100", "size: '0.1 k'", ": 9", ": 90%", ": 1\n", ": 10%\n", "rate: 100", "rate: 0100"),
		"a merge":           edited("    keys: 1000", "    <<: &shared {keys: 1000, value_size: 1}"),
		"JSON": `{"rate": 100, "groups": [{"name": "k", "keys": 1000, "distribution": "zipf",
			"commands": {"GET $key": 9, "SET $key $value": 1}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := streamHashes(t, parsed(t, text, short)); got != want {
				t.Errorf("the stream is %s, want %s", got, want)
			}
		})
	}
}

func TestUnitsAreThoseOfRedis(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "1k": 1000, "1KB": 1024, "1.5 MiB": 3 << 19, "10_000": 10_000, "512mb": 1 << 29} {
		if got, err := input.ParseSize(text); got != want || err != nil {
			t.Errorf("the size %s is %d (%v), want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]time.Duration{
		"None": 0, "90": 90 * time.Second, "0.25": 250 * time.Millisecond, "5 min": 5 * time.Minute, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour,
	} {
		if got, err := input.ParseMillis(text); got != want.Milliseconds() || err != nil {
			t.Errorf("the time %s is %d ms (%v), want %v", text, got, err, want)
		}
	}
}

func TestADamagedFileGivesAnErrorOrAWorkloadThatRuns(t *testing.T) {
	text, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{"", "\n", " ", ":", "- ", "{", "}", "[", "]", "&a ", "*a", "<<: ", "!!str ", "|", "'", "0", "?", "~", "\xff"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		from := r.IntN(len(text))
		damaged := string(text[:from]) + pieces[r.IntN(len(pieces))] + string(text[min(from+r.IntN(12), len(text)):])
		w, err := Parse("w.yaml", strings.NewReader(damaged), Overrides{})
		if _, ok := errors.AsType[*InputError](err); ok {
			continue
		} else if err != nil {
			t.Fatalf("%v is no InputError, for:\n%s", err, damaged)
		}
		e := w.Encoder("p:")
		for _, call := range firstCalls(w, 50) {
			if key := e.Args(call)[1]; !strings.HasPrefix(key, "p:") {
				t.Fatalf("the key %s is outside the prefix, for:\n%s", key, damaged)
			}
		}
	}
}
