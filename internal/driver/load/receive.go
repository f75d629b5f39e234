package load

import (
	"bytes"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// received accounts for bytes that were read from a link at the time now.
func (w *worker) received(l *link, data []byte, now time.Duration) {
	l.node.heard = now
	// Successes of one command that were sent together are settled together.
	var run outcome
	var answered int
	var err error
	for len(data) > 0 && err == nil {
		if l.pending.size == 0 || l.allowance == 0 && l.pending.size == l.unwritten {
			err = resp.ProtocolError("the server sent a reply that nothing asked for: " + resp.Quote(string(data[:min(len(data), 60)])))
			break
		}
		if r := l.pending.first(); r.repeats > 0 && run.takesHit(r) {
			used, hits := l.replies.SkipStrings(data, int(r.repeats))
			data, answered, r.repeats = data[used:], answered+hits, r.repeats-uint16(hits)
			run.count += int64(hits)
			run.hits += int64(hits)
		}
		var used int
		var done bool
		used, done, err = l.replies.Skip(data)
		data = data[used:]
		if !done || w.compound && w.awaitsMore(l) {
			continue
		}
		r := l.pending.first()
		if r.repeats > 0 {
			r.repeats--
		} else {
			l.pending.pop()
		}
		answered++
		switch {
		case r.aside != noAside:
		case len(l.refusal) > 0:
			w.refused(l, r.takeOut(), l.refusal, now)
			l.refusal = l.refusal[:0]
		case l.replies.Kind == resp.Bulk && l.replies.Values == 1 && run.takesHit(r):
			run.count++
			run.hits++
		case l.replies.Kind == resp.Error:
			w.refused(l, r.takeOut(), l.replies.Text, now)
		case l.replies.Kind != resp.Bulk && w.names[r.call.Command].Name == "GET":
			w.failed(l, r, classWrongReply, now)
		default:
			w.succeeded(l, r, &run, now)
			r.own = nil // as in takeOut
		}
	}
	if answered > 0 {
		l.node.unanswered = never
		w.release(l, answered)
	}
	w.settle(&run, l.node, now)
	w.offer(l.client)
	switch {
	case err != nil:
		w.broke(l, err)
	case l.demoted && l.pending.size == 0:
		w.broke(l, errDemoted)
	case l.allowance == 0 && l.pending.size == l.unwritten:
		w.retire(l)
	}
	w.flush()
}

// awaitsMore takes a reply to the first request, and reports whether that is a transaction with more to come.
// A transaction fails with the first error among its replies, which may be inside that of EXEC.
func (w *worker) awaitsMore(l *link) bool {
	r := l.pending.first()
	replies := w.repliesTo(r)
	if r.aside != noAside || replies == 1 {
		return false
	}
	if len(l.refusal) == 0 && l.replies.Kind == resp.Error {
		l.refusal = append(l.refusal, l.replies.Text...)
	} else if len(l.refusal) == 0 && l.replies.Kind == resp.Array {
		l.refusal = append(l.refusal, l.replies.Inner...)
	}
	l.answered = (l.answered + 1) % replies
	return l.answered > 0
}

func (w *worker) repliesTo(r *request) int {
	if r.own != nil {
		return r.own.Replies
	}
	return w.names[r.call.Command].Replies
}

// release counts requests that have left a link.
func (w *worker) release(l *link, count int) {
	l.client.inFlight -= count
	w.inFlight -= count
}

func (w *worker) succeeded(l *link, r *request, run *outcome, now time.Duration) {
	var hits, misses, unseen int64
	if lookups := w.names[r.call.Command].Lookups; lookups.Count > 0 {
		hits, misses, unseen = lookedUp(lookups, &l.replies)
	}
	if r.call.Fill && (misses > 0 || l.replies.Values == 0) {
		*w.fills.push() = w.encoder.Fill(r.call)
	}
	if !r.measured() {
		return
	}
	if run.covers(r) {
		run.count++
	} else {
		w.settle(run, l.node, now)
		*run = outcomeOf(r)
	}
	run.hits += hits
	run.misses += misses
	run.unseen += unseen
}

func (w *worker) refused(l *link, r request, text []byte, now time.Duration) {
	class := w.errorClass(text, w.names[r.call.Command].Script)
	switch class {
	case "MOVED", "ASK":
		if w.redirect(l, r, class, text) {
			return
		}
	case "NOSCRIPT":
		if w.reload(l, r, now) {
			return
		}
	}
	if saysReadOnly(text) {
		w.demote(l, now)
	}
	w.failed(l, &r, class, now)
}

func (w *worker) failed(l *link, r *request, class string, now time.Duration) {
	if r.measured() {
		o := outcomeOf(r)
		o.class = class
		w.settle(&o, l.node, now)
	}
}

// errorClass returns an error's first word, as the server's errorstats do. A script
// can begin an error with a stored value, so its word counts only if servers use it too.
func (w *worker) errorClass(text []byte, ofScript bool) string {
	const mostClasses, longestClass = 64, 32
	word, _, _ := bytes.Cut(text, []byte(" "))
	if ofScript && !resp.IsErrorCode(word) {
		return "ERR"
	}
	if class, ok := w.classes[string(word)]; ok {
		return class
	}
	notCapital := func(r rune) bool { return (r < 'A' || r > 'Z') && r != '_' }
	if len(w.classes) >= mostClasses || len(word) == 0 || len(word) > longestClass || bytes.ContainsFunc(word, notCapital) {
		return "ERR"
	}
	class := string(word)
	w.classes[class] = class
	return class
}
