// Package workbench is what the studies and the scorecard do to a live server:
// commands in a row, a steady flow of keys that expire, and a reader that times pauses.
package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// Bench is one procedure on one connection. Its first error sticks: every later command
// does nothing and returns zero. So the code reads as the procedure, and only its
// open-ended loops need to check OK.
type Bench struct {
	Ctx    context.Context
	Target *target.Target
	Conn   *wire.Conn
	Err    error
	// Depth, unless 0, is how many commands of a pipeline are under way at once.
	Depth int
	// MayRefuse is how many more commands of a pipeline may get the OOM error. Those have no reply.
	MayRefuse int
	// limited says that the procedure has set maxmemory.
	limited bool
}

// ErrNotReported is for a figure that the server does not give.
var ErrNotReported = errors.New("is not reported")

// LacksFeature tells a server that does not have something from one that has gone wrong.
func LacksFeature(err error) bool {
	return errors.Is(err, ErrNotReported) || slices.Contains([]string{"ERR", "NOPERM"}, resp.ErrorClass(err))
}

// OK keeps the first error, and reports whether there has been none.
func (b *Bench) OK(errs ...error) bool {
	for _, err := range errs {
		if b.Err == nil {
			b.Err = err
		}
	}
	return b.Err == nil
}

// Call sends a command that must work.
func (b *Bench) Call(args ...string) resp.Value {
	if !b.OK() {
		return resp.Value{}
	}
	reply, err := b.Conn.Call(b.Ctx, args...)
	if err == nil {
		err = reply.Answers(args...)
	}
	if err != nil {
		b.Err = fmt.Errorf("%s: %w", args[0], err)
	}
	return reply
}

// Pipeline sends count commands, and returns their replies unless one fails.
func (b *Bench) Pipeline(count int, command func(i int) []string) (replies []resp.Value) {
	b.Each(count, command, func(reply resp.Value) { replies = append(replies, reply) })
	if !b.OK() {
		return nil
	}
	return replies
}

// Each is Pipeline for more replies than are worth keeping.
func (b *Bench) Each(count int, command func(i int) []string, take func(resp.Value)) {
	depth := cmp.Or(b.Depth, 1000)
	if b.limited && b.Depth == 0 { // client buffers count against maxmemory
		depth = 50
	}
	sent := make([][]string, min(depth, count))
	for first := 0; first < count && b.OK(); first += depth {
		replies, err := b.Conn.Pipeline(b.Ctx, min(depth, count-first), depth, func(i int) []string {
			sent[i] = command(first + i)
			return sent[i]
		})
		b.OK(err)
		for i, reply := range replies {
			if b.OK() && b.MayRefuse > 0 && resp.ErrorClass(reply.Err()) == "OOM" {
				b.MayRefuse--
			} else if b.OK(reply.Answers(sent[i]...)) {
				take(reply)
			}
		}
	}
}

// Key returns the name of key number i, in 16 bytes.
func (b *Bench) Key(i int) string { return b.SizedKey(i, 16) }

// SizedKey is Key with a name of that many bytes.
func (b *Bench) SizedKey(i, size int) string {
	prefix, number := b.Target.Prefix(), strconv.Itoa(i)
	return prefix + strings.Repeat("0", max(size-len(prefix)-len(number), 0)) + number
}

// Set changes a setting until the target restores it.
func (b *Bench) Set(name, value string) {
	if b.OK() {
		b.Err = b.Target.Settings.Set(b.Ctx, name, value)
	}
}

// TrySet is Set for a setting that a procedure can do without.
func (b *Bench) TrySet(name, value string) bool {
	if !b.OK() {
		return false
	}
	err := b.Target.Settings.Set(b.Ctx, name, value)
	return !LacksFeature(err) && b.OK(err)
}

// Limit sets maxmemory, where 0 is no limit.
func (b *Bench) Limit(bytes float64) {
	b.Set("maxmemory", strconv.FormatInt(int64(bytes), 10))
	b.limited = bytes > 0
}

// Empty removes the keys and the memory limit.
func (b *Bench) Empty() {
	b.Limit(0)
	if b.OK() {
		b.Err = b.Target.Keys.Clear(b.Ctx)
	}
}

// Info reads one section, or the default ones.
func (b *Bench) Info(section ...string) serverinfo.Info {
	if !b.OK() {
		return nil
	}
	info, err := b.Conn.Info(b.Ctx, section...)
	if b.OK(err) && len(info) == 0 {
		b.Call("INFO") // which tells a reply of the wrong type from a section that the server lacks
	}
	return info
}

// Field reads a number that the server must report.
func (b *Bench) Field(info serverinfo.Info, name string) float64 {
	number, reported := info.Float(name)
	if !reported {
		b.OK(fmt.Errorf("INFO %s %w", name, ErrNotReported))
	}
	return number
}

// MemoryIn reads the memory that counts against the limit.
func (b *Bench) MemoryIn(info serverinfo.Info) float64 {
	memory, reported := info.Memory()
	if !reported || memory.Used <= 0 {
		b.OK(fmt.Errorf("INFO used_memory %w", ErrNotReported))
	}
	return float64(memory.Used)
}

// UsedMemory is MemoryIn, now.
func (b *Bench) UsedMemory() float64 { return b.MemoryIn(b.Info("memory")) }

// SettledMemory waits for the server's housekeeping, which shrinks an emptied
// hash table and finishes growing a full one.
func (b *Bench) SettledMemory() float64 {
	const hz, mostLooks, steadyBytes = 100, 40, 2048
	b.TrySet("hz", strconv.Itoa(hz))
	b.Sleep(110 * time.Millisecond) // the tick that was already due
	used := b.UsedMemory()
	for range mostLooks {
		before := used
		b.Sleep(3 * time.Second / hz)
		used = b.UsedMemory()
		if math.Abs(used-before) < steadyBytes {
			break
		}
	}
	return used
}

// CPUMillis reads the time that the server has run.
func (b *Bench) CPUMillis(info serverinfo.Info) float64 {
	return 1000 * (b.Field(info, "used_cpu_user") + b.Field(info, "used_cpu_sys"))
}

// ServerTime reads the server's clock, which decides deadlines and decay.
func (b *Bench) ServerTime() time.Time {
	reply := b.Call("TIME")
	if !b.OK() {
		return time.Time{}
	}
	seconds, secondsErr := strconv.ParseInt(reply.Elems[0].Text, 10, 64)
	micros, microsErr := strconv.ParseInt(reply.Elems[1].Text, 10, 64)
	b.OK(secondsErr, microsErr)
	return time.Unix(seconds, 1000*micros)
}

// Sleep ends early if the run is interrupted.
func (b *Bench) Sleep(d time.Duration) {
	if b.OK() {
		b.Err = interrupt.Sleep(b.Ctx, d)
	}
}

// Milliseconds keeps the fraction.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
