package reference_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/evictbench/evictbench/reference"
)

const sampleConf = `# It's a comment.
bind 127.0.0.1 -::1
requirepass "top secret"
  MaxMemory	100MB

maxmemory-policy "allkeys-lfu"
notify-keyspace-events ""
databases 16
appendonly yes
hz 20`

func TestConfReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleConf)
	wantSettings := []reference.Setting{
		{"maxmemory", "100MB"}, {"maxmemory-policy", "allkeys-lfu"}, {"notify-keyspace-events", ""}, {"databases", "16"}, {"hz", "20"},
	}
	wantIgnored := []reference.IgnoredLine{{2, "bind"}, {3, "requirepass"}, {9, "appendonly"}}
	for form, text := range map[string]string{
		"plain": sampleConf, "CRLF": strings.ReplaceAll(sampleConf, "\n", " \r\n"), "BOM": "\ufeff" + sampleConf, "UTF-16": utf16,
	} {
		settings, ignored, err := reference.ReadConf(strings.NewReader(text))
		if err != nil || !reflect.DeepEqual(settings, wantSettings) || !reflect.DeepEqual(ignored, wantIgnored) {
			t.Errorf("%s: got %v, ignored %v, error %v", form, settings, ignored, err)
		}
	}
}

func TestConfErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\nmaxmemory 1.5gb":        "line 2: maxmemory 1.5gb: argument must be a memory value",
		"maxmemory 100 mb":         "line 1: maxmemory 100 mb: wrong number of arguments",
		"hz":                       "line 1: hz: wrong number of arguments",
		"hz 10 # default":          "a comment must be on a line of its own",
		"requirepass=secret":       `line 1: "requirepass=" is not a directive`,
		"maxmemory-policy \"lru":   "line 1: unbalanced quotes",
		"# a\rmaxmemory 1mb\r":     "line 1: lines must end in LF or CRLF, not in CR alone",
		strings.Repeat("x", 1<<17): "line 1 is over the limit of 64 KiB",
	} {
		if _, _, err := reference.ReadConf(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: error %v, want %q", text, err, want)
		}
	}
}

func TestAWrongSettingIsAnError(t *testing.T) {
	_, err := reference.NewServer(reference.Config{Settings: []reference.Setting{{"maxmemry", "1"}}})
	if want := "maxmemry 1: no such setting"; err == nil || err.Error() != want {
		t.Errorf("error %v, want %q", err, want)
	}
}
