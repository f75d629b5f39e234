package cache

// A key's history is 24 bits. Under an LFU policy they are a 16-bit minute
// and an 8-bit logarithmic counter; under any other, a clock in seconds that
// wraps after 194 days.

const (
	initialCounter = 5 // lets a new key outlive those that have decayed
	maxCounter     = 255
)

func lruClock(now int64) uint32 { return uint32(uint64(now)/1000) & historyMask }
func lfuClock(now int64) uint16 { return uint16(uint64(now) / 60_000) }

func lfuHistory(counter uint8, now int64) uint32 {
	return uint32(lfuClock(now))<<8 | uint32(counter)
}

func (e *entry) setHistory(history uint32) { e.bits = e.bits&^historyMask | history }

func (c *Cache) freshHistory(now int64) uint32 {
	if c.rule.order == byFrequency {
		return lfuHistory(initialCounter, now)
	}
	return lruClock(now)
}

// Modified records that a key's value has changed, which only the LRM
// policies rank by. The Lookup before it has counted the access.
func (c *Cache) Modified(id ID, now int64) {
	if c.rule.order == byModification {
		c.entries[id].setHistory(lruClock(now))
	}
}

// StepCounter returns an LFU counter after one more access, given a uniform
// draw from [0, 1). The higher the counter and the factor, the less likely it
// is to rise.
func StepCounter(counter uint8, logFactor int, draw float64) uint8 {
	odds := float64(max(int(counter)-initialCounter, 0))*float64(logFactor) + 1
	if counter < maxCounter && draw*odds < 1 {
		counter++
	}
	return counter
}

// decayed returns the counter less one for each decay period since the last
// access. Periods are counted in minute boundaries crossed, not in time passed.
func (c *Cache) decayed(e *entry, now int64) uint8 {
	counter, minutes := uint8(e.bits), lfuClock(now)-uint16(e.bits>>8)
	if minutes == 0 || c.config.LFUDecayTime == 0 {
		return counter
	}
	return uint8(max(int(counter)-int(minutes)/c.config.LFUDecayTime, 0))
}

func (e *entry) idle(now int64) uint32 { return (lruClock(now) - e.bits) & historyMask }

// Idle returns the seconds since a key's last access, as OBJECT IDLETIME does.
// It means nothing under an LFU policy.
func (c *Cache) Idle(id ID, now int64) int64 { return int64(c.entries[id].idle(now)) }

// SetIdle sets a key's idle time, as RESTORE does. It does nothing under an
// LFU policy.
func (c *Cache) SetIdle(id ID, seconds, now int64) {
	if c.rule.order != byFrequency {
		c.entries[id].setHistory((lruClock(now) - uint32(seconds)) & historyMask)
	}
}

// Frequency returns a key's counter after decay, as OBJECT FREQ does. It means
// something only under an LFU policy.
func (c *Cache) Frequency(id ID, now int64) uint8 { return c.decayed(&c.entries[id], now) }

// SetFrequency sets a key's counter, as RESTORE does. It does nothing unless
// the policy is LFU.
func (c *Cache) SetFrequency(id ID, counter uint8, now int64) {
	if c.rule.order == byFrequency {
		c.entries[id].setHistory(lfuHistory(counter, now))
	}
}
