package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/evictbench/evictbench/internal/target/safety"
)

// TLSOptions apply to rediss:// and valkeys:// targets. Files are PEM. Each is read
// once, however many targets share the options, since it may be a pipe.
type TLSOptions struct {
	CAFile, CertFile, KeyFile string
	ServerName                string
	Insecure                  bool

	mu    sync.Mutex
	texts map[string][]byte // by path
}

// Config reads the files.
func (o *TLSOptions) Config() (*tls.Config, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	config := &tls.Config{ServerName: o.ServerName, InsecureSkipVerify: o.Insecure}
	if o.CAFile != "" {
		pem, err := o.read(o.CAFile)
		if err != nil {
			return nil, safety.Refusef("--cacert: %v", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, safety.Refusef("--cacert: %s holds no PEM certificate", o.CAFile)
		}
	}
	if o.CertFile != "" || o.KeyFile != "" {
		cert, certErr := o.read(o.CertFile)
		key, keyErr := o.read(cmp.Or(o.KeyFile, o.CertFile))
		pair, err := tls.X509KeyPair(cert, key)
		if err := cmp.Or(certErr, keyErr, err); err != nil {
			return nil, safety.Refusef("--cert and --key: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (o *TLSOptions) read(path string) (text []byte, err error) {
	if o.texts == nil {
		o.texts = map[string][]byte{}
	}
	if o.texts[path] == nil {
		o.texts[path], err = os.ReadFile(path)
	}
	return o.texts[path], err
}

// Underlay is the NetConn of every TLS connection. Whoever has detached one may move its records by other means.
type Underlay struct {
	net.Conn
	Records io.ReadWriter // at first the socket
}

func (u *Underlay) Read(into []byte) (int, error)  { return u.Records.Read(into) }
func (u *Underlay) Write(data []byte) (int, error) { return u.Records.Write(data) }

func shakeHands(ctx context.Context, dialer *net.Dialer, addr string, config *tls.Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialer.Timeout)
	defer cancel()
	socket, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(&Underlay{socket, socket}, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, err
	}
	return conn, nil
}

// dialTLS accepts a certificate for the address, or for the host that the user named:
// a cluster or a Sentinel may announce addresses that no certificate lists.
func (d *Dialer) dialTLS(ctx context.Context, dialer *net.Dialer, addr string) (socket net.Conn, err error) {
	announced, _, _ := net.SplitHostPort(addr)
	named, _, _ := net.SplitHostPort(d.NamedAddr)
	names := []string{announced, named}
	if d.TLS.ServerName != "" {
		names = []string{d.TLS.ServerName}
	} else if net.ParseIP(announced) != nil {
		slices.Reverse(names) // the likelier first, since a miss costs a handshake
	}
	for _, name := range slices.Compact(names) {
		config := d.TLS.Clone()
		config.ServerName = name
		socket, err = shakeHands(ctx, dialer, addr, config)
		if _, wrongName := errors.AsType[x509.HostnameError](err); !wrongName {
			break
		}
	}
	return socket, err
}
