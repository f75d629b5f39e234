package load

import (
	"context"
	"time"

	"github.com/evictbench/evictbench/internal/verbatim"
	"github.com/evictbench/evictbench/workloads"
)

const scriptBatch = 1024

// cue is a call and when it is due. Flat out, the time is not used.
type cue struct {
	call workloads.Call
	due  time.Duration
	own  *verbatim.Call
}

// script is a finite list of calls: a preload or a trace. Another goroutine
// writes it, so that reading a file never delays the timing of a reply.
type script struct {
	batches chan []cue
	batch   []cue
	ended   bool
}

func newScript() *script { return &script{batches: make(chan []cue, 8)} }

// peek returns the next cue, or nil if the script has ended or its writer is behind.
func (s *script) peek() *cue {
	if len(s.batch) == 0 {
		select {
		case batch, open := <-s.batches:
			s.batch, s.ended = batch, !open
		default:
		}
	}
	if len(s.batch) == 0 {
		return nil
	}
	return &s.batch[0]
}

func (s *script) take() workloads.Call {
	call := s.batch[0].call
	s.batch = s.batch[1:]
	return call
}

// cueOf takes a call of a capture's own.
func cueOf(own verbatim.Call, due time.Duration) cue {
	return cue{call: workloads.Call{Command: own.Command}, due: due, own: &own}
}

func (s *script) write(ctx context.Context, batch []cue) bool {
	if len(batch) == 0 {
		return true
	}
	select {
	case s.batches <- batch:
		return true
	case <-ctx.Done():
		return false
	}
}
