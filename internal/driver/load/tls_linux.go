package load

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"syscall"

	"github.com/evictbench/evictbench/internal/target/wire"
)

// cipher runs a TLS connection on bytes that its socket moves, so that TLS needs no goroutines.
type cipher struct {
	tls      *tls.Conn
	received []byte
	sealed   *[]byte // the transport's, which its owner sends and empties
}

// takeOver puts a cipher between a connection that has shaken hands and its socket, which it returns.
func takeOver(conn *tls.Conn, sealed *[]byte) (*cipher, net.Conn) {
	under := conn.NetConn().(*wire.Underlay)
	c := &cipher{tls: conn, sealed: sealed}
	under.Records = c
	return c, under.Conn
}

// Read ends with an error that is temporary, after which crypto/tls keeps a part of a record for the next call.
func (c *cipher) Read(into []byte) (int, error) {
	if len(c.received) == 0 {
		return 0, syscall.EAGAIN
	}
	n := copy(into, c.received)
	c.received = c.received[n:]
	return n, nil
}

func (c *cipher) Write(data []byte) (int, error) {
	*c.sealed = append(*c.sealed, data...)
	return len(data), nil
}

// open appends the text of the records that data completes.
func (c *cipher) open(text, data []byte) ([]byte, error) {
	const largestRecord = 16 << 10
	for c.received = data; ; {
		text = slices.Grow(text, largestRecord)
		n, err := c.tls.Read(text[len(text):cap(text)])
		if text = text[:len(text)+n]; errors.Is(err, syscall.EAGAIN) {
			return text, nil
		} else if err != nil {
			return text, plainly(err)
		}
	}
}
