package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/workloads"
)

// nullPort discards what is sent.
type nullPort struct{}

func (*nullPort) bind(*link) error  { return nil }
func (*nullPort) close()            {}
func (*nullPort) send([]byte) error { return nil }

// offline returns a worker that runs flat out on links that lead nowhere.
func offline(tb testing.TB, connections, pipeline int, o workloads.Overrides) (*worker, []*link) {
	tb.Helper()
	c := Defaults()
	c.Connections, c.Pipeline, c.Workload = connections, pipeline, preset(tb, "get-set", o)
	return offlineWith(tb, c, c.Workload.Encoder("eb12345:"))
}

func offlineWith(tb testing.TB, c Config, encoder *workloads.Encoder) (*worker, []*link) {
	tb.Helper()
	s := &session{target: targettest.Open(tb, spec.Reference, target.Options{}), encoder: encoder, commands: encoder.Commands()}
	w := s.newStage(&c).workers[0]
	w.stop, w.lastSend = never, never
	links := w.addNode("").links
	for _, l := range links {
		if err := w.attach(l, &nullPort{}, 0); err != nil {
			tb.Fatal(err)
		}
	}
	return w, links
}

func TestARequestAllocatesNothing(t *testing.T) {
	w, links := offline(t, 1, 16, workloads.Overrides{})
	replies := []byte(strings.Repeat("$3\r\nabc\r\n$-1\r\n+OK\r\n-OOM no\r\n", 4))
	allocations := testing.AllocsPerRun(200, func() {
		w.dispatch(w.now())
		w.received(links[0], replies, w.now())
	})
	same(t, "completed", w.second.Completed, 201*16)
	same(t, "allocations a batch", allocations, 0)
}

func TestEveryRequestOfARunIsAnsweredOrLost(t *testing.T) {
	w, links := offline(t, 1, 16, workloads.Overrides{ReadRatio: new(1.0)})
	w.maxOutage = never
	w.dispatch(w.now())
	same(t, "entries for 16 GETs", links[0].pending.size, 1)
	w.received(links[0], []byte(strings.Repeat("$3\r\nabc\r\n", 4)+"$-1\r\n-ERR no\r\n$3\r\nabc\r\n$3\r\na"), w.now())
	w.drop(links[0], classConnection, w.now())
	same(t, "hits, misses, replies, lost and in flight", fmt.Sprint(w.second.Hits, w.second.Misses, w.second.Completed, w.second.Lost, w.inFlight), "5 1 7 9 0")
}

// BenchmarkGET is all that a request costs outside the kernel.
func BenchmarkGET(b *testing.B) {
	for _, pipeline := range []int{1, 64} {
		b.Run(fmt.Sprint("pipeline=", pipeline), func(b *testing.B) {
			w, links := offline(b, 50, pipeline, workloads.Overrides{ReadRatio: new(1.0)})
			replies := []byte(strings.Repeat("$100\r\n"+strings.Repeat("x", 100)+"\r\n", pipeline))
			before := processCPU()
			for b.Loop() {
				w.dispatch(w.now())
				for _, l := range links {
					w.received(l, replies, w.now())
				}
			}
			b.ReportMetric(float64(processCPU()-before)/float64(w.second.Completed), "cpu-ns/request")
		})
	}
}
