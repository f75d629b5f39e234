package oddities

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// link is one client's connection, with its own to the backend.
type link struct {
	client, backend net.Conn

	mu         sync.Mutex
	owed       []*Request
	queued     []*Request // since MULTI
	subscribed bool
	streaming  bool // what the backend sends is no longer replies
	out        []byte
}

func (s *Server) relay(client net.Conn) {
	defer client.Close()
	backend, err := net.Dial(s.network, s.addr)
	if err != nil {
		return
	}
	defer backend.Close()
	l := &link{client: client, backend: backend}
	go l.passReplies()

	var requests resp.RequestReader
	for requests.Fill(client) == nil {
		var out []byte
		words, err := requests.Next()
		for pipelined := false; words != nil; pipelined = true {
			r := &Request{Pipelined: pipelined, name: string(words[0])}
			for _, word := range words {
				r.Args = append(r.Args, string(word))
			}
			if l.admit(r, s.handlers) {
				out = resp.AppendCommand(out, r.Args...)
			}
			words, err = requests.Next()
		}
		if _, failed := backend.Write(out); failed != nil || err != nil {
			return
		}
	}
}

// admit reports whether the request goes on to the backend.
func (l *link) admit(r *Request, handlers []func(*Request)) bool {
	if l.streaming {
		return true
	}
	for _, handle := range handlers {
		if handle(r); r.ignored {
			return false
		} else if r.answer != nil {
			break
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.owed = append(l.owed, r)
	if r.answer != nil {
		l.giveAnswers()
		l.flush()
		return false
	}
	l.subscribed = l.subscribed || isSubscription(r.Args[0])
	l.streaming = r.Is("PSYNC", "SYNC", "MONITOR")
	return true
}

func (l *link) passReplies() {
	defer l.client.Close()
	replies := resp.NewReader(streamSplitter{l})
	for reply, err := replies.Read(); err == nil; reply, err = replies.Read() {
		l.mu.Lock()
		if l.isUnasked(reply) {
			l.out = resp.AppendValue(l.out, reply)
		} else {
			l.give(reply)
			l.giveAnswers()
		}
		if replies.Buffered() == 0 {
			l.flush()
		}
		l.mu.Unlock()
	}
}

// streamSplitter reads the backend's replies, and passes a replica's stream on as it is.
type streamSplitter struct{ *link }

func (s streamSplitter) Read(buffer []byte) (int, error) {
	n, err := s.backend.Read(buffer)
	s.mu.Lock()
	streaming := s.streaming
	s.flush()
	s.mu.Unlock()
	if !streaming {
		return n, err
	}
	if _, err := s.client.Write(buffer[:n]); err == nil {
		_, _ = io.Copy(s.client, s.backend) // until either side closes
	}
	return 0, io.EOF
}

func isSubscription(word string) bool { return strings.HasSuffix(strings.ToUpper(word), "SUBSCRIBE") }

// isUnasked recognises a message, and the replies to SUBSCRIBE beyond the first.
func (l *link) isUnasked(reply resp.Value) bool {
	switch {
	case len(l.owed) == 0:
		return true
	case len(reply.Elems) == 0 || reply.Kind != resp.Push && !l.subscribed:
		return false
	case isSubscription(reply.Elems[0].Text):
		return !isSubscription(l.owed[0].Args[0])
	}
	return reply.Kind == resp.Push || slices.Contains([]string{"message", "pmessage", "smessage"}, reply.Elems[0].Text)
}

func (l *link) giveAnswers() {
	for len(l.owed) > 0 && l.owed[0].answer != nil {
		l.give(*l.owed[0].answer)
	}
}

// give takes the reply to the oldest request.
func (l *link) give(reply resp.Value) {
	r := l.owed[0]
	l.owed = l.owed[1:]
	switch {
	case reply.Kind == resp.Simple && reply.Text == "QUEUED":
		l.queued = append(l.queued, r)
	case r.Is("EXEC", "DISCARD", "RESET"):
		for i := range min(len(l.queued), len(reply.Elems)) {
			reply.Elems[i] = l.queued[i].changed(reply.Elems[i])
		}
		l.queued = nil
	}
	if l.out = resp.AppendValue(l.out, r.changed(reply)); r.hangsUp {
		l.flush()
		l.client.Close()
	}
}

func (l *link) flush() {
	if len(l.out) > 0 {
		_, _ = l.client.Write(l.out) // a failure shows at the next read
		l.out = l.out[:0]
	}
}
