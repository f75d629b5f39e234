package load

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readable = unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET
	hungUp   = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR
)

// epoll is the tuned transport: one send and one receive a
// batch, made directly and never through Go's scheduler.
type epoll struct {
	w         *worker
	fd, timer int
	bell      int // an eventfd, for wake
	armed     time.Duration
	// keepThread spares Go's scheduler from handing the thread's work to another
	// at every wait. It is safe only while other goroutines have a processor left.
	keepThread bool

	sockets []*socket // by descriptor
	events  [256]unix.EpollEvent
	pending int // events
	buffer  [128 << 10]byte
	// For TLS.
	sealed, opened []byte
}

func newTunedTransport(w *worker) (transport, error) {
	e := &epoll{w: w, bell: -1, armed: never}
	e.keepThread = w.alone && !w.target.Embedded() && w.threads < runtime.GOMAXPROCS(0)
	var err error
	if e.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, fmt.Errorf("epoll: %w", err)
	}
	e.timer, err = newTimer()
	if err == nil {
		e.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	}
	if err == nil {
		err = errors.Join(e.watch(unix.EPOLL_CTL_ADD, e.timer, readable), e.watch(unix.EPOLL_CTL_ADD, e.bell, readable))
	}
	if err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *epoll) watch(op, fd int, events uint32) error {
	return unix.EpollCtl(e.fd, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

// dial keeps only a duplicate of the socket, so that Go's own poller stops watching it.
func (e *epoll) dial(ctx context.Context, addr string, connect connector) (port, error) {
	conn, err := connect(ctx, addr)
	if err != nil {
		return nil, err
	}
	s := &socket{epoll: e}
	if encrypted, ok := conn.(*tls.Conn); ok {
		s.cipher, conn = takeOver(encrypted, &e.sealed)
	}
	defer conn.Close()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { s.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, errors.Join(err, dupErr)
}

func (e *epoll) wait(now, until time.Duration) {
	timeout := 0
	if until > now {
		// A timer that rings too soon costs one turn of the loop, and setting one costs more.
		timeout = -1
		if until < e.armed || e.armed <= now {
			setTimer(e.timer, until-now)
			e.armed = until
		}
	}
	var n uintptr
	var errno unix.Errno
	if e.keepThread {
		n, _, errno = unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(e.fd), uintptr(unsafe.Pointer(&e.events)), uintptr(len(e.events)), uintptr(timeout), 0, 0)
	} else {
		n, _, errno = unix.Syscall6(unix.SYS_EPOLL_PWAIT, uintptr(e.fd), uintptr(unsafe.Pointer(&e.events)), uintptr(len(e.events)), uintptr(timeout), 0, 0)
	}
	if e.pending = int(n); errno != 0 { // a signal
		e.pending = 0
	}
}

// wake is an edge each time, so the count need never be read.
func (e *epoll) wake() { _, _ = unix.Write(e.bell, binary.NativeEndian.AppendUint64(nil, 1)) }

func (e *epoll) deliver() {
	for _, event := range e.events[:e.pending] {
		if int(event.Fd) == e.timer {
			e.armed = never
			continue
		}
		if int(event.Fd) == e.bell || e.sockets[event.Fd] == nil {
			continue
		}
		s := e.sockets[event.Fd]
		err := s.receive(event.Events&hungUp != 0)
		if err == nil && event.Events&unix.EPOLLOUT != 0 && s.link.port == s {
			err = s.resume()
		}
		if err != nil {
			e.w.broke(s.link, err)
		}
	}
}

func (e *epoll) close() {
	unix.Close(e.fd)
	unix.Close(e.timer)
	unix.Close(e.bell)
}

type socket struct {
	epoll  *epoll
	fd     int
	link   *link
	cipher *cipher // nil without TLS
	unsent []byte  // what the kernel had no room for
}

func (s *socket) bind(l *link) error {
	e := s.epoll
	e.sockets = append(e.sockets, make([]*socket, max(s.fd+1-len(e.sockets), 0))...)
	s.link, e.sockets[s.fd] = l, s
	return e.watch(unix.EPOLL_CTL_ADD, s.fd, readable)
}

// receive reads all there is. A short read shows that, unless the end of the stream is due.
func (s *socket) receive(toTheEnd bool) error {
	w, buffer := s.epoll.w, &s.epoll.buffer
	for s.link.port == s {
		n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(buffer)), uintptr(len(buffer)), 0, 0, 0)
		switch {
		case errno == unix.EAGAIN:
			return nil
		case errno != 0:
			return plainly(errno)
		case n == 0:
			return errHungUp
		}
		if s.cipher == nil {
			w.received(s.link, buffer[:n], w.now())
		} else if err := s.decrypt(buffer[:n]); err != nil {
			return err
		}
		if int(n) < len(buffer) && !toTheEnd {
			break
		}
	}
	return nil
}

func (s *socket) decrypt(data []byte) (err error) {
	e := s.epoll
	e.opened, err = s.cipher.open(e.opened[:0], data)
	err = errors.Join(err, s.sendSealed()) // such as the answer to a change of keys
	if len(e.opened) > 0 {
		e.w.received(s.link, e.opened, e.w.now())
	}
	if s.link.port != s { // the replies have closed it already
		return nil
	}
	return err
}

func (s *socket) send(data []byte) error {
	if s.cipher == nil {
		return s.transmit(data)
	}
	_, err := s.cipher.tls.Write(data)
	return errors.Join(err, s.sendSealed())
}

func (s *socket) sendSealed() error {
	records := s.epoll.sealed
	if s.epoll.sealed = records[:0]; len(records) == 0 {
		return nil
	}
	return s.transmit(records)
}

func (s *socket) transmit(data []byte) (err error) {
	if len(s.unsent) == 0 {
		data = s.write(data)
		if len(data) == 0 {
			return nil
		}
		err = s.epoll.watch(unix.EPOLL_CTL_MOD, s.fd, readable|unix.EPOLLOUT)
	}
	s.unsent = append(s.unsent, data...)
	return err
}

func (s *socket) resume() error {
	if len(s.unsent) > 0 {
		s.unsent = s.write(s.unsent)
	}
	if len(s.unsent) > 0 {
		return nil
	}
	s.unsent = nil
	return s.epoll.watch(unix.EPOLL_CTL_MOD, s.fd, readable)
}

// write returns what is left. It leaves errors to receive, which still has the earlier replies to deliver.
func (s *socket) write(data []byte) []byte {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return data
	}
	return data[n:]
}

func (s *socket) close() {
	if s.link != nil {
		s.epoll.sockets[s.fd] = nil
	}
	if s.cipher != nil {
		_ = s.cipher.tls.CloseWrite() // TLS says goodbye, if the socket still takes it
		_ = s.sendSealed()
	}
	unix.Close(s.fd)
}
