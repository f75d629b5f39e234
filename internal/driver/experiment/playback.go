package experiment

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/model"
	"github.com/evictbench/evictbench/workloads"
)

// playback is what became of a list of requests, on the model or on the target.
type playback struct {
	requests []workloads.Request
	hits     []bool // by request
	kept     []bool // by key, at the end
	refused  int
}

func newPlayback(requests []workloads.Request) playback {
	keys := 0
	for _, r := range requests {
		keys = max(keys, int(r.Key)+1)
	}
	return playback{requests: requests, hits: make([]bool, len(requests)), kept: make([]bool, keys)}
}

// hitRatio counts the reads that are chosen.
func (p playback) hitRatio(chosen func(workloads.Request) bool) estimate {
	reads, hits := 0, 0
	for i, r := range p.requests {
		if r.Op == workloads.Read && chosen(r) {
			reads++
			if p.hits[i] {
				hits++
			}
		}
	}
	return proportion(hits, reads)
}

// warm chooses the requests after the first third of a run of that length.
func warm(length time.Duration) func(workloads.Request) bool {
	return func(r workloads.Request) bool { return r.Time >= length/3 }
}

// holding returns Redis's defaults, with a policy and a size in keys.
func holding(keys int, policy string) model.Cell {
	return model.Cell{Variant: model.DefaultVariant(policy), Limit: model.Limit{Keys: int64(keys)}}
}

// onModel plays requests on a virtual clock, which always keeps to their times.
func (l *lab) onModel(cell model.Cell, requests []workloads.Request) playback {
	cell.Seed = l.seed
	server := model.NewServer(&model.Setup{Model: model.Default(), Start: time.UnixMilli(model.Epoch)}, cell, nil)
	played := newPlayback(requests)
	var last time.Duration
	for i, r := range requests {
		played.hits[i], last = server.Hit(r), r.Time
	}
	played.refused = int(server.Finish(last).Refused)
	for key := range played.kept {
		played.kept[key] = server.Holds(uint32(key))
	}
	return played
}

// generate returns count requests of a workload's groups, given in YAML, spread over length.
func (l *lab) generate(count int, length time.Duration, groups ...string) []workloads.Request {
	var text strings.Builder
	text.WriteString("groups:\n")
	for _, group := range groups {
		fmt.Fprintf(&text, "  - {%s, commands: {GET $key: 1}}\n", group)
	}
	w, err := workloads.Parse("study", strings.NewReader(text.String()), workloads.Overrides{Requests: int64(count), Rate: float64(count) / length.Seconds()})
	if err != nil {
		panic(err) // the text is the study's own
	}
	// The writes that preload a group come on top of count, and no study has as many.
	batch := &workloads.Batch{}
	if err := w.Stream(l.seed).Fill(batch, 2*count); !errors.Is(err, io.EOF) {
		l.OK(err)
	}
	return batch.Requests
}
