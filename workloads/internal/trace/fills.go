package trace

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/evictbench/evictbench/internal/tap"
	"github.com/evictbench/evictbench/workloads/internal/stream"
)

const (
	// A fill comes within this many requests, and this long, of its read.
	fillWindow   = 1 << 18
	maxFillDelay = time.Minute
)

// A filler turns the fills that a trace shows into reads that fill on a miss.
// It holds requests back, so that a write can still change the read before it.
type filler struct {
	*trace
	from    accessReader
	waiting []access
	err     error // of from
	known   knownKeys

	held        []heldRequest // a ring
	taken, sent int64         // the ring holds the requests from sent to taken
	window      int64
	// latest finds a client's last read of a key: it holds the start of a chain
	// for each hash, as a request's number from 1. It is nil if no write is a fill.
	latest []int64

	clients clients
	// lastOfKey holds, for each hash of a key, the number of its last read. Only a capture has it.
	lastOfKey []int64
	capture   *capture // nil unless a capture is read in detail

	fills, rewrites, borrowed, defaulted, absent int64
}

type heldRequest struct {
	stream.Request
	number  int64 // from 1
	earlier int64 // in its chain
	// unfilled is the read before it of the same key, by any client, if that is still open.
	unfilled int64
	client   clientID
	filledIn time.Duration // from the read to its fill
	round    uint32
	state    heldState
	stored   bool // the trace shows that the key was stored, and not gone, at the read
	missed   bool
	filled   bool // it has been heldFilled
}

type heldState uint8

const (
	heldClosed heldState = iota
	heldOpen             // a read that a write may yet fill
	heldFilled
)

func newFiller(t *trace, from accessReader) *filler {
	f := &filler{trace: t, from: from, window: 1, known: newKnownKeys(&t.tap)}
	if t.writes && !t.Literal {
		f.window, f.latest, f.clients = fillWindow, make([]int64, fillWindow), newClients()
	}
	if t.Format == formatMonitor {
		f.lastOfKey = make([]int64, fillWindow)
	}
	return f
}

func (f *filler) read(batch []stream.Request) (n int, err error) {
	if f.capture == nil && f.tap.Detailed && f.Format == formatMonitor {
		f.capture, f.window = newCapture(f), fillWindow
	}
	for n < len(batch) {
		f.readAhead()
		// A fault is told at once, unless it lies past the requests that are wanted.
		if f.sent == f.taken || f.err != nil && !f.beyond && !errors.Is(f.err, io.EOF) {
			return n, f.err
		}
		h := &f.held[f.sent&(f.window-1)]
		f.sent++
		if f.capture != nil && !f.capture.release(h) {
			continue
		}
		if h.ValueSize == unsettledSize {
			f.settle(&h.Request)
		} else if h.missed && !h.Fill {
			f.absent++
		}
		if !tap.Dropped(h.Key) {
			f.keys = max(f.keys, h.Key+1)
		}
		batch[n] = h.Request
		n++
	}
	return n, nil
}

func (f *filler) readAhead() {
	for f.taken-f.sent < f.window && f.err == nil {
		if len(f.waiting) == 0 {
			f.waiting, f.err = f.from.next()
			continue
		}
		a := &f.waiting[0]
		f.waiting = f.waiting[1:]
		var fresh bool
		a.Key, fresh = f.known.id(a.DB, a.name)
		switch {
		case f.capture != nil:
			f.capture.take(a, fresh)
		case tap.Dropped(a.Key):
			f.hold(&a.Request)
		case a.Op == stream.Read:
			f.takeRead(a)
		default:
			f.takeChange(a)
		}
		f.beyond = f.Requests > 0 && f.taken >= f.Requests
	}
}

func (f *filler) hold(r *stream.Request) *heldRequest {
	if int64(len(f.held)) < f.window {
		f.held = append(f.held, heldRequest{})
	}
	h := &f.held[f.taken&(f.window-1)]
	f.taken++
	h.Request, h.number, h.state, h.missed, h.filled, h.unfilled = *r, f.taken, heldClosed, false, false, 0
	return h
}

// unsettledSize marks a read of a key that has had no size so far.
const unsettledSize = 1<<32 - 1

