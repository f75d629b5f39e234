package load

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/evictbench/evictbench/internal/verbatim"
	"github.com/evictbench/evictbench/workloads"
)

// request is a call on its way. It is measured if it fell due after the warm-up.
type request struct {
	call      workloads.Call
	own       *verbatim.Call // a capture's own commands, which are sent in place of the call
	due, sent time.Duration
	repeats   uint16 // further requests of its command, which follow it and of which no more is kept
	redirects uint8
	reloaded  bool  // it has had one NOSCRIPT
	aside     aside // unless it is a call
}

// aside is a command that only prepares for the call after it, and is in no figure.
type aside int32

const (
	noAside aside = iota
	asking
	firstScriptLoad // and one more for each further script
)

func (r *request) begin(due, now time.Duration) {
	r.due, r.sent, r.repeats, r.redirects, r.reloaded, r.aside = due, now, 0, 0, false, noAside
}

// takeOut returns a request that has left its queue, whose slot would otherwise hold on to a capture's values.
func (r *request) takeOut() request {
	taken := *r
	taken.repeats, r.own = 0, nil
	return taken
}

func (r *request) measured() bool { return r.due >= 0 && r.aside == noAside }

// outcome is what became of one or more requests that were sent together.
type outcome struct {
	command   int
	due, sent time.Duration

	count, hits, misses, unseen int64
	class                       string // of the error; empty for a success
	lost                        bool
}

func outcomeOf(r *request) outcome {
	return outcome{command: r.call.Command, due: r.due, sent: r.sent, count: 1}
}

func (o *outcome) covers(r *request) bool {
	return o.command == r.call.Command && o.due == r.due && o.sent == r.sent
}

// takesHit reports whether a string in reply to r is one more of the hits that o holds.
func (o *outcome) takesHit(r *request) bool { return o.hits > 0 && o.covers(r) }

// interval is one worker's second.
type interval struct {
	*tally
	behind time.Duration // the age of the oldest request that was still unsent
	last   bool
}

// ledger is one worker's accounts. Every transport reports to it.
type ledger struct {
	queues   bool // a request may wait before it is sent
	second   *tally
	commands tallies
	nodes    tallies
	lag      *hdrhistogram.Histogram
	due      []int64       // by the second in which they fell due
	closed   time.Duration // when the last request was accounted for

	names     []workloads.Command
	byCommand []*tally // a cache of commands, by Call.Command

	intervals chan interval
	spare     chan *tally
}

func newLedger(names []workloads.Command, paced bool) *ledger {
	const secondsBuffered = 16
	l := &ledger{
		queues: paced, commands: tallies{}, nodes: tallies{}, lag: newHistogram(),
		names: names, byCommand: make([]*tally, len(names)),
		intervals: make(chan interval, secondsBuffered), spare: make(chan *tally, 2),
	}
	l.second = l.newTally()
	return l
}

// newTally has one histogram for both times flat out, where a request is due when it is sent.
func (l *ledger) newTally() *tally {
	if l.queues {
		return newTally()
	}
	both := newHistogram()
	return &tally{latency: both, service: both}
}

func (l *ledger) tallyIn(ts tallies, name string) *tally {
	if ts[name] == nil {
		ts[name] = l.newTally()
	}
	return ts[name]
}

func (l *ledger) command(index int) *tally {
	if l.byCommand[index] == nil {
		l.byCommand[index] = l.tallyIn(l.commands, l.names[index].Name)
	}
	return l.byCommand[index]
}

// each visits the tallies that a request belongs to.
func (l *ledger) each(command int, n *node, visit func(*tally)) {
	visit(l.second)
	visit(l.command(command))
	if n.tally != nil {
		visit(n.tally)
	}
}

func (l *ledger) fellDue(due time.Duration, count int64) {
	second := int(due / time.Second)
	for len(l.due) <= second {
		l.due = append(l.due, 0)
	}
	l.due[second] += count
}

// settle records an outcome at the time now.
func (l *ledger) settle(o *outcome, n *node, now time.Duration) {
	if o.count == 0 {
		return
	}
	l.closed = max(l.closed, now)
	// A request that went out ahead of its time is timed from when it did.
	latency, service := now-min(o.due, o.sent), now-o.sent
	l.each(o.command, n, func(t *tally) {
		recordWait(t.latency, latency, o.count)
		if t.service != t.latency {
			recordWait(t.service, service, o.count)
		}
		t.Hits += o.hits
		t.Misses += o.misses
		t.UnseenReads += o.unseen
		if o.lost {
			t.Lost += o.count
		} else {
			t.Completed += o.count
		}
		if o.class == "" {
			t.Succeeded += o.count
		} else {
			t.Errors += o.count
			countClass(&t.ErrorClasses, o.class, o.count)
		}
	})
}

// unavailable records a request for a node that is down. It waited for nothing, so it has no latency.
func (l *ledger) unavailable(command int, n *node) {
	l.each(command, n, func(t *tally) {
		t.Unsent++
		t.Errors++
		countClass(&t.ErrorClasses, classUnavailable, 1)
	})
}

// abandon records requests that were still waiting to be sent when the test ended.
func (l *ledger) abandon(due, now time.Duration, count int64) {
	if due >= 0 && count > 0 {
		l.fellDue(due, count)
		l.second.Unsent += count
		l.closed = now
		recordWait(l.second.latency, now-due, count)
	}
}

// turnPage hands the second to the collector, and starts another.
func (l *ledger) turnPage(behind time.Duration) {
	l.intervals <- interval{tally: l.second, behind: behind}
	select {
	case l.second = <-l.spare:
	default:
		l.second = l.newTally()
	}
}

func (l *ledger) recycle(t *tally) {
	t.reset()
	select {
	case l.spare <- t:
	default:
	}
}
