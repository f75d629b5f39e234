package load

import (
	"context"
	"net"
	"slices"

	"github.com/evictbench/evictbench/internal/target/wire"
)

// A connector returns a connection that is ready for the stage's requests.
type connector func(ctx context.Context, addr string) (net.Conn, error)

// dialNode also makes sure that the server answers.
func (st *stage) dialNode(ctx context.Context, addr string) (net.Conn, error) {
	return st.dialWith(ctx, addr, func(c *wire.Conn) error { return st.prepare(ctx, c, addr) })
}

// redialNode sends only what an application would have to.
func (st *stage) redialNode(ctx context.Context, addr string) (net.Conn, error) {
	return st.dialWith(ctx, addr, func(c *wire.Conn) error { return st.allowReads(ctx, c) })
}

func (st *stage) dialWith(ctx context.Context, addr string, prepare func(*wire.Conn) error) (net.Conn, error) {
	c, err := st.target.Deployment.DialNode(ctx, addr)
	if err != nil {
		return nil, err
	}
	if err := prepare(c); err != nil {
		c.Close()
		return nil, err
	}
	return c.Detach(), nil
}

func (st *stage) prepare(ctx context.Context, c *wire.Conn, addr string) error {
	if err := c.Ping(ctx); err != nil { // the kernel accepts connections for a server that hangs
		return err
	}
	if err := st.allowReads(ctx, c); err != nil {
		return err
	}
	if st.mustTakeWrites(addr) {
		reply, err := c.Do(ctx, "DEL", st.unusedKey())
		if err != nil {
			return err
		}
		if saysReadOnly([]byte(reply.Text)) {
			return errDemoted
		}
	}
	if !st.started {
		return nil
	}
	// The server may be a new one. A refusal shows as NOSCRIPT.
	_, err := sendScripts(ctx, c, st.scripts)
	return err
}

// allowReads keeps a cluster's replica from redirecting every read.
func (st *stage) allowReads(ctx context.Context, c *wire.Conn) (err error) {
	if st.readsReplicas && st.target.Identity.Cluster {
		_, err = c.Call(ctx, "READONLY")
	}
	return err
}

// mustTakeWrites reports whether a new connection ends an outage only if a write works on it. Unlike
// INFO and ROLE, a write is open to every user. A cluster's nodes need no trial, since they redirect.
func (st *stage) mustTakeWrites(addr string) bool {
	return st.started && !st.target.Identity.Cluster && !slices.Contains(st.nodeMap.replicas(), addr)
}

// unusedKey is a name for that trial.
func (st *stage) unusedKey() string { return st.target.Prefix() + "\x00trial" }
