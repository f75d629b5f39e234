package judge

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
)

// ClockGrain covers two clocks that each round to a millisecond.
const ClockGrain = 2 * time.Millisecond

// Timeline compares the transcript's time, in which only waits take any, with
// the time that has really passed. Every instant at which the server can have
// run a command lies between the two.
type Timeline struct {
	start    time.Time
	ServerMS int64         // the server's Unix time, at some instant soon after start
	Planned  time.Duration // the sum of the waits so far

	deadlines []deadline
	queued    []deadline      // in a transaction: they count from EXEC
	expired   map[string]bool // keys whose deadline has passed by the transcript's clock, and which nothing has written since
	// onExpired says that the last command named such a key, and queuedOnExpired that one in the open transaction did.
	onExpired, queuedOnExpired bool
	// Overtaken says that a key may have expired before a step that counted on it.
	Overtaken bool
}

// deadline is a time at which the case has asked keys to expire.
type deadline struct {
	keys     []string      // none stands for any
	planned  time.Duration // by the transcript's clock
	earliest time.Duration // the soonest that it can really fall, from start
	replaced bool          // a later write may have moved or removed it
}

// Start begins the transcript's time, or begins it anew.
func (t *Timeline) Start() {
	now := time.Now()
	*t = Timeline{start: now, ServerMS: now.UnixMilli(), expired: map[string]bool{}}
}

// ServerTime is the server's Unix time as the case began, in milliseconds or seconds, plus an offset.
func (t *Timeline) ServerTime(offset int64, inSeconds bool) int64 {
	if inSeconds {
		return add(t.ServerMS/1000, offset)
	}
	return add(t.ServerMS, offset)
}

// Elapsed is the time that has really passed.
func (t *Timeline) Elapsed() time.Duration { return time.Since(t.start) }

// Lag is how far the run is behind the transcript.
func (t *Timeline) Lag() time.Duration { return t.Elapsed() - t.Planned }

// Stepped reports whether the wall clock, which a local server shares, has been set or suspended.
func (t *Timeline) Stepped() bool {
	now := time.Now()
	return (now.Round(0).Sub(t.start.Round(0)) - now.Sub(t.start)).Abs() > ClockGrain
}

// Observe notes that a command on keys, or with none on any key, has just been answered.
func (t *Timeline) Observe(keys []string) {
	now := t.Elapsed()
	t.passDeadlines()
	t.onExpired = t.onExpired && keys != nil
	for i := range t.deadlines {
		d := &t.deadlines[i]
		if keys != nil && d.keys != nil && !slices.ContainsFunc(keys, d.covers) {
			continue
		}
		t.Overtaken = t.Overtaken || now+ClockGrain >= d.earliest
		for _, key := range keys { // RENAME and COPY hand a deadline on
			if d.keys != nil && !d.covers(key) {
				d.keys = append(d.keys, key)
			}
		}
	}
}

func (t *Timeline) passDeadlines() {
	t.deadlines = slices.DeleteFunc(t.deadlines, func(d deadline) bool {
		if d.planned <= t.Planned && len(d.keys) > 0 && !d.replaced {
			t.expired[d.keys[0]] = true
		}
		return d.planned <= t.Planned
	})
}

// noteExpired sees whether a command has met an expired key. A write may put another deadline, or none, in the place of one to come.
func (t *Timeline) noteExpired(args, keys []string) {
	t.passDeadlines()
	t.onExpired = slices.ContainsFunc(keys, func(key string) bool { return t.expired[key] })
	if !commands.Lookup(args[0]).Is(commands.Writes | commands.Script) {
		return
	}
	for _, key := range keys {
		delete(t.expired, key)
		for i := range t.deadlines {
			t.deadlines[i].replaced = t.deadlines[i].replaced || t.deadlines[i].covers(key)
		}
	}
}

// MetExpired reports whether a step that went wrong named an expired key, or got the name of one in its reply.
func (t *Timeline) MetExpired(expected, got string) bool {
	for key := range t.expired {
		if name := strconv.Quote(key); strings.Contains(got, name) && !strings.Contains(expected, name) {
			return true
		}
	}
	return t.onExpired
}

