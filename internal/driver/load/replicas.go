package load

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/evictbench/evictbench/internal/clock"
	"github.com/evictbench/evictbench/internal/target"
)

// refuseReplica turns down a target that would refuse every write, and so miss every read.
func (s *session) refuseReplica(ctx context.Context) error {
	if !s.target.Replica() || s.target.Cluster() {
		return nil
	}
	info, err := s.target.Info(ctx)
	if err != nil || info["slave_read_only"] == "0" && s.config.ReadFrom != Replicas {
		return err
	}
	return target.Refusef("this is a replica, which takes none of the test's keys: name its primary, %s, and give --read-from replicas",
		net.JoinHostPort(info["master_host"], info["master_port"]))
}

// awaitReplicas waits until each replica has all that its primary has now, so that no read misses for being early.
func (s *session) awaitReplicas(ctx context.Context) error {
	for _, primary := range s.topology.current.Load().primaries {
		info, err := s.target.NodeInfo(ctx, primary.Addr)
		if err != nil {
			return err
		}
		for _, replica := range primary.Replicas {
			if err := s.awaitReplica(ctx, replica, info.Amount("master_repl_offset")); err != nil {
				return fmt.Errorf("replica %s: %w", replica, err)
			}
		}
	}
	return nil
}

func (s *session) awaitReplica(ctx context.Context, addr string, offset int64) error {
	const pause = 20 * time.Millisecond
	patience := s.config.maxOutage(s.target)
	for start := time.Now(); time.Since(start) < patience; {
		info, err := s.target.NodeInfo(ctx, addr)
		if err != nil || info["master_link_status"] == "up" && info.Amount("slave_repl_offset") >= offset {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return fmt.Errorf("it did not catch up with its primary within %v (--max-outage)", patience)
}

// reader returns the node for a read of a primary's key: its replicas in turn, or itself while all are down.
func (n *node) reader() *node {
	for range n.replicas {
		n.turn = (n.turn + 1) % len(n.replicas)
		if replica := n.replicas[n.turn]; replica.outage == nil {
			return replica
		}
	}
	return n
}

// dialNode returns a connection that is ready for the stage's requests.
func (st *stage) dialNode(ctx context.Context, addr string) (net.Conn, error) {
	if !st.readsReplicas || !st.target.Cluster() {
		return st.target.DialReady(ctx, addr)
	}
	c, err := st.target.DialNode(ctx, addr)
	if err != nil {
		return nil, err
	}
	if _, err := c.Call(ctx, "READONLY"); err != nil { // or else a cluster's replica redirects every read
		c.Close()
		return nil, err
	}
	return c.Detach(), nil
}
