package load

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// transport moves one worker's bytes. It passes what it reads to
// worker.received and failures to worker.broke, and keeps no accounts itself.
type transport interface {
	// dial and wake may be called from any goroutine, and the rest only from the worker's.
	dial(ctx context.Context, addr string, connect connector) (port, error)
	// wake ends the present wait, or the next.
	wake()
	// wait returns when there is something to deliver, or at the time until.
	wait(now, until time.Duration)
	deliver()
	close()
}

// port is one open connection.
type port interface {
	bind(l *link) error
	// send never blocks, and does not keep data.
	send(data []byte) error
	close()
}

var errHungUp = errors.New("the server closed the connection")

// plainly returns a socket's error without the addresses and call names around it.
func plainly(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return errHungUp
	}
	if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		return failed.Err
	}
	return err
}

// mailbox is the part of a transport to which other goroutines post what they read.
type mailbox struct {
	w       *worker
	letters chan letter
	held    letter // taken by wait
	woken   chan struct{}
	alarm   *alarm
	armed   time.Duration
}

type letter struct {
	from *sender
	data []byte
	at   time.Duration
	err  error
}

// sender is a goroutine's end of a mailbox.
type sender struct {
	box    *mailbox
	link   *link
	read   chan struct{} // the worker has finished with the last letter; nil for a sender that learns so from its next call
	closed chan struct{}
}

func newMailbox(w *worker) (*mailbox, error) {
	alarm, err := newAlarm()
	return &mailbox{w: w, letters: make(chan letter, 1024), woken: make(chan struct{}, 1), alarm: alarm, armed: never}, err
}

func (m *mailbox) newSender() sender {
	return sender{box: m, closed: make(chan struct{})}
}

// post reports whether the sender should go on. If so, it may reuse data.
func (s *sender) post(data []byte, err error) bool {
	select {
	case s.box.letters <- letter{s, data, s.box.w.now(), err}:
	case <-s.closed:
		return false
	}
	if s.read == nil {
		return err == nil
	}
	select {
	case <-s.read:
		return err == nil
	case <-s.closed:
		return false
	}
}

func (m *mailbox) wait(now, until time.Duration) {
	if until <= now || len(m.letters) > 0 {
		return
	}
	if until != m.armed {
		m.alarm.set(until - now)
		m.armed = until
	}
	select {
	case m.held = <-m.letters:
	case <-m.woken:
	case <-m.alarm.rang:
		m.armed = never
	}
}

func (m *mailbox) wake() {
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *mailbox) deliver() {
	if m.held.from != nil {
		m.open(m.held)
		m.held = letter{}
	}
	for range len(m.letters) {
		m.open(<-m.letters)
	}
}

func (m *mailbox) open(l letter) {
	select {
	case <-l.from.closed:
		return
	default:
	}
	if l.err != nil {
		m.w.broke(l.from.link, plainly(l.err))
		return
	}
	m.w.received(l.from.link, l.data, l.at)
	if l.from.read != nil {
		l.from.read <- struct{}{}
	}
}

func (m *mailbox) close() { m.alarm.close() }

// portable works on any system, with two goroutines for each.
type portable struct{ *mailbox }

func (p portable) dial(ctx context.Context, addr string, connect connector) (port, error) {
	conn, err := connect(ctx, addr)
	if err != nil {
		return nil, err
	}
	from := p.newSender()
	from.read = make(chan struct{}, 1)
	return &pipe{sender: from, conn: conn, wake: make(chan struct{}, 1)}, nil
}

type pipe struct {
	sender
	conn net.Conn
	wake chan struct{}

	mu     sync.Mutex
	unsent []byte
}

func (p *pipe) bind(l *link) error {
	p.link = l
	go p.readAll()
	go p.writeAll()
	return nil
}

func (p *pipe) readAll() {
	const largest = 64 << 10
	buffer := make([]byte, 1<<10)
	for {
		n, err := p.conn.Read(buffer)
		if n > 0 && !p.post(buffer[:n], nil) || err != nil && !p.post(nil, err) {
			return
		}
		if n == len(buffer) && n < largest {
			buffer = make([]byte, 4*n)
		}
	}
}

func (p *pipe) send(data []byte) error {
	p.mu.Lock()
	p.unsent = append(p.unsent, data...)
	p.mu.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return nil
}

// writeAll leaves errors to readAll, which still has the earlier replies to deliver.
func (p *pipe) writeAll() {
	var data []byte
	for range p.wake {
		p.mu.Lock()
		data, p.unsent = p.unsent, data[:0]
		p.mu.Unlock()
		if len(data) > 0 {
			_, _ = p.conn.Write(data)
		}
	}
}

func (p *pipe) close() {
	close(p.closed)
	close(p.wake)
	go p.conn.Close() // TLS says goodbye, which can block
}
