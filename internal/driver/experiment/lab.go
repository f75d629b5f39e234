package experiment

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

// lab is one run of one study. Its first error sticks: every later command
// does nothing and returns zero, and nothing more is recorded. So a study
// reads as its procedure, and only its open-ended loops need to check ok.
type lab struct {
	ctx    context.Context
	target *target.Target
	conn   *wire.Conn
	seed   uint64
	run    *results.Run
	err    error
	// limited says that the study has set maxmemory.
	limited bool
}

// ok keeps the first error, and reports whether there has been none.
func (l *lab) ok(errs ...error) bool {
	for _, err := range errs {
		if l.err == nil {
			l.err = err
		}
	}
	return l.err == nil
}

func (l *lab) random() *rand.Rand { return rand.New(rand.NewPCG(l.seed, 0)) }

func (l *lab) call(args ...string) resp.Value {
	if !l.ok() {
		return resp.Value{}
	}
	reply, err := l.conn.Call(l.ctx, args...)
	if err == nil {
		err = reply.Answers(args...)
	}
	if err != nil {
		l.err = fmt.Errorf("%s: %w", args[0], err)
	}
	return reply
}

// pipeline sends count commands, and returns their replies unless one fails.
func (l *lab) pipeline(count int, command func(i int) []string) []resp.Value {
	if !l.ok() {
		return nil
	}
	depth := 1000
	if l.limited { // client buffers count against maxmemory
		depth = 50
	}
	replies, err := l.conn.Pipeline(l.ctx, count, depth, command)
	l.ok(err)
	for i, reply := range replies {
		if !l.ok(reply.Answers(command(i)...)) {
			return nil
		}
	}
	return replies
}

// key returns the name of key number i, in 16 bytes.
func (l *lab) key(i int) string { return l.sizedKey(i, 16) }

func (l *lab) sizedKey(i, size int) string {
	prefix, number := l.target.Prefix(), strconv.Itoa(i)
	return prefix + strings.Repeat("0", max(size-len(prefix)-len(number), 0)) + number
}

// value returns that of key number i.
func value(i, size int) string { return workloads.Value(uint64(i), size) }

func (l *lab) set(name, value string) {
	if l.ok() {
		l.err = l.target.Settings.Set(l.ctx, name, value)
	}
}

// trySet is set for a setting that a study can do without.
func (l *lab) trySet(name, value string) bool {
	if !l.ok() {
		return false
	}
	err := l.target.Settings.Set(l.ctx, name, value)
	return !lacksFeature(err) && l.ok(err)
}

// limit sets maxmemory, where 0 is no limit.
func (l *lab) limit(bytes float64) {
	l.set("maxmemory", strconv.FormatInt(int64(bytes), 10))
	l.limited = bytes > 0
}

// empty removes the keys and the memory limit.
func (l *lab) empty() {
	l.limit(0)
	if l.ok() {
		l.err = l.target.Keys.Clear(l.ctx)
	}
}

func (l *lab) info(section ...string) serverinfo.Info {
	if !l.ok() {
		return nil
	}
	info, err := l.conn.Info(l.ctx, section...)
	if l.ok(err) && len(info) == 0 {
		l.call("INFO") // which tells a reply of the wrong type from a section that the server lacks
	}
	return info
}

func (l *lab) field(info serverinfo.Info, name string) float64 {
	number, reported := info.Float(name)
	if !reported {
		l.ok(fmt.Errorf("INFO %s %w", name, errNotReported))
	}
	return number
}

func (l *lab) memoryIn(info serverinfo.Info) float64 {
	memory, reported := info.Memory()
	if !reported || memory.Used <= 0 {
		l.ok(fmt.Errorf("INFO used_memory %w", errNotReported))
	}
	return float64(memory.Used)
}

func (l *lab) usedMemory() float64 { return l.memoryIn(l.info("memory")) }

// settledMemory waits for the server's housekeeping, which shrinks an emptied
// hash table and finishes growing a full one.
func (l *lab) settledMemory() float64 {
	const hz, mostLooks, steadyBytes = 100, 40, 2048
	l.trySet("hz", strconv.Itoa(hz))
	l.sleep(110 * time.Millisecond) // the tick that was already due
	used := l.usedMemory()
	for range mostLooks {
		before := used
		l.sleep(3 * time.Second / hz)
		used = l.usedMemory()
		if math.Abs(used-before) < steadyBytes {
			break
		}
	}
	return used
}

func (l *lab) cpuMS(info serverinfo.Info) float64 {
	return 1000 * (l.field(info, "used_cpu_user") + l.field(info, "used_cpu_sys"))
}

// serverTime reads the server's clock, which decides deadlines and decay.
func (l *lab) serverTime() time.Time {
	reply := l.call("TIME")
	if !l.ok() {
		return time.Time{}
	}
	seconds, secondsErr := strconv.ParseInt(reply.Elems[0].Text, 10, 64)
	micros, microsErr := strconv.ParseInt(reply.Elems[1].Text, 10, 64)
	l.ok(secondsErr, microsErr)
	return time.Unix(seconds, 1000*micros)
}

func (l *lab) sleep(d time.Duration) {
	if l.ok() {
		l.err = interrupt.Sleep(l.ctx, d)
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
