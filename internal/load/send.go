package load

import (
	"time"

	"github.com/evictbench/evictbench/workloads"
)

// scriptPoll is the wait for a script whose writer is behind.
const scriptPoll = 200 * time.Microsecond

// nextDue returns when the next request falls due, or never if there is none to send.
func (w *worker) nextDue(now time.Duration) time.Duration {
	due := now
	switch {
	case now >= w.lastSend:
		return never
	case w.schedule != nil:
		due = w.schedule.due
	case w.script != nil && w.fills.size == 0:
		next := w.script.peek()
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
	if w.ready.size == 0 || w.allDown() {
		return never
	}
	due := w.nextDue(now)
	if due == never && w.script != nil && w.script.peek() == nil && !w.script.ended {
		due = now + scriptPoll
	}
	return max(due, w.resting)
}

// dispatch sends what is due, as far as the clients have room.
//
// Waking costs more than sending, so once a request is due, those within the
// batch window go out with it, ahead of their time. None is ever held back.
func (w *worker) dispatch(now time.Duration) {
	w.late = max(w.late, now-w.attentive)
	if w.nextSend(now) <= now {
		horizon := now + w.batchWindow
		for turns := w.ready.size; turns > 0 && w.nextDue(now) <= max(now, horizon); turns-- {
			c := *w.ready.pop()
			if c.queued = false; w.slots == nil && c.links[0].port == nil {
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
	if !c.queued && c.inFlight < w.pipeline {
		c.queued, *w.ready.push() = true, c
	}
}

// load fills a client's pipeline with requests that are due by horizon.
func (w *worker) load(c *client, now, horizon time.Duration) {
	l := c.links[0]
	for range w.pipeline - c.inFlight {
		due := w.nextDue(now)
		if due > horizon {
			return
		}
		call := w.nextCall(c)
		if w.slots != nil {
			l = w.route(c, &call)
		}
		if due >= 0 {
			w.fellDue(due, 1)
		}
		if !l.accepts() {
			w.turnAway(&call, l.node, due, now)
			continue
		}
		r := w.enqueue(l)
		r.call, r.due, r.sent, r.redirects, r.asking = call, due, now, 0, false
		l.out = w.encoder.Append(l.out, call)
		w.turnedAway = 0
		if due >= 0 {
			w.second.Sent++
			if w.paced {
				record(w.lag, min(now-due, w.late), 1)
			}
		}
	}
}

// nextCall moves past the request that nextDue found. In a workload, a fill takes
// the next place in the schedule, so the rate is that of all commands together.
func (w *worker) nextCall(c *client) workloads.Call {
	if w.schedule != nil {
		w.schedule.advance()
	}
	switch {
	case w.fills.size > 0:
		return *w.fills.pop()
	case w.script != nil:
		return w.script.take()
	default:
		return c.calls.Next()
	}
}

// turnAway fails a request for a node that is down, so that it holds up no other node's.
func (w *worker) turnAway(call *workloads.Call, n *node, due, now time.Duration) {
	if due >= 0 {
		w.unavailable(call.Command, n)
	}
	// Flat out, nothing else slows a client whose every key is on that node.
	const mostInARow = 64
	if w.turnedAway++; w.turnedAway >= mostInARow && !w.paced {
		w.resting = now + repairGap
	}
}

// enqueue adds a request to a link, for the caller to fill in and append to l.out.
func (w *worker) enqueue(l *link) *request {
	if l.out == nil {
		if last := len(w.buffers) - 1; last >= 0 {
			l.out, w.buffers = w.buffers[last], w.buffers[:last]
		}
		w.unflushed = append(w.unflushed, l)
	}
	l.client.inFlight++
	w.inFlight++
	return l.pending.push()
}

// flush writes what was enqueued. A link that is still connecting keeps its buffer.
func (w *worker) flush() {
	for _, l := range w.unflushed {
		if l.port == nil || l.out == nil {
			continue
		}
		err := l.port.send(l.out)
		w.buffers, l.out = append(w.buffers, l.out[:0]), nil
		if err != nil {
			w.broke(l, err)
		}
	}
	w.unflushed = w.unflushed[:0]
}