func (f *filler) takeRead(a *access) {
	key, h := f.known.at(a.Key), f.hold(&a.Request)
	if f.Literal || a.outcome == outcomeUnused {
		h.ValueSize, h.TTL = 0, 0
		return
	}
	if a.sizing == sizeWhole {
		f.known.show(a.Key, a.ValueSize)
	}
	if a.TTL > 0 || !f.writes {
		key.ttl = a.TTL
	}
	switch h.missed = a.outcome == outcomeMiss; {
	case h.missed:
		h.ValueSize, h.TTL = 0, 0
	case key.knowledge() == sizeUnknown:
		h.Fill, h.ValueSize = true, unsettledSize
	default:
		h.Fill, h.ValueSize, h.TTL = true, key.size(), key.ttl
	}
	if f.latest == nil {
		return
	}
	id, round := f.clients.read(a.client, a.Time, f.taken)
	chain := f.chain(id, a.Key)
	h.client, h.round, h.stored, h.earlier = id, round, key.stored(a.Time) && !h.missed, *chain
	if last := f.heldAt(*chain); last != nil && last.Key == a.Key && last.client == id {
		h.earlier = last.earlier
	}
	*chain = f.taken
	if a.outcome != outcomeHit {
		h.state = heldOpen
	}
	if f.lastOfKey != nil {
		if last := f.lastRead(a.Key); last != nil && last.state == heldOpen && !last.stored {
			h.unfilled = last.number
		}
		f.lastOfKey[a.Key%fillWindow] = f.taken
	}
}

// lastRead returns the key's last read in a capture, if that is still held.
func (f *filler) lastRead(key uint32) *heldRequest {
	if last := f.heldAt(f.lastOfKey[key%fillWindow]); last != nil && last.Key == key {
		return last
	}
	return nil
}

// readBehind returns the read that a write may be the fill of: the same client's last, or else,
// since a pool hands out any connection, the latest of any client that is sure to have missed.
func (f *filler) readBehind(id clientID, a *access) *heldRequest {
	own := f.heldAt(*f.chain(id, a.Key))
	for own != nil && (own.Key != a.Key || own.client != id) {
		own = f.heldAt(own.earlier)
	}
	if f.lastOfKey == nil || own != nil && own.state == heldOpen && !own.stored {
		return own
	}
	const mostAtOnce = 64
	read := f.lastRead(a.Key)
	if read != nil && read.state == heldFilled && a.Op == stream.Expire {
		return read
	}
	for range mostAtOnce {
		if read == nil {
			break
		} else if read.state == heldOpen && !read.stored && a.Time-read.Time <= maxFillDelay {
			return read
		}
		read = f.heldAt(read.unfilled)
	}
	return own
}

// settle gives a read the size and TTL that its key has gained since, or else a guess.
func (f *filler) settle(r *stream.Request) {
	key := f.known.at(r.Key)
	if key.knowledge() == sizeUnknown {
		size := f.valueSize()
		relative, ok := f.known.relative(key)
		if ok && key.ttl == 0 && f.writes {
			key.ttl = relative.ttl
		}
		if ok && f.ValueSize == 0 {
			size = relative.size()
		}
		if ok {
			f.borrowed++
		} else {
			f.defaulted++
		}
		key.setSize(sizeGuessed, size)
	}
	r.ValueSize = key.size()
	if r.TTL == 0 {
		r.TTL = key.ttl
	}
}

func (f *filler) takeChange(a *access) {
	key := f.known.at(a.Key)
	if a.Op == stream.Expire && !a.condition.holds(key, a.Time, a.TTL) {
		return
	}
	f.learn(a, key)
	if f.latest == nil || !f.joinRead(a, key) {
		f.hold(&a.Request)
	}
}

// learn applies a change to what is known of its key, and makes its ValueSize the whole value's.
func (f *filler) learn(a *access, key *knownKey) {
	stored := key.stored(a.Time)
	switch a.Op {
	case stream.Delete:
		key.until = 0
	case stream.Expire, stream.Persist:
		key.ttl = a.TTL
		if stored {
			key.setTTL(a.Time, a.TTL)
		}
	case stream.Write, stream.Add, stream.Replace, stream.Update:
		a.ValueSize = f.wholeSize(a, key, stored)
		if a.Op == stream.Add && stored {
			return
		}
		f.known.show(a.Key, a.ValueSize)
		if a.Op != stream.Update {
			key.setTTL(a.Time, a.TTL)
		} else if !stored {
			key.setTTL(a.Time, 0)
		}
	}
}

