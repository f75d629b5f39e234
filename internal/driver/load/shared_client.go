package load

import (
	"context"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// sharedClient lends all callers one rueidis client. The library cannot be told to
// reconnect, so for Config.ReconnectEvery the whole client is made again.
type sharedClient struct {
	option    rueidis.ClientOption
	allowance int64 // of requests, for each client
	renewals  atomic.Int64

	mu      sync.Mutex
	current *loan
}

// loan is one client, which is closed once it has been replaced and its last borrower has given it back.
type loan struct {
	rueidis.Client
	err    error
	opened sync.Once
	failed atomic.Bool
	left   int64 // of its allowance
	users  atomic.Int64
}

func newLoan(allowance int64) *loan {
	l := &loan{left: allowance}
	l.users.Store(1) // for as long as it is the current one
	return l
}

func (st *stage) openLibrary(ctx context.Context, reconnectEvery int64) (*sharedClient, error) {
	s := &sharedClient{allowance: math.MaxInt64}
	if reconnectEvery > 0 { // a client has one connection to each node
		s.allowance = reconnectEvery * int64(len(st.nodeMap.addrs()))
	}
	first, err := st.target.Client(ctx, func(option *rueidis.ClientOption) {
		// Its pings on a quiet connection are how it notices a server that hangs.
		option.Dialer = net.Dialer{Timeout: st.target.Timeout(), KeepAlive: time.Second}
		option.ConnWriteTimeout = st.timeout
		s.option = *option
	})
	if err != nil {
		return nil, err
	}
	s.current = newLoan(s.allowance)
	s.current.opened.Do(func() { s.current.Client = first })
	return s, nil
}

// borrow returns the client for so many requests, and waits if that has to connect first.
func (s *sharedClient) borrow(requests int64) (*loan, error) {
	s.mu.Lock()
	if s.current == nil {
		s.mu.Unlock()
		return nil, rueidis.ErrClosing
	}
	if s.current.left < requests || s.current.failed.Load() {
		s.current.giveBack()
		s.current = newLoan(s.allowance)
	}
	l := s.current
	l.left -= requests
	l.users.Add(1)
	s.mu.Unlock()

	l.opened.Do(func() {
		if l.Client, l.err = rueidis.NewClient(s.option); l.err == nil {
			s.renewals.Add(1)
		}
	})
	if l.err != nil {
		l.failed.Store(true)
		return nil, fmt.Errorf("connecting again: %w", l.err)
	}
	return l, nil
}

// giveBack does not wait for the client to close, which takes a round trip.
func (l *loan) giveBack() {
	if l.users.Add(-1) == 0 && l.err == nil {
		go l.Close()
	}
}

// close also ends the calls that still wait on the current client.
func (s *sharedClient) close() {
	s.mu.Lock()
	last := s.current
	s.current = nil
	s.mu.Unlock()
	if last.opened.Do(func() { last.err = rueidis.ErrClosing }); last.err == nil {
		last.Close()
	}
}