func (d *deadline) covers(key string) bool { return slices.Contains(d.keys, key) }

// Outwait forgets the deadlines that a step is about to wait for.
func (t *Timeline) Outwait(limit time.Duration) {
	t.deadlines = slices.DeleteFunc(t.deadlines, func(d deadline) bool { return d.planned <= t.Planned+limit })
}

// LastDeadlineWithin returns how long the case must wait to outlive each deadline that comes within limit.
func (t *Timeline) LastDeadlineWithin(limit time.Duration) (longest time.Duration) {
	for _, d := range t.deadlines {
		if left := d.planned - t.Planned; left <= limit {
			longest = max(longest, left)
		}
	}
	return longest
}

// Answered takes a command that was sent at the given time, and records the deadlines that it asks for.
func (t *Timeline) Answered(args, keys []string, sent time.Duration, reply resp.Value) {
	t.noteExpired(args, keys)
	if !commands.Lookup(args[0]).Is(commands.Timeless) {
		t.Observe(keys)
	}
	if name := strings.ToUpper(args[0]); name == "EXEC" || name == "DISCARD" {
		for _, d := range t.queued {
			t.deadlines = append(t.deadlines, deadline{keys: d.keys, planned: t.Planned + d.planned, earliest: sent + d.planned})
		}
		t.queued, t.onExpired, t.queuedOnExpired = nil, t.queuedOnExpired, false
	}
	isQueued := reply.Kind == resp.Simple && reply.Text == "QUEUED"
	t.queuedOnExpired = t.queuedOnExpired || isQueued && t.onExpired
	for _, asked := range askedTimes(args) {
		const horizon = 24 * time.Hour // no case runs that long
		ms := asked.ms
		if asked.absolute {
			ms -= t.ServerMS
		}
		if reply.Err() != nil || ms <= 0 || ms > horizon.Milliseconds() {
			continue
		}
		switch ttl := time.Duration(ms) * time.Millisecond; {
		case asked.absolute:
			t.deadlines = append(t.deadlines, deadline{keys: slices.Clone(keys), planned: ttl, earliest: ttl})
		case isQueued:
			t.queued = append(t.queued, deadline{keys: slices.Clone(keys), planned: ttl})
		default:
			t.deadlines = append(t.deadlines, deadline{keys: slices.Clone(keys), planned: t.Planned + ttl, earliest: sent + ttl})
		}
	}
}

// askedTime is a TTL, or a Unix time, in a command's arguments.
type askedTime struct {
	ms       int64
	absolute bool
}

// timeUnits gives the unit of the time that follows an option, or that is a command's second argument.
var timeUnits = map[string]askedTime{
	"EX": {1000, false}, "PX": {1, false}, "EXAT": {1000, true}, "PXAT": {1, true},
	"SETEX": {1000, false}, "PSETEX": {1, false}, "RESTORE": {1, false},
	"EXPIRE": {1000, false}, "PEXPIRE": {1, false}, "EXPIREAT": {1000, true}, "PEXPIREAT": {1, true},
	"HEXPIRE": {1000, false}, "HPEXPIRE": {1, false}, "HEXPIREAT": {1000, true}, "HPEXPIREAT": {1, true},
}

func askedTimes(args []string) (times []askedTime) {
	const longestWord, largestTime = 10, 1 << 50
	for i, word := range args {
		at := max(i+1, 2)
		if len(word) > longestWord || at >= len(args) {
			continue
		}
		unit, isTime := timeUnits[strings.ToUpper(word)]
		if n, ok := resp.ParseInt(args[at]); isTime && ok && n > 0 && n < largestTime {
			absolute := unit.absolute || slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "ABSTTL") })
			times = append(times, askedTime{n * unit.ms, absolute})
		}
	}
	return times
}

// LongestTTL is the longest of a command's TTLs that is no longer than limit.
func LongestTTL(args []string, limit time.Duration) (longest time.Duration) {
	for _, asked := range askedTimes(args) {
		if !asked.absolute && asked.ms <= limit.Milliseconds() {
			longest = max(longest, time.Duration(asked.ms)*time.Millisecond)
		}
	}
	return longest
}
