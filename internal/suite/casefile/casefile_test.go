package casefile

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

const everyFeature = `case all/features
rule Every kind of line is read.
since redis-7.4 valkey-9.0
dedicated
disposable
slack 250ms
repeat 2
config maxmemory-policy allkeys-lru notify-keyspace-events ""
listen
SET $a "\x00\xff \"$b\"" PXAT $nowms+500 => OK
SET $b $pad100
wait 1.5s
@2 eventually DBSIZE => 1..
DUMP $a => save $payload
EXEC => [ttl 1.6 pttl 5..9 expiretime 100 pexpiretime 0 $now-5 -2..7 any nil nil-array]
GET $a => redis: error "ERR syntax error" or valkey: error OOM or nil-bulk
HELLO 3 => %["k" ~[,"1.5" true ("9" ="txt:a" !"ERR x" +"two words" nil-resp3] unordered [1 2] >[]]
events $a => [set expire]
@3 receive => ["message" __keyevent@$db__:del $a]
count expired_keys => 1
eventually figure db$db.keys => 1
@2 send BLPOP $a 0
@2 reply => [$a "v"]
`

func parse(t *testing.T, text string) []Case {
	t.Helper()
	cases, err := Parse("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestPrintingWhatWasParsedGivesTheSameText(t *testing.T) {
	if got := parse(t, everyFeature)[0].String(); got != everyFeature {
		t.Errorf("got\n%s\nwant\n%s", got, everyFeature)
	}
}

func TestFilesAsEditorsSaveThemReadTheSame(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyFeature)
	for name, text := range map[string]string{
		"BOM":      "\ufeff" + everyFeature,
		"UTF-16":   utf16,
		"CRLF":     strings.ReplaceAll(everyFeature, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(everyFeature, "\n", "\r"),
		"indented": strings.ReplaceAll(everyFeature, "\n", " \n\n# note\n\t"),
		"comments": strings.NewReplacer("=> OK", "=>OK # fine", "repeat 2", "repeat 2 # twice").Replace(everyFeature),
	} {
		if got := parse(t, text)[0].String(); got != everyFeature {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestTablesMakeACaseForEachCombination(t *testing.T) {
	var got []string
	for _, c := range parse(t, `table unit
| cmd     | n
| EXPIRE  | 1
| PEXPIRE | 1000

case m/<cmd>/<flags>
rule <cmd> takes <flags>.
each unit
each
| flags | setup
| XX GT | SET $a 1 ; SET $b <n>
| NX
<setup>
<cmd> $a <n> <flags> => 0`) {
		got = append(got, c.ID+": "+join(c.Steps, ", "))
	}
	want := []string{
		"m/expire/xx-gt: SET $a 1, SET $b <n>, EXPIRE $a 1 XX GT => 0",
		"m/expire/nx: EXPIRE $a 1 NX => 0",
		"m/pexpire/xx-gt: SET $a 1, SET $b <n>, PEXPIRE $a 1000 XX GT => 0",
		"m/pexpire/nx: PEXPIRE $a 1000 NX => 0",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTablesNamedTogetherGiveTheRowsOfEach(t *testing.T) {
	var got []string
	for _, c := range parse(t, "table a\n| x | y\n| 1 | 2\ntable b\n| z | x\n| 3 | 4\ncase m/<x>\nrule r\neach a b\nECHO <x>,<y>,<z> => any") {
		got = append(got, c.Steps[0].Action())
	}
	if want := []string{"ECHO 1,2,", "ECHO 4,,3"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSinceWithAndAsksForBoth(t *testing.T) {
	for since, want := range map[string]string{
		"7.2 and":                "redis-7.2",
		"7.2 and 7.0":            "redis-7.2",
		"7.2 and 8.0 valkey-9.0": "redis-8.0 valkey-9.0",
		"lrm and 8.0 valkey-9.0": "redis-8.6",
	} {
		if got := join(parse(t, "case a\nrule r\nPING => PONG\nsince "+since)[0].Since, " "); got != want {
			t.Errorf("since %s is %s, want %s", since, got, want)
		}
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	const head = "case a\nrule r\n"
	wide := "each\n| x\n" + strings.Repeat("| 1\n", 100)
	for text, want := range map[string]string{
		"GET $a => 1":                             `f:1: expected "case ID"`,
		"case a b\nrule r\nPING => PONG":          `f:1: "a b" is not an id`,
		"case a\nPING => PONG":                    `f:1: case a needs a line "rule`,
		head + "SET $a 1":                         "f:1: case a checks nothing",
		head + "rule again":                       "f:3: a second rule",
		head + "reply => 1":                       `f:3: "reply" needs an earlier "send"`,
		head + "send BLPOP $a 0\nGET $a => nil":   `f:4: this step needs a connection that still waits`,
		head + "send BLPOP $a 0 => nil":           "f:3: write this step as: send COMMAND",
		head + "send wait 5ms":                    "f:3: write this step as: send COMMAND",
		head + "since 8.6 and valkey-9.0":         "f:3: no release has",
		head + "sleep 5ms":                        `f:3: "sleep" is not a directive`,
		head + "wait 50":                          `f:3: "50" is not a time with a unit`,
		head + "GET $a=> 1":                       `f:3: "=>" needs a space`,
		head + "GET $a =>":                        "f:3: an expected reply is missing",
		head + "GET $a => two words":              `f:3: "words" follows the expected reply`,
		head + "GET $a => “1”":                    "is not a reply such as",
		head + "SET $a 1 EX\u00a09 => OK":         "no-break space",
		head + "rule\u00a0It's so.":               "no-break space",
		head + "SET $a “1” => OK":                 "typographic quote",
		head + `SET $a "1 => OK`:                  "f:3: unbalanced quotes",
		head + "GET $a => [1":                     "f:3: a [ has no ]",
		head + "GET $a => 9..1":                   "is not a reply such as",
		head + "TTL $a => ttl soon":               "is not a time such as",
		head + "events $a => []":                  `f:3: "events" needs an earlier "listen"`,
		head + "config maxmemory":                 "f:3: write this step as: config NAME VALUE",
		head + "since new":                        `f:3: "new" is not a version`,
		head + "@9 PING":                          "is not a connection",
		head + "each nothing":                     "f:3: no table named",
		head + "each\n| x\n| 1 | 2":               "f:5: 2 cells under 1 columns",
		head + "SET $a $pad99999999999999999999":  "over the limit",
		head + "X => " + strings.Repeat("[", 999): "nest deeper",
		head + strings.Repeat(wide, 8) + "X => 1": "more than 100000 cases",
	} {
		if _, err := Parse("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestValkeyInheritsOnlyWhatRedisHadAtTheFork(t *testing.T) {
	for _, tt := range []struct {
		since, profile string
		want           bool
	}{
		{"7.0", "6.2.6", false}, {"7.0", "7.0.12", true}, {"7.2", "valkey-8.0", true}, {"7.4", "valkey-9.1", false},
		{"7.4 valkey-9.0", "valkey-9.1", true}, {"7.4 valkey-9.0", "valkey-8.1", false}, {"valkey-8.0", "8.8", false}, {"8.6", "8.10", true},
	} {
		profile, err := release.Parse(tt.profile)
		if got := profile.Has(parse(t, "case a\nrule r\nX => 1\nsince "+tt.since)[0].Since); err != nil || got != tt.want {
			t.Errorf("since %s, required of %s = %v (%v), want %v", tt.since, tt.profile, got, err, tt.want)
		}
	}
}

func anyText() *rapid.Generator[string] {
	awkward := rapid.SampledFrom([]string{"", "#", "=>", "$a", "or", "nil", "wait", "case", "@2", "ERR", "7", "a:", "|", "ttl"})
	return rapid.OneOf(awkward, rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
}

func anyReply(t *rapid.T, depth int) resp.Value {
	v := resp.Value{Kind: resp.Kind(rapid.SampledFrom([]byte("+-:$*_,#(!=%~>")).Draw(t, "kind"))}
	v.Nil = v.Kind == resp.Null || (v.Kind == resp.Bulk || v.Kind == resp.Array) && rapid.Bool().Draw(t, "nil")
	v.Int, v.Text = rapid.Int64().Draw(t, "int"), anyText().Draw(t, "text")
	for range rapid.IntRange(0, depth).Draw(t, "length") {
		v.Elems = append(v.Elems, anyReply(t, depth-1))
	}
	return v
}

func TestAnyCommandAndReplySurviveAFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := Step{Args: rapid.SliceOfN(rapid.Map(anyText(), Literal), 1, 4).Draw(t, "args")}
		step.Want = []Alternative{{Pattern: Exactly(anyReply(t, 3))}}
		want := Case{ID: "a", Rule: "r", Steps: []Step{step}, Source: "f:1"}
		got, err := Parse("f", strings.NewReader(want.String()))
		if err != nil || !reflect.DeepEqual(got, []Case{want}) {
			t.Fatalf("%s was read as %v (%v)", want, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(everyFeature)
	f.Add("table t\n| a | b\n| 1 | X ; Y\ncase c/<a>\nrule r\neach t\n<b> => <a>")
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := Parse("f", strings.NewReader(text))
		for _, c := range cases {
			c.Source = "f:1"
			again, err := Parse("f", strings.NewReader(c.String()))
			if err != nil || !reflect.DeepEqual(again, []Case{c}) {
				t.Fatalf("%s was read as %v (%v)", c, again, err)
			}
		}
	})
}
