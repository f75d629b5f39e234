package load

import (
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/verbatim"
	"github.com/evictbench/evictbench/workloads"
)

// feedPoll is the wait for a feed whose writer is behind.
const feedPoll = 200 * time.Microsecond

// nextDue returns when the next request falls due, or never if there is none to send.
func (w *worker) nextDue(now time.Duration) time.Duration {
	due := now
	switch {
	case now >= w.lastSend:
		return never
	case w.schedule != nil:
		due = w.schedule.due
	case w.feed != nil && w.fills.size == 0:
		next := w.feed.peek()
		if next == nil {
			return never
		}
		if w.paced {
			due = next.due
		}
	}
	if due >= w.stop {
		return never
	}
	return due
}

// nextSend returns when the worker must wake in order to send.
func (w *worker) nextSend(now time.Duration) time.Duration {
	if w.allDown() || w.verbatim && w.awaitsRoom() || !w.verbatim && w.ready.size == 0 {
		return never
	}
	due := w.nextDue(now)
	if due == never && w.feed != nil && w.feed.peek() == nil && !w.feed.ended {
		due = now + feedPoll
	}
	return max(due, w.resting)
}

// dispatch sends what is due, as far as the clients have room.
//
// Waking costs more than sending, so once a request is due, those within the
// batch window go out with it, ahead of their time. None is ever held back.
func (w *worker) dispatch(now time.Duration) {
	w.late = max(w.late, now-w.attentive)
	if due := w.nextSend(now) <= now; due && w.verbatim {
		w.loadInOrder(now, now+w.batchWindow)
		now = w.now()
	} else if due {
		horizon := now + w.batchWindow
		for turns := w.ready.size; turns > 0 && w.nextDue(now) <= max(now, horizon); turns-- {
			c := *w.ready.pop()
			c.queued = false
			if w.slots == nil && !c.links[0].usable() {
				continue // until it is connected again
			}
			w.load(c, now, max(now, horizon))
			w.flush()
			w.offer(c)
			now = w.now()
		}
	}
	if w.paced && w.nextDue(now) > now {
		w.late = 0
	}
}

// offer puts a client in line for requests, if it has room.
func (w *worker) offer(c *client) {
	if !c.queued && c.inFlight < w.pipeline && !w.verbatim {
		c.queued, *w.ready.push() = true, c
	}
}

// load fills a client's pipeline with requests that are due by horizon.
func (w *worker) load(c *client, now, horizon time.Duration) {
	room := w.pipeline - c.inFlight
	if w.sendsInRuns && room > 0 { // scripts that are loaded again may have taken it
		w.loadFlatOut(c, room, now)
		return
	}
	for range room {
		due := w.nextDue(now)
		if due > horizon {
			return
		}
		var r *request
		if w.slots == nil {
			r = w.enqueue(c.links[0])
			w.nextCall(c, &r.call)
		} else {
			r = w.enqueueRouted(c, due, now)
		}
		w.begin(r, due, now)
	}
}

// begin counts a request that fell due. It is nil if it could not be sent.
func (w *worker) begin(r *request, due, now time.Duration) {
	if due >= 0 {
		w.fellDue(due, 1)
		w.spend(1, now)
	}
	if r == nil {
		return
	}
	r.begin(due, now)
	if due >= 0 {
		w.second.Sent++
		if w.paced {
			recordWait(w.lag, min(now-due, w.late), 1)
		}
	}
}

// loadFlatOut is load and flush for requests that are all due now and share a link. The
// books are kept once for the batch, and one request stands for each run of a command.
func (w *worker) loadFlatOut(c *client, count int, now time.Duration) {
	if now >= 0 {
		count = int(min(int64(count), w.quota.left))
		w.fellDue(now, int64(count))
		w.second.Sent += int64(count)
		w.spend(int64(count), now)
	}
	l, out := c.links[0], w.out[:0]
	c.inFlight += count
	w.inFlight += count
	for run := 0; count > 0; count -= run {
		r := l.pending.push()
		r.begin(now, now)
		if w.fills.size > 0 {
			r.call = *w.fills.pop()
			out, run = w.encoder.AppendFrom(out, &r.call), 1
		} else {
			out, run = w.encoder.AppendRun(out, c.calls, &r.call, count)
		}
		r.repeats = uint16(run - 1)
	}
	w.out = out
	if err := l.port.send(out); err != nil {
		w.broke(l, err)
	}
}

// nextCall moves past the request that nextDue found. In a workload, a fill takes
// the next place in the schedule, so the rate is that of all commands together.
func (w *worker) nextCall(c *client, call *workloads.Call) {
	if w.schedule != nil {
		w.schedule.advance()
	}
	switch {
	case w.fills.size > 0:
		*call = *w.fills.pop()
	case w.feed != nil:
		*call = w.feed.take()
	default:
		c.calls.NextInto(call)
	}
}

// enqueueRouted gives the next call to the node that has its key. It returns nil if that node is down.
func (w *worker) enqueueRouted(c *client, due, now time.Duration) *request {
	var call workloads.Call
	var own *verbatim.Call
	if w.verbatim {
		own = w.feed.peek().own
	}
	w.nextCall(c, &call)
	l, open := w.route(c, &call, own)
	if !open {
		w.turnAway(&call, l.node, due, now)
		return nil
	}
	r := w.enqueue(l)
	r.call, r.own, w.turnedAway = call, own, 0
	if own != nil {
		w.order.note(own, l)
	}
	return r
}

// turnAway fails a request for a node that is down, so that it holds up no other node's.
func (w *worker) turnAway(call *workloads.Call, n *node, due, now time.Duration) {
	if due >= 0 {
		w.unavailable(call.Command, n)
	}
	// Flat out, nothing else slows a client whose every key is on that node.
	const mostInARow = 64
	w.turnedAway++
	if w.turnedAway >= mostInARow && !w.paced {
		w.resting = now + repairGap
	}
}

// enqueue adds a request to a link, for the caller to fill in.
func (w *worker) enqueue(l *link) *request {
	if l.unwritten == 0 {
		w.unflushed = append(w.unflushed, l)
	}
	l.unwritten++
	l.client.inFlight++
	w.inFlight++
	return l.pending.push()
}

// flush writes what was enqueued. A link that is still connecting keeps its requests.
func (w *worker) flush() {
	for _, l := range w.unflushed {
		count := l.unwritten
		if w.reconnectEvery > 0 && count > 0 {
			count = w.ration(l)
		}
		if l.port == nil || count == 0 {
			continue
		}
		if err := l.port.send(w.encode(l, count)); err != nil {
			w.broke(l, err)
		}
	}
	w.unflushed = w.unflushed[:0]
}

// encode returns so many of a link's unwritten requests in RESP, valid until the next call.
func (w *worker) encode(l *link, count int) []byte {
	if w.written != nil {
		w.logKeys(l)
	}
	out, encoder := w.out[:0], w.encoder
	first := l.pending.size - l.unwritten
	for i := first; i < first+count && w.library == nil; i++ {
		switch r := l.pending.at(i); {
		case r.aside == asking:
			out = resp.AppendCommand(out, "ASKING")
		case r.aside != noAside:
			out = resp.AppendCommand(out, "SCRIPT", "LOAD", w.scripts[r.aside-firstScriptLoad])
		case r.own != nil:
			out = append(out, r.own.RESP...)
		default:
			out = encoder.AppendFrom(out, &r.call)
		}
	}
	w.out, l.unwritten = out, l.unwritten-count
	return out
}
