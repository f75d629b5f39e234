package load

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/results"
)

// redialGap is the time between attempts to reach a server that is down.
const redialGap = 50 * time.Millisecond

// network is a worker's view of the servers, and its connections to them.
type network struct {
	servers []*node
	// A cluster has slots, with the index in servers of each one's owner.
	slots      []uint16
	mapped     *clusterMap // what slots was last made from
	key        []byte
	turnedAway int // requests in a row

	dials      context.Context // ends with the worker
	stopDials  context.CancelFunc
	dialed     chan dialed
	dialing    int
	dialers    sync.WaitGroup
	outages    []results.Outage
	reconnects int64
	renewing   int // of dialing
	renewals   int64
}

// node is the server, or one node of a cluster.
type node struct {
	addr  string // empty outside a cluster, so that each dial looks the server up
	index int
	links []*link
	tally *tally // nil outside a cluster

	readers

	serving    bool          // it has slots, or takes reads
	up         int           // links
	unanswered time.Duration // since when requests have been lost with no reply between; or never
	heard      time.Duration
	nextDial   time.Duration
	outage     *results.Outage
}

func (n *node) String() string {
	if n.addr == "" {
		return "the server"
	}
	return "node " + n.addr
}

// link is one client's connection to one node.
type link struct {
	client *client
	node   *node
	port   port // nil while it is down

	pending   queue[request]
	unwritten int // the last so many of pending
	replies   resp.Skipper
	// Of a transaction that is being answered: its replies so far, and the first error among them.
	answered int
	refusal  []byte

	allowance int64 // the requests that the connection may still carry
	retired   bool  // its connection has had its allowance, and the next request makes another. It still counts as up

	connected time.Duration
	dialing   bool
	broken    bool          // it has been up before
	demoted   bool          // it takes no more requests, and is made again once it has its replies
	reloaded  time.Duration // when the scripts were last sent on it
}

func (l *link) usable() bool { return (l.port != nil || l.retired) && !l.demoted }

func (n *node) hasUsableLink() bool { return slices.ContainsFunc(n.links, (*link).usable) }

// accepts reports whether a request can be sent, at once or as soon as a dial ends.
func (l *link) accepts() bool { return l.usable() || l.node.outage == nil }

type dialed struct {
	link    *link
	port    port
	err     error
	renewal bool
}

func (w *worker) addNode(addr string) *node {
	n := &node{addr: addr, index: len(w.servers), serving: true, heard: -never, unanswered: never, nextDial: -never}
	n.covered = -never
	if addr != "" {
		n.tally = w.tallyIn(w.nodes, addr)
	}
	for _, c := range w.clients {
		l := &link{client: c, node: n}
		c.links, n.links = append(c.links, l), append(n.links, l)
	}
	w.servers = append(w.servers, n)
	return n
}

func (w *worker) allDown() bool {
	for _, n := range w.servers {
		if n.serving && n.outage == nil {
			return false
		}
	}
	return true
}

func (w *worker) attach(l *link, p port, now time.Duration) error {
	if err := p.bind(l); err != nil {
		p.close()
		return err
	}
	l.port, l.allowance = p, cmp.Or(w.reconnectEvery, math.MaxInt64)
	if l.retired {
		l.retired = false
		w.renewals++
	} else {
		w.countUp(l, now)
	}
	w.offer(l.client)
	w.unflushed = append(w.unflushed, l)
	w.flush()
	return nil
}

func (w *worker) countUp(l *link, now time.Duration) {
	l.connected, l.reloaded = now, -never
	l.node.up++
	if l.broken {
		w.reconnects++
	}
	if !l.node.missing {
		w.endOutage(l.node, now, true)
	}
}

// repair reconnects links, and reports whether any is still down.
func (w *worker) repair(now time.Duration) (down bool) {
	for _, n := range w.servers {
		if n.outage != nil {
			w.nodeMap.refresh()
			if n.hasStandIn() {
				n.covered = now
			}
			if now-max(seconds(n.outage.StartSeconds), n.covered) > w.maxOutage {
				w.abort(fmt.Errorf("%s was down for over %v (--max-outage): %s", n, w.maxOutage, n.outage.Cause))
			}
		}
		if n.up == len(n.links) {
			continue
		}
		for _, l := range n.links {
			if l.port != nil || l.retired || !n.serving && l.pending.size == 0 {
				continue
			}
			down = true
			if !l.dialing && now >= n.nextDial && w.dialing-w.renewing < cap(w.dialed) {
				w.beginDial(l)
				if n.outage != nil { // one probe at a time is enough
					n.nextDial = now + redialGap
				}
			}
		}
	}
	return down
}

func (w *worker) beginDial(l *link) {
	d, connect := dialed{link: l, renewal: l.retired}, w.dialNode
	if d.renewal {
		connect = w.redialNode
		w.renewing++
	}
	l.dialing = true
	w.dialing++
	w.dialers.Go(func() {
		d.port, d.err = w.transport.dial(w.dials, l.node.addr, connect)
		w.dialed <- d
		w.transport.wake()
	})
}

func (w *worker) takeDials() {
	for w.dialing > 0 && len(w.dialed) > 0 {
		w.endDial(<-w.dialed, w.now())
	}
}

func (w *worker) endDial(d dialed, now time.Duration) {
	d.link.dialing = false
	w.dialing--
	if d.renewal {
		w.renewing--
	}
	switch {
	case d.err != nil:
	case d.renewal && !d.link.retired: // it was dropped meanwhile, and this dial does not show that the server answers
		d.port.close()
	default:
		d.err = w.attach(d.link, d.port, now)
	}
	if d.err != nil {
		d.link.node.nextDial = now + redialGap
		w.dropRetired(d.link.node, now)
		w.broke(d.link, d.err)
	}
}

func (w *worker) disconnect() {
	for _, n := range w.servers {
		for _, l := range n.links {
			if l.port != nil {
				l.port.close()
			}
		}
	}
	w.stopDials()
	for ; w.dialing > 0; w.dialing-- {
		if d := <-w.dialed; d.err == nil {
			d.port.close()
		}
	}
	w.dialers.Wait()
}
