package target

import (
	"context"
	"net"
)

// DialReady returns a detached socket to a server that has just answered on it:
// the kernel accepts connections for one that hangs. An empty addr is as for Dial.
func (t *Target) DialReady(ctx context.Context, addr string) (_ net.Conn, err error) {
	if addr == "" {
		if addr, err = t.address(ctx); err != nil {
			return nil, err
		}
	}
	c, err := t.DialNode(ctx, addr)
	if err != nil {
		return nil, err
	}
	if err := c.ping(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c.Detach(), nil
}

// NodeInfo is Info for an address from Nodes. An empty addr is as for Info.
func (t *Target) NodeInfo(ctx context.Context, addr string) (info Info, err error) {
	err = t.onControl(ctx, addr, func(c *Conn) error {
		info, err = c.Info(ctx)
		return err
	})
	return info, err
}

// FailsOver reports whether the deployment elects a new primary by itself.
func (t *Target) FailsOver() bool { return t.Cluster() || t.spec.masterName != "" }

// Replica reports whether the server was a replica when it was opened.
func (t *Target) Replica() bool { return t.identity.replica }

// Encrypted reports whether connections use TLS.
func (t *Target) Encrypted() bool { return t.tls != nil }