func (f *filler) wholeSize(a *access, key *knownKey, stored bool) uint32 {
	var had uint32
	shown := key.knowledge() == sizeShown
	if shown {
		had = key.size()
	}
	switch {
	case a.sizing == sizeAbsent && !shown:
		if !f.beyond {
			f.defaulted++
		}
		return f.valueSize()
	case a.sizing == sizeAbsent:
		return had
	case a.sizing == sizeAtLeast:
		return max(had, a.ValueSize)
	case a.sizing == sizeMembers, a.sizing == sizeAppended && stored:
		return min(had+a.ValueSize, stream.MaxValueSize)
	}
	return a.ValueSize
}

// joinRead reports whether a change is a fill, or part of one, and if so moves it into its read.
func (f *filler) joinRead(a *access, key *knownKey) bool {
	id, round := f.clients.write(a.client, f.taken)
	read := f.readBehind(id, a)
	if read == nil || read.state == heldClosed {
		return false
	}
	delay, sameRound := a.Time-read.Time, read.client == id && read.round == round
	var joins bool
	switch {
	case a.outcome == outcomeUnused:
	case read.state == heldFilled: // as in HSET, HSET, EXPIRE
		joins = delay-read.filledIn <= burst && (a.Op == stream.Update && a.command == nil && sameRound || a.Op == stream.Expire && read.TTL == 0)
	case a.Op == stream.Write, a.Op == stream.Add:
		// A key that was stored can have missed only by eviction, and its client would then not have moved on.
		joins = delay <= maxFillDelay && (!read.stored || sameRound)
	case a.Op == stream.Update && a.command == nil:
		joins = delay <= maxFillDelay && !read.stored
	}
	if !joins {
		read.state = heldClosed
		return false
	}
	if read.state == heldOpen {
		read.state, read.filled, read.filledIn, read.Fill, read.TTL = heldFilled, true, delay, true, 0
		f.countFill(read)
	}
	if a.Op == stream.Add { // which shows its size and TTL, even if the key was thought to be stored
		f.known.show(a.Key, a.ValueSize)
		key.setTTL(a.Time, a.TTL)
	}
	read.ValueSize = key.size()
	if a.TTL > 0 {
		read.TTL = min(a.TTL+delay.Truncate(time.Millisecond), stream.MaxTime) // the deadline stays where it was
	}
	return true
}

func (f *filler) countFill(read *heldRequest) {
	if f.beyond {
		return
	}
	f.fills++
	if read.stored {
		f.rewrites++
	}
}

// uncountFill takes back a fill, once the capture has shown that such writes are none.
func (f *filler) uncountFill(read *heldRequest) {
	f.fills--
	if read.stored {
		f.rewrites--
	}
}

func (f *filler) chain(client clientID, key uint32) *int64 {
	return &f.latest[(key+uint32(client))%fillWindow]
}

// heldAt takes a request's number from 1, and returns nil if it has been sent.
func (f *filler) heldAt(number int64) *heldRequest {
	if number <= f.sent {
		return nil
	}
	return f.heldIn(number)
}

func (f *filler) heldIn(number int64) *heldRequest { return &f.held[(number-1)&(f.window-1)] }

func (f *filler) assumptions() (sentences []string) {
	add := func(count int64, format string, args ...any) {
		if count > 0 {
			sentences = append(sentences, fmt.Sprintf(format, append([]any{count}, args...)...))
		}
	}
	add(f.fills, "A write after a read of its key that may have missed is a fill, played only if that read misses (fills: %d). --literal plays every write.")
	add(f.rewrites, "The key was already stored, unless it had been evicted, at %d of the fills. If the application updates what it has just read, use --literal.")
	add(f.absent, "A read that missed in the trace, and that no write followed, stores nothing (reads: %d).")
	if f.capture != nil {
		sentences = append(sentences, f.capture.finish()...)
	}
	if !f.sized {
		return sentences
	}
	if f.ValueSize == 0 {
		add(f.borrowed, "A key that is read before the trace shows its size takes the size and TTL of a key whose name starts alike (keys: %d).")
	} else {
		add(f.borrowed, "A key that is read before the trace shows its size takes %[2]d bytes, and the TTL of a key whose name starts alike (keys: %[1]d).", f.ValueSize)
	}
	add(f.defaulted, "A key of which the trace shows no size takes %[2]d bytes (--value-size) (keys: %[1]d).", f.valueSize())
	return sentences
}
