package process

import (
	"context"
	"time"

	"github.com/evictbench/evictbench/internal/target/wire"
)

// Freeze is a pause that can be shown to have held. A signal may not reach a server, as in a container.
type Freeze struct {
	process *Process
	asked   *wire.Conn // it has sent a PING, which a server that stands still cannot answer
}

// Freeze pauses the server. The caller must Thaw it.
func (g *Program) Freeze(ctx context.Context) (*Freeze, error) {
	c, err := g.connect(ctx)
	if err != nil {
		return nil, err
	}
	f := &Freeze{process: g.Process(), asked: c}
	if err = f.process.Pause(); err == nil {
		if err = c.Queue(ctx, "PING"); err == nil {
			err = c.Flush(ctx)
		}
	}
	if err != nil {
		f.Thaw(ctx)
		return nil, err
	}
	return f, nil
}

// Thaw lets the server go on, and reports whether it had stood still.
func (f *Freeze) Thaw(ctx context.Context) (held bool) {
	defer f.asked.Close()
	answered, _ := f.asked.Await(ctx, 2*time.Millisecond) // a server that has died shows that at its next command
	if !f.process.Exited() {
		_ = f.process.Resume()
	}
	return !answered
}
