package hitrate

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/simulate"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/workloads"
)

// A Source gives requests in order, as a workloads.Stream does.
type Source interface {
	Read(batch []workloads.Request) (int, error)
}

// A Replay plays requests on a dedicated target, under one policy and limit.
type Replay struct {
	Policy string
	Limit  simulate.Limit
	// Paced keeps to the requests' times. Otherwise the replay runs flat out.
	Paced bool
	// Begin, if set, is told the empty server's used_memory just before the first request.
	Begin func(idleMemory int64, start time.Time)
	// Observe is told of each request, in order.
	Observe func(Step)
}

// A Step is what became of one request.
type Step struct {
	workloads.Request
	// Sent is when it went out, since the start.
	Sent time.Duration
	Hit  bool
	// Refused says that the write, or the fill after a miss, got the OOM error.
	Refused bool
}

// Totals are the server's view of a replay. A counter that it does not report is nil.
type Totals struct {
	Elapsed          time.Duration
	ResidentKeys     int64
	Evicted, Expired *int64
}

const (
	// Requests are pipelined in windows. A fill waits for its window's end, and
	// client buffers count against maxmemory, so a window stays small, and a
	// negligible part of the cache.
	maxWindow      = 32
	maxWindowBytes = 4 << 10
	keysPerRequest = 256
	// A request may go out this early, along with one that is due.
	earliness = 2 * time.Millisecond
	readAhead = 4096
)

// Play empties the target, sets the policy and the limit, and plays the source to
// its end. The keys, named by KeyName, and the settings stay as they then are.
func (r Replay) Play(ctx context.Context, t *target.Target, source Source) (Totals, error) {
	app, err := newApplication(ctx, t)
	if err != nil {
		return Totals{}, err
	}
	defer app.close()
	before, err := r.prepare(ctx, t)
	if err != nil {
		return Totals{}, err
	}
	p := &player{Replay: r, app: app, start: time.Now()}
	if r.Limit.Keys > 0 {
		p.holder = newHolder(t, r.Limit.Keys, before)
	}
	if r.Begin != nil {
		r.Begin(before.memory, p.start)
	}
	err = p.playAll(ctx, source)
	totals := Totals{Elapsed: time.Since(p.start), ResidentKeys: p.keys}
	if err != nil {
		return totals, err
	}
	if totals.ResidentKeys, err = app.countKeys(ctx); err != nil {
		return totals, err
	}
	after, err := readState(ctx, t)
	totals.Evicted, totals.Expired = growth(before.evicted, after.evicted), growth(before.expired, after.expired)
	return totals, err
}

type player struct {
	Replay
	app    *application
	holder *holder // nil unless the limit is in keys
	start  time.Time
	keys   int64 // on the server, as far as is known
	window []Step
}

func (p *player) playAll(ctx context.Context, source Source) error {
	batch := make([]workloads.Request, readAhead)
	for {
		n, err := source.Read(batch)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for rest := batch[:n]; len(rest) > 0; rest = rest[len(p.window):] {
			if err := p.awaitTurn(ctx, rest[0]); err != nil {
				return err
			}
			p.openWindow(rest)
			if err := p.playWindow(ctx); err != nil {
				return err
			}
		}
	}
}

func (p *player) awaitTurn(ctx context.Context, next workloads.Request) error {
	if wait := next.Time - time.Since(p.start); p.Paced && wait > 0 {
		return sleep(ctx, wait)
	}
	return context.Cause(ctx)
}

// openWindow takes the first request, and those after it that are due and do
// not depend on an earlier one's outcome.
func (p *player) openWindow(requests []workloads.Request) {
	now, bytes := time.Since(p.start), 0
	most := min(maxWindow, p.keys/keysPerRequest+1)
	if p.holder != nil {
		most = min(most, p.holder.safeWrites(p.keys))
	}
	p.window = p.window[:0]
	for i, r := range requests {
		bytes += int(r.KeySize) + int(r.ValueSize)
		repeated := slices.ContainsFunc(p.window, func(s Step) bool { return s.Key == r.Key })
		if i > 0 && (int64(i) >= most || bytes > maxWindowBytes || repeated || p.Paced && r.Time > now+earliness) {
			return
		}
		p.window = append(p.window, Step{Request: r, Sent: now})
	}
}

func (p *player) playWindow(ctx context.Context) error {
	writes, err := p.app.play(ctx, p.window)
	if err != nil {
		return err
	}
	refused := false
	for _, step := range p.window {
		refused = refused || step.Refused
		p.Observe(step)
	}
	if writes == 0 {
		return nil
	}
	p.keys = p.app.keys
	if p.holder == nil {
		return nil
	}
	return p.holder.steer(ctx, p.keys, writes, refused)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
