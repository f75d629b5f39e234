package workloads

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/testenv"
	"github.com/evictbench/evictbench/workloads/internal/input"
)

// Stored results name a workload and a seed, so neither hash may ever change.
// The first covers the bytes that load sends, the second what simulate plays.
var pinnedStreams = map[string]string{
	"cache-aside":              "99b48733d98844cd ef515d7b1cc69d7f",
	"get-set":                  "c67cc922316deaf3 1b00ca0b0f1b9874",
	"pinned-and-cache":         "871329f808145650 f380b486fd7598bd",
	"session-store":            "69db20d088bd4254 9be536d0d004fb0f",
	"twitter-14":               "ae35910f9364d1fb 067de583a28c20c0",
	"twitter-4":                "02ce36f281feb447 cf7b80a9e3662eaf",
	"twitter-52":               "8d6ad602b09751d5 61ba17e1217371cd",
	"uniform":                  "42ad24726137ab64 6a688fab43d46fd3",
	"verification-codes":       "ef07394913eead3b f3652d4585b9dc56",
	"ycsb-a":                   "d31ef6e32346f493 fe6c198ee6d62dcf",
	"ycsb-b":                   "62fe67ad5a06a521 456d2ca381f9ce08",
	"ycsb-c":                   "49f8ee9e57975b7f 31af596e78be932f",
	"zipf":                     "1c9b2c1764ad2f75 f3102a99f8c2864c",
	"testdata/everything.yaml": "95831c5087c1564b bc1ed80e9c98fe03",
}

func streamHashes(tb testing.TB, w *Workload) string {
	tb.Helper()
	sent, played, e := sha256.New(), sha256.New(), w.Encoder("p:")
	for _, call := range take(w.Generator(7, 1, 3), 2000) {
		sent.Write(e.Append(nil, call))
	}
	for _, r := range streamed(tb, w.Stream(7)) {
		fmt.Fprintln(played, int64(r.Time), int64(r.TTL), r.Key, r.ValueSize, r.KeySize, r.DB, uint8(r.Op), r.Fill)
	}
	return fmt.Sprintf("%x %x", sent.Sum(nil)[:8], played.Sum(nil)[:8])
}

func TestASeedsStreamNeverChanges(t *testing.T) {
	names := everyWorkload()
	for _, name := range names {
		if got := streamHashes(t, preset(t, name, Overrides{Requests: 2000, Keys: 3000})); got != pinnedStreams[name] {
			t.Errorf("%q: %q, want %q", name, got, pinnedStreams[name])
		}
	}
	if len(names) != len(pinnedStreams) {
		t.Errorf("the workloads are %v, and a released preset must stay", names)
	}
}

func TestPresetsAreDescribedAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/workloads.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Presets() {
		if w := preset(t, name, Overrides{}); w.Name != name || w.Description == "" || !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("%s has the name %q and the description %q, and must be in the manual", name, w.Name, w.Description)
		}
	}
	for _, example := range strings.Split(string(page), "```yaml\n")[1:] {
		text, _, _ := strings.Cut(example, "```")
		parsed(t, text, Overrides{})
	}
}

func TestYCSBPresetsHaveItsMixes(t *testing.T) {
	for name, reads := range map[string]float64{"ycsb-a": 0.5, "ycsb-b": 0.95, "YCSB-C": 1} {
		w := preset(t, name, Overrides{})
		calls, commands := firstCalls(w, 20_000), w.Encoder("").Commands()
		wantShare(t, name+" reads", calls, reads, func(c Call) bool { return commands[c.Command].Read })
		wantShare(t, name+" top 100", calls, zipfShare(100, 100_000, 0.99), func(c Call) bool { return c.Key < 100 })
		if w.Preloaded() != w.Keys() {
			t.Errorf("%s preloads %d of %d keys", name, w.Preloaded(), w.Keys())
		}
	}
}

// publishedShares reads "a:0.2, b:0.7," and scales the shares to add up to 1.
func publishedShares(text string) map[string]float64 {
	shares, total := map[string]float64{}, 0.0
	for pair := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		name, digits, _ := strings.Cut(pair, ":")
		shares[name], _ = strconv.ParseFloat(digits, 64)
		total += shares[name]
	}
	for name := range shares {
		shares[name] /= total
	}
	return shares
}

func TestTwitterPresetsHaveThePublishedShape(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "traces/twitter_cluster_stats.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, cluster := range []string{"4", "14", "52"} {
		t.Run(cluster, func(t *testing.T) {
			row := rows[slices.IndexFunc(rows, func(row []string) bool { return row[0] == "cluster"+cluster })]
			cell := func(name string) string { return row[slices.Index(rows[0], name)] }
			w := preset(t, "twitter-"+cluster, Overrides{Requests: 50_000})
			calls, requests := firstCalls(w, 50_000), streamed(t, w.Stream(1))

			key := w.Encoder("eb12345:").AppendKey(nil, calls[0])
			got := fmt.Sprintf("%d %d %d %.2f", len(key), requests[0].KeySize, calls[0].ValueSize, w.Rate/1000)
			if want := fmt.Sprintf("%[1]s %[1]s %s %s", cell("key size"), cell("value size"), cell("request rate (kqps)")); got != want {
				t.Errorf("key sizes, value size and rate are %s, want %s", got, want)
			}
			exponent, _ := strconv.ParseFloat(cell("Zipf alpha"), 64)
			wantShare(t, "the top 10 keys", calls, zipfShare(10, int(w.Keys()), exponent), func(c Call) bool { return c.Key < 10 })

			ops := map[Op]float64{}
			for name, share := range publishedShares(cell("operation")) {
				ops[map[string]Op{"get": Read, "gets": Read, "set": Write, "add": Add, "cas": Replace, "delete": Delete}[name]] += share
			}
			for op, share := range ops {
				wantShare(t, fmt.Sprint("operation ", op), requests, share, func(r Request) bool { return r.Op == op })
			}
			for text, share := range publishedShares(cell("common TTL")) {
				millis, _ := input.ParseMillis(text)
				wantShare(t, "TTL "+text, everyKey(w, 20_000), share, func(c Call) bool { return c.TTL == time.Duration(millis)*time.Millisecond })
			}
		})
	}
}

// everyKey returns a write of each of the first group's first n keys.
func everyKey(w *Workload, n int) []Call {
	calls := make([]Call, n)
	for key := range calls {
		calls[key] = w.groups[0].storeCall(uint64(key))
	}
	return calls
}
