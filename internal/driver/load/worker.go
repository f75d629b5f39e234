package load

import (
	"context"
	"time"

	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/target/keyspace"
	"github.com/evictbench/evictbench/workloads"
)

const (
	// choreGap is the time between looks for timeouts and for an interruption.
	choreGap = 50 * time.Millisecond
	// repairGap replaces it while a connection is down.
	repairGap = 2 * time.Millisecond
	// lastCall is how long replies, or a feed, are still awaited once a test must end.
	lastCall = time.Second
)

// worker is one thread of load: an event loop over its own clients. Nothing
// in it is shared while it runs, so the path of a request takes no lock.
type worker struct {
	*stage
	*ledger
	transport transport

	clients     []*client
	ready       queue[*client] // those with room in their pipelines
	inFlight    int
	sendsInRuns bool // see loadFlatOut

	// Calls come from the feed if there is one, or else from each client's generator.
	feed     *feed
	schedule *schedule // nil flat out, and with a feed
	fills    queue[workloads.Call]
	order    order // of a capture's own calls
	quota    quota

	network
	unflushed []*link
	out       []byte
	written   *keyspace.Log     // nil where the keys can be found without
	classes   map[string]string // the server's error classes, interned

	// Requests that fall due before stop are sent, until lastSend. Replies are awaited until giveUp.
	stop, lastSend, giveUp time.Duration
	nextChores, nextPage   time.Duration
	resting                time.Duration // nothing is sent before this

	attentive time.Duration // since when the worker could have been sending
	late      time.Duration // its longest spell of lateness since it last caught up
	waited    time.Duration
	finished  time.Duration
}

// client is one of the test's connections: in a cluster, one to every node.
type client struct {
	calls    *workloads.Generator
	links    []*link // by node
	inFlight int
	queued   bool // in worker.ready
}

func (w *worker) run(ctx context.Context) {
	defer panics.Handle(func(err error) {
		w.abort(err)
		w.intervals <- interval{tally: newTally(), last: true}
	})
	w.stop, w.lastSend, w.giveUp = w.duration, w.duration+w.catchUp, never
	w.resting, w.nextChores = -w.warmup, -never
	w.planPage(0)
	if w.quota.left == 0 {
		w.stop = 0
	}
	now := w.now()
	for w.attentive = now; ; now = w.now() {
		if now >= w.nextChores {
			w.chores(ctx, now)
		}
		w.dispatch(now)
		now = w.now()
		if w.over(now) {
			break
		}
		w.sleep(now)
		w.transport.deliver()
		w.takeDials()
	}
	w.finish(now)
}

func (w *worker) sleep(now time.Duration) {
	wake := max(now, min(w.nextChores, w.nextPage, w.nextSend(now)))
	if now < w.stop {
		wake = min(wake, w.stop)
	}
	w.late = max(w.late, now-w.attentive)
	w.transport.wait(now, wake)
	woke := w.now()
	w.attentive = min(woke, wake)
	w.waited += max(woke, 0) - max(now, 0)
	for woke >= w.nextPage {
		w.turnPage(w.behind(woke))
		w.planPage(w.nextPage)
	}
}

// planPage sets the end of the second that begins at from. The last second
// stays open for the last replies.
func (w *worker) planPage(from time.Duration) {
	w.nextPage = from + time.Second
	if w.nextPage >= w.duration {
		w.nextPage = never
	}
}

func (w *worker) behind(now time.Duration) time.Duration {
	if !w.paced {
		return 0
	}
	return now - min(w.nextDue(now), now)
}

func (w *worker) over(now time.Duration) bool {
	switch {
	case now >= w.giveUp:
		return true
	case w.inFlight > 0:
		return false
	case w.feed != nil && w.feed.peek() == nil && w.feed.ended && w.fills.size == 0:
		return true
	default:
		return now >= w.stop && w.nextDue(now) == never
	}
}

func (w *worker) chores(ctx context.Context, now time.Duration) {
	if ctx.Err() != nil && w.giveUp == never {
		w.stop, w.lastSend, w.giveUp = min(w.stop, now), min(w.lastSend, now), now+lastCall
	}
	w.nextChores = now + choreGap
	w.followMap(now)
	w.expire(now)
	if w.repair(now) {
		w.nextChores = now + repairGap
	}
}

func (w *worker) finish(now time.Duration) {
	w.abandonBacklog(now)
	w.settleNetwork(now)
	// Not now, for waking late would put a sustained rate just below itself.
	w.finished = max(min(now, w.stop), w.closed)
	w.intervals <- interval{tally: w.second, last: true}
}

// abandonBacklog counts the requests that fell due and were never sent, each
// with no more than the time that it had waited.
func (w *worker) abandonBacklog(now time.Duration) {
	const slices = 2000
	switch {
	case w.schedule != nil:
		w.schedule.skip(min(0, w.stop))
		step := max((w.stop-w.schedule.due)/slices, time.Microsecond)
		for w.schedule.due < w.stop && w.quota.left > 0 {
			endOfSecond := w.schedule.due.Truncate(time.Second) + time.Second
			until := min(w.schedule.due+step, endOfSecond, w.stop)
			count := min(w.schedule.skip(until), w.quota.left)
			w.quota.left -= count
			w.abandon(until-1, now, count)
		}
	case w.paced:
		for limit := now + lastCall; !w.feed.ended && w.now() < limit; {
			if next := w.feed.peek(); next == nil {
				time.Sleep(feedPoll)
			} else if next.due < w.stop {
				w.abandon(next.due, now, 1)
				w.feed.take()
			} else {
				return
			}
		}
	}
}
