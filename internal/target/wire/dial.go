package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/spec"
)

// Dialer holds what every connection to one target has in common. Its fields are settled when the target is opened.
type Dialer struct {
	Network string
	TLS     *tls.Config // nil for none
	// NamedAddr is the address that the user gave.
	NamedAddr string
	Timeout   func() time.Duration
	Login     spec.Login
	DB        int
	Proxy     *Proxy
	Ways      *Ways
	Warden    Warden
}

// A Warden applies the safety rules to a run's connections.
type Warden interface {
	// Admit is asked before each command.
	Admit(ctx context.Context, args []string) error
	// Detached is told when commands can no longer be seen.
	Detached()
}

// DialFunc opens a connection that is logged in.
type DialFunc func(ctx context.Context, addr string) (*Conn, error)

// UnknownEndpoint is what a cluster announces in place of a host name that it lacks.
const UnknownEndpoint = "?"

// ErrUnknownEndpoint names the setting that causes it.
var ErrUnknownEndpoint = errors.New(`the cluster gives "?" for a node's address: cluster-preferred-endpoint-type is hostname, ` +
	"and that node has no cluster-announce-hostname")

// Dial connects, logs in and selects the database. The Warden sees every later command.
func (d *Dialer) Dial(ctx context.Context, addr string) (*Conn, error) {
	return d.dial(ctx, addr, func(c *Conn) error {
		if err := c.Authenticate(ctx, d.Login); err != nil {
			return err
		}
		return c.SelectDatabase(ctx)
	})
}

// DialStranger is Dial for an address where something else may listen, which gets the
// password only if it answers as Redis does. No database is selected.
func (d *Dialer) DialStranger(ctx context.Context, addr string) (*Conn, error) {
	return d.dial(ctx, addr, func(c *Conn) error {
		locked, err := c.Greet(ctx)
		if err == nil && (locked || d.Login.User != "") {
			err = c.Authenticate(ctx, d.Login)
		}
		return err
	})
}

func (d *Dialer) dial(ctx context.Context, addr string, login func(*Conn) error) (*Conn, error) {
	c, err := d.Connect(ctx, addr)
	if err != nil {
		return nil, err
	}
	if err := login(c); err != nil {
		c.Close()
		return nil, err
	}
	c.warden = d.Warden
	return c, nil
}

// Connect sends nothing, and its connection has no Warden.
func (d *Dialer) Connect(ctx context.Context, addr string) (*Conn, error) {
	if host, _, _ := net.SplitHostPort(addr); host == UnknownEndpoint {
		return nil, ErrUnknownEndpoint
	}
	dialer := &net.Dialer{Timeout: d.Timeout()}
	var socket net.Conn
	var err error
	if d.TLS != nil {
		socket, err = d.dialTLS(ctx, dialer, addr)
	} else {
		socket, err = dialer.DialContext(ctx, d.Network, addr)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", d.Explain(ctx, err))
	}
	return &Conn{dialer: d, addr: addr, net: socket, replies: resp.NewReader(socket)}, nil
}
