package workloads

import (
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/workloads/internal/draw"
)

const (
	// drawnBytes is how much of a value is drawn. The rest is mixed from two pools, which is several times as fast.
	drawnBytes = 128
	poolBytes  = 128 << 10
	pieceBytes = 4 << 10
)

var pools = sync.OnceValue(func() (both *[2][poolBytes + pieceBytes]byte) {
	both = new([2][poolBytes + pieceBytes]byte)
	for i := range both {
		fillRandomly(both[i][:], uint64(draw.New(0, uint64(i))))
	}
	return both
})

// AppendValue appends the made-up value that an id stands for. It is random bytes that no
// other id shares, so a server gains nothing by compressing values or by sharing them.
// A shorter value of an id is the start of a longer one.
func AppendValue(dst []byte, id uint64, size int) []byte {
	if size == 0 {
		return dst
	}
	start := len(dst)
	dst = slices.Grow(dst, size)[:start+size]
	seed := draw.Rand(id)
	fillRandomly(dst[start:start+min(size, drawnBytes)], seed.Uint64())
	if size > drawnBytes {
		fillFromPools(dst[start+drawnBytes:], seed)
	}
	// No digit, sign or space has this bit, and a server stores a number in less room.
	dst[start] |= 0x40
	return dst
}

// Value is AppendValue as a string.
func Value(id uint64, size int) string { return string(AppendValue(nil, id, size)) }

// fillRandomly is wyrand, which takes one multiplication for eight bytes.
func fillRandomly(dst []byte, state uint64) {
	next := func() uint64 {
		state += 0xa0761d6478bd642f
		high, low := bits.Mul64(state, state^0xe7037ed1a0b428db)
		return high ^ low
	}
	for ; len(dst) > 32; dst = dst[32:] {
		binary.LittleEndian.PutUint64(dst, next())
		binary.LittleEndian.PutUint64(dst[8:], next())
		binary.LittleEndian.PutUint64(dst[16:], next())
		binary.LittleEndian.PutUint64(dst[24:], next())
	}
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, next())
	}
	for i, last := 0, next(); i < len(dst); i, last = i+1, last>>8 {
		dst[i] = byte(last)
	}
}

// fillFromPools makes each piece the XOR of a stretch of each pool. Two pieces have bytes in
// common only if their stretches overlap at the same distance, about once in 3 million pairs.
func fillFromPools(dst []byte, places draw.Rand) {
	for from := pools(); len(dst) > 0; {
		size, both := uint64(min(len(dst), pieceBytes)), places.Uint64()
		first, second := both%poolBytes, both>>32%poolBytes
		dst = dst[subtle.XORBytes(dst, from[0][first:first+size], from[1][second:second+size]):]
	}
}

// appendValue appends the $value of a call's present key. The source is the call's own, and is drawn from.
func (f *form) appendValue(dst []byte, call *Call, source *draw.Rand) []byte {
	id := call.Key ^ f.valueSalt
	if f.freshValues {
		id ^= source.Uint64()
	}
	return AppendValue(dst, id, int(call.ValueSize))
}

// comparesValues reports whether one of the group's commands may look for a $value that another
// wrote. Each key then has one value. Otherwise every write has a new one, or a list would hold one many times.
func (g *group) comparesValues() bool {
	return slices.ContainsFunc(append(slices.Clone(g.commands), g.store), func(c *command) bool {
		return slices.ContainsFunc(c.plain(), (*command).comparesValue)
	})
}

func (c *command) comparesValue() bool {
	at := slices.IndexFunc(c.args, func(a arg) bool { return a.kind == valueArg })
	if at < 0 {
		return false
	}
	row := commands.Lookup(c.name)
	if !row.Is(commands.Grows) {
		return true
	}
	switch row.Group {
	case "string":
		return slices.ContainsFunc(c.args, func(a arg) bool { return strings.EqualFold(a.text, "IFEQ") || strings.EqualFold(a.text, "IFNE") })
	case "hash":
		return c.args[at-1].kind == keyArg // it names the field
	case "list":
		return c.name == "LINSERT"
	default:
		return row.Group != "stream"
	}
}
