package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/results"
)

// broke handles a connection that failed.
func (w *worker) broke(l *link, cause error) {
	if resp.IsProtocolError(cause) {
		w.abort(fmt.Errorf("the replies cannot be trusted: %w", cause))
	}
	if isOutOfPorts(cause) {
		w.abort(errNoPorts)
	}
	now := w.now()
	w.drop(l, classConnection, now)
	if w.library != nil && w.nodeMap == nil { // they all shared that connection
		for _, other := range l.node.links {
			if other.port != nil && other.pending.size == 0 {
				w.drop(other, classConnection, now)
			}
		}
	}
	if !isOutOfPorts(cause) { // which is no fault of the server
		w.beginOutage(l.node, now, cause)
	}
}

// drop closes a link. Its requests are lost, and are not sent again.
func (w *worker) drop(l *link, class string, now time.Duration) {
	if n := l.node; l.pending.size > 0 {
		// A proxy may go on accepting connections for a server that is gone.
		n.unanswered = min(n.unanswered, max(l.pending.first().sent, n.heard))
		if now-n.unanswered > w.maxOutage {
			w.abort(fmt.Errorf("%s answered no request for over %v (--max-outage)", n, w.maxOutage))
		}
	}
	for l.pending.size > 0 {
		r := l.pending.pop()
		if w.release(l, 1+int(r.repeats)); r.measured() {
			o := outcomeOf(r)
			o.count, o.class, o.lost = 1+int64(r.repeats), class, true
			w.settle(&o, l.node, now)
		}
	}
	if l.port != nil {
		l.port.close()
	}
	if l.port != nil || l.retired {
		l.node.up--
		l.broken, l.retired = true, false
	}
	l.port, l.unwritten, l.replies, l.demoted = nil, 0, resp.Skipper{}, false
	l.answered, l.refusal = 0, l.refusal[:0]
	w.offer(l.client)
	w.nextChores = min(w.nextChores, now+repairGap)
}

// beginOutage notes an outage if a node that is needed has no connection left.
func (w *worker) beginOutage(n *node, since time.Duration, cause error) {
	if n.up == 0 && n.serving {
		n.goDown(since, cause)
	}
}

func (n *node) goDown(since time.Duration, cause error) {
	if n.outage == nil {
		n.outage = &results.Outage{Node: n.addr, StartSeconds: since.Seconds(), Cause: cause.Error()}
	}
}

var errDemoted = errors.New("the server became a replica")

// saysReadOnly also finds the error inside a script's, where Redis 6 puts it.
func saysReadOnly(text []byte) bool {
	return bytes.HasPrefix(text, []byte("READONLY")) || bytes.Contains(text, []byte("-READONLY "))
}

// demote begins an outage of a primary that refuses writes. It lasts until a new
// connection, by way of the name or of Sentinel, reaches a server that takes them.
func (w *worker) demote(l *link, now time.Duration) {
	w.nodeMap.refresh()
	// A connection that was made again has just had a write taken, so its READONLY must not cause a storm.
	if l.demoted || l.broken && now-l.connected < time.Second || l.node.owner != nil || w.target.Identity.Cluster {
		return
	}
	l.node.goDown(now, errDemoted)
	for _, other := range l.node.links {
		if other.demoted = other.port != nil; other.demoted && other != l && other.pending.size == 0 {
			w.drop(other, classConnection, now)
		}
	}
}

func (w *worker) endOutage(n *node, now time.Duration, recovered bool) {
	if n.outage == nil {
		return
	}
	n.outage.LengthSeconds, n.outage.Recovered = now.Seconds()-n.outage.StartSeconds, recovered
	w.outages, n.outage, n.nextDial = append(w.outages, *n.outage), nil, -never
}

// expire drops each link whose oldest request has timed out, and every link
// to a node that has also gone silent.
func (w *worker) expire(now time.Duration) {
	// After a pause of its own, the worker reads what has arrived before it judges.
	if now-w.attentive > lastCall || w.inFlight == 0 {
		return
	}
	for _, n := range w.servers {
		for _, l := range n.links {
			if l.pending.size == 0 || now-l.pending.first().sent < w.timeout {
				continue
			}
			since := max(l.pending.first().sent, n.heard)
			w.drop(l, classTimeout, now)
			if now-since > w.timeout/2 {
				for _, other := range n.links {
					w.drop(other, classTimeout, now)
				}
			}
			w.beginOutage(n, since, fmt.Errorf("no reply within %v", w.timeout))
		}
	}
}

// settleNetwork gives up on the requests in flight, and fails the test if it ends in an outage.
func (w *worker) settleNetwork(now time.Duration) {
	for _, n := range w.servers {
		if n.outage != nil && !n.hasStandIn() {
			w.fail(fmt.Errorf("%s was down at the end of the test: %s", n, n.outage.Cause))
		}
	}
	for _, n := range w.servers {
		w.endOutage(n, now, false)
		for _, l := range n.links {
			if l.pending.size > 0 {
				w.drop(l, classInterrupted, now)
			}
		}
	}
}

// joinOutages makes one outage of those that overlap, which several threads or shards each saw.
func joinOutages(outages []results.Outage) []results.Outage {
	slices.SortStableFunc(outages, func(a, b results.Outage) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) })
	joined := []results.Outage{}
	latest := map[string]int{}
	for _, o := range outages {
		i, seen := latest[o.Node]
		if !seen || o.StartSeconds > joined[i].StartSeconds+joined[i].LengthSeconds {
			latest[o.Node], joined = len(joined), append(joined, o)
			continue
		}
		joined[i].LengthSeconds = max(joined[i].LengthSeconds, o.StartSeconds+o.LengthSeconds-joined[i].StartSeconds)
		joined[i].Recovered = joined[i].Recovered && o.Recovered
	}
	return joined
}
