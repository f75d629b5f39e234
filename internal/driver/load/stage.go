package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/topology"
	"github.com/evictbench/evictbench/workloads"
)

// dialsAtOnce stays below a server's usual listen backlog.
const dialsAtOnce = 64

// stage is one spell of load on fresh connections: a preload, a test, or a
// step of a search. Its workers only read it.
type stage struct {
	target  *target.Target
	encoder *workloads.Encoder
	scripts []string
	nodeMap *nodeMap
	library *sharedClient // nil for the native client

	threads, pipeline int
	paced, alone      bool
	readsReplicas     bool
	// verbatim says that the feed names each call's client, and compound that a call may have several replies.
	verbatim, compound   bool
	batchWindow, catchUp time.Duration
	duration, warmup     time.Duration
	timeout, maxOutage   time.Duration
	// requests is the sum of the workers' quotas, and reconnectEvery is for their links. Either may be 0, for no limit.
	requests, reconnectEvery int64

	// zero is the end of the warm-up.
	zero    time.Time
	started bool
	workers []*worker

	cancel  context.CancelFunc
	failure struct {
		sync.Once
		err error
	}
}

func (st *stage) now() time.Duration { return time.Since(st.zero) }

// fail marks the stage as unfinished.
func (st *stage) fail(err error) { st.failure.Do(func() { st.failure.err = err }) }

// err returns why the stage is unfinished, once its workers are.
func (st *stage) err(ctx context.Context) error {
	st.fail(nil)
	return cmp.Or(context.Cause(ctx), st.failure.err)
}

// abort also ends it.
func (st *stage) abort(err error) {
	st.fail(err)
	st.cancel()
}

// newStage makes the workers, with their clients and calls, but does not connect them.
func (s *session) newStage(c *Config) *stage {
	st := &stage{
		target: s.target, encoder: s.encoder, scripts: s.scripts, nodeMap: s.nodeMap,
		threads: c.Threads, pipeline: c.Pipeline, paced: c.arrivals() != flatOut, alone: c.Alone,
		duration: c.Duration, warmup: c.Warmup, timeout: c.Timeout, maxOutage: c.maxOutage(s.target),
		catchUp: c.catchUp, zero: time.Now(), readsReplicas: c.ReadFrom == Replicas, verbatim: s.plan != nil,
	}
	st.compound = st.verbatim || slices.ContainsFunc(s.commands, func(c workloads.Command) bool { return c.Replies > 1 })
	callers := 1
	if c.Client == Rueidis {
		callers, st.pipeline = c.Pipeline, 1
	} else {
		st.reconnectEvery = c.ReconnectEvery
	}
	if st.paced {
		st.batchWindow = c.BatchWindow
	}
	shard, shards := c.Shard.lane()
	lanes := shards * c.Threads
	for lane := shard; lane < lanes; lane += shards {
		w := &worker{stage: st, ledger: newLedger(s.commands, st.paced), classes: map[string]string{}, quota: c.quotaOf(lane, lanes)}
		if c.Requests > 0 {
			st.requests += w.quota.left
		}
		for connection := lane; connection < c.Connections; connection += lanes {
			var calls *workloads.Generator
			if c.Workload != nil {
				calls = c.Workload.Generator(c.Seed, connection, c.Connections)
			}
			for range callers {
				w.clients = append(w.clients, &client{calls: calls})
			}
		}
		if c.Workload == nil {
			w.feed = newFeed()
		} else if st.paced {
			w.schedule = newSchedule(c.Arrivals, c.Rate, -c.Warmup, c.Seed, lane, lanes)
		}
		w.sendsInRuns = !st.paced && w.feed == nil && s.nodeMap == nil && c.Client == Native && c.ReconnectEvery == 0
		st.workers = append(st.workers, w)
	}
	return st
}

func (st *stage) connect(ctx context.Context, c *Config) error {
	dials, dialCtx := errgroup.WithContext(ctx)
	dials.SetLimit(dialsAtOnce)
	var attaching sync.Mutex
	for _, w := range st.workers {
		w.dials, w.stopDials = context.WithCancel(ctx)
		w.dialed = make(chan dialed, dialsAtOnce)
		if st.nodeMap == nil || c.Client == Rueidis {
			w.addNode("")
		} else {
			w.slots = make([]uint16, topology.SlotCount)
			w.followMap(0)
		}
		for _, n := range w.servers {
			for _, l := range n.links {
				dials.Go(func() error {
					p, err := w.transport.dial(dialCtx, n.addr, w.dialNode)
					if err != nil {
						return err
					}
					attaching.Lock()
					defer attaching.Unlock()
					return w.attach(l, p, -c.Warmup)
				})
			}
		}
	}
	switch err := dials.Wait(); {
	case errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("opening --connections %d: too many open files: raise ulimit -n", c.Connections)
	case isOutOfPorts(err):
		return fmt.Errorf("opening --connections %d: %w", c.Connections, errNoPorts)
	case err != nil && c.Connections > 1:
		return fmt.Errorf("opening --connections %d: %w", c.Connections, err)
	default:
		return err
	}
}

// open gives each worker a transport and its connections.
func (st *stage) open(ctx context.Context, c *Config) (err error) {
	if c.Client == Rueidis {
		if st.library, err = st.openLibrary(ctx, c.ReconnectEvery); err != nil {
			return err
		}
	}
	for _, w := range st.workers {
		t, err := w.newTransport(c)
		if err != nil {
			return err
		}
		w.transport = t
		if st.library == nil { // which keeps logs of its own
			w.written = st.target.Keys.NewLog(ctx)
		}
		w.sendsInRuns = w.sendsInRuns && w.written == nil
	}
	return st.connect(ctx, c)
}

func (w *worker) newTransport(c *Config) (transport, error) {
	if w.library == nil && !c.portable {
		return newTunedTransport(w)
	}
	box, err := newMailbox(w)
	if w.library != nil {
		return library{box}, err
	}
	return portable{box}, err
}

// close undoes open, however far that got.
func (st *stage) close() {
	for _, w := range st.workers {
		if w.dialed != nil {
			w.disconnect()
		}
		if w.transport != nil {
			w.transport.close()
		}
	}
	if st.library != nil {
		st.library.close()
	}
}

// start sets the clock and the workers going. The warm-up begins at begin.
func (st *stage) start(ctx context.Context, begin time.Time) context.Context {
	ctx, st.cancel = context.WithCancel(ctx)
	st.started = true
	// By way of Now, so that zero has a monotonic reading.
	st.zero = time.Now().Add(time.Until(begin) + st.warmup)
	for _, w := range st.workers {
		go w.run(ctx)
	}
	return ctx
}
