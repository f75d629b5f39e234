package scorecard

import (
	"time"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/standing"
)

// filling writes more than fits, and counts what stays.
type filling struct {
	limit int64
	shape shape
	// shifted, if set, is then written until it has pushed most of the first keys out.
	shifted *shape
}

func (s filling) play(t *trial) {
	limit := t.beginAtLimit(s.limit, lru)
	keys := stretch{}.next(s.shape.overflow(limit), s.shape)
	t.write(keys)
	keys = t.topUp(limit, keys)
	t.recordHeld(t.scenario.name, t.heldWithin(limit, keys))
	if s.shifted == nil || !t.wantsPhase(shiftedSizes) {
		return
	}
	// In three steps, each at a later tick of the LRU clock. Or else a faster server would keep more of the small keys, by ties.
	const steps = 3
	later := keys.next(0, *s.shifted)
	for range steps {
		step := later.next(s.shifted.overflow(limit), *s.shifted)
		t.Sleep(t.span(time.Second))
		t.write(step)
		later.end = step.end
	}
	later = t.topUp(limit, later)
	t.recordHeld(shiftedSizes, t.heldWithin(limit, keys, later))
}

// topUp fills what a server has evicted beyond need. One that frees in the background does so, and more on a busy machine.
func (t *trial) topUp(limit int64, keys stretch) stretch {
	const mostSteps = 8
	for range mostSteps {
		t.Sleep(t.span(50 * time.Millisecond))
		used := t.used()
		room := float64(limit) - used
		// At half of what the room would hold with no overhead, a step rarely evicts.
		more := keys.next(int(room)/keys.bytes()/2, keys.shape)
		if used == 0 || room < float64(limit)/500 || more.len() == 0 {
			break
		}
		t.write(more)
		keys.end = more.end
	}
	return keys
}

func (t *trial) recordHeld(phase string, held int) {
	t.record(standing.KeysHeld, phase, figure{value: float64(held)})
	t.record(standing.ProcessMemory, phase, t.residentEach(held))
}

// heldWithin counts the keys once the server has caught up with its evictions, and checks that it keeps to its limit.
func (t *trial) heldWithin(limit int64, written ...stretch) int {
	t.Sleep(t.span(200 * time.Millisecond)) // for the housekeeping, which resizes tables
	for start := time.Now(); t.isOver(limit) && time.Since(start) < t.span(patience); {
		t.Sleep(10 * time.Millisecond)
	}
	t.check(!t.isOver(limit), "it stays over its limit of %s", printable.Memory(limit))
	held, smallest, all := t.held(written...), written[0].bytes(), 0
	for _, keys := range written {
		smallest, all = min(smallest, keys.bytes()), all+keys.len()
	}
	t.check(held < all && int64(held)*int64(smallest) <= limit*21/20, "it holds more data than fits in its limit of %s", printable.Memory(limit))
	t.check(held > 0, "it holds no key")
	return held
}

func (t *trial) isOver(limit int64) bool { return t.used() > 1.02*float64(limit) }
