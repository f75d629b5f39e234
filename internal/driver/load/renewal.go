package load

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
)

// With Config.ReconnectEvery, a connection is closed once it has the replies to its allowance of requests.
// The next request makes another and waits for it, as in an application that keeps no connection in reserve.

var errNoPorts = errors.New("this machine has run out of local ports, since a closed connection keeps its own for up to a minute: " +
	"raise --reconnect-every, lower --rate or --connections, or on Linux set net.ipv4.tcp_tw_reuse=1 or widen net.ipv4.ip_local_port_range")

func isOutOfPorts(err error) bool {
	return errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EADDRINUSE)
}

// ration returns how many of a link's unwritten requests its connection may carry, and takes them
// from its allowance. An aside stays with the call that follows it.
func (w *worker) ration(l *link) (count int) {
	if l.retired && !l.dialing {
		w.beginDial(l)
	}
	for first := l.pending.size - l.unwritten; l.port != nil && count < l.unwritten && l.allowance > 0; count++ {
		if l.pending.at(first+count).aside == noAside {
			l.allowance--
		}
	}
	return count
}

func (w *worker) retire(l *link) {
	l.port.close()
	l.port, l.retired = nil, true
	w.unflushed = append(w.unflushed, l)
}

// dropRetired is for a node that could not be reached. Its idle links have no connection whose loss would show that.
func (w *worker) dropRetired(n *node, now time.Duration) {
	for _, l := range n.links {
		if l.retired && l.pending.size == 0 {
			w.drop(l, classConnection, now)
		}
	}
}

// awaitPorts returns once the clean-up could connect.
func (s *session) awaitPorts(ctx context.Context) {
	const longest = 2 * time.Minute
	if s.target.Rules.Disposable || s.target.LeavesKeys() {
		return
	}
	s.announce("waiting for local ports to come free, to delete the run's keys")
	for began, free := time.Now(), false; !free && time.Since(began) < longest; {
		free = true
		for _, addr := range s.nodeMap.addrs() {
			c, err := s.target.Deployment.DialNode(ctx, addr)
			if free = free && !isOutOfPorts(err); err == nil {
				c.Close()
			}
		}
		// After the trial too, which may have taken the only one.
		if interrupt.Sleep(ctx, time.Second) != nil {
			return
		}
	}
}
