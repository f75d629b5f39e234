// Package system has what the server needs of the operating system beyond the
// standard library's portable calls.
package system

import (
	"io"
	"net"
	"syscall"
)

// Socket adds to a connection a write that never waits. Where it can, it also
// reads with less work for the scheduler. One goroutine at a time may read, and
// one may write.
type Socket struct {
	net.Conn
	raw syscall.RawConn // nil unless Conn is a plain socket, on Unix

	// The callbacks are made once, and take their arguments from these fields,
	// so that no call allocates.
	receive func(fd uintptr) bool
	in      transfer
	send    func(fd uintptr)
	out     transfer
}

type transfer struct {
	buf []byte
	n   int
	err error
}

// NewSocket wraps any connection.
func NewSocket(conn net.Conn) *Socket {
	s := &Socket{Conn: conn}
	switch conn.(type) {
	case *net.TCPConn, *net.UnixConn:
		if hasDirectCalls {
			s.raw, _ = conn.(syscall.Conn).SyscallConn()
		}
	}
	s.receive = func(fd uintptr) bool {
		for s.in.err = syscall.EINTR; s.in.err == syscall.EINTR; { //nolint:errorlint // a bare errno
			s.in.n, s.in.err = receive(fd, s.in.buf)
		}
		return s.in.err != syscall.EAGAIN //nolint:errorlint // a bare errno
	}
	s.send = func(fd uintptr) { s.out.n, s.out.err = send(fd, s.out.buf) }
	return s
}

func (s *Socket) Read(buf []byte) (int, error) {
	if s.raw == nil || len(buf) == 0 {
		return s.Conn.Read(buf)
	}
	s.in = transfer{buf: buf}
	switch err := s.raw.Read(s.receive); {
	case err != nil:
		return 0, err
	case s.in.err != nil:
		return 0, s.in.err
	case s.in.n == 0:
		return 0, io.EOF
	}
	return s.in.n, nil
}

// WriteNow writes what the socket takes without waiting, which may be nothing.
// An error is left for a Write of the rest to find.
func (s *Socket) WriteNow(data []byte) int {
	if s.raw == nil || len(data) == 0 {
		return 0
	}
	s.out = transfer{buf: data}
	err := s.raw.Control(s.send)
	if s.out.buf = nil; err != nil || s.out.err != nil {
		return 0
	}
	return s.out.n
}
