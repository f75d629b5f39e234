package reference

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/reference/internal/dict"
)

// hash is the value of a hash. Its fields may have deadlines, which do not
// make the key a candidate for a volatile policy.
type hash struct {
	fields dict.Dict[*field]
	size   memory.Hash
	key    *object
}

type field struct {
	name, value string
	deadline    int64 // Unix ms; 0 for none
	hash        *hash
	timer       int // position in fieldTimers, if it has a deadline
}

func (f *field) stale(now int64) bool { return f.deadline != 0 && now > f.deadline }

func (h *hash) typeName() string { return "hash" }
func (h *hash) count() int       { return h.fields.Len() }
func (h *hash) memory() int64    { return h.size.Bytes() }
func (h *hash) encoding() string { return h.size.Encoding() }

func (h *hash) clone() collection {
	twin := &hash{size: h.size}
	for name, f := range h.fields.All() {
		twin.fields.Add(name, &field{name: name, value: f.value, deadline: f.deadline, hash: twin})
	}
	return twin
}

// field returns nil for a missing field. It may return an expired one.
func (h *hash) field(name []byte) *field {
	f, _ := h.fields.Get(name)
	return f
}

// put sets a field's value, and leaves any deadline in place.
func (h *hash) put(name []byte, value string) *field {
	f := h.field(name)
	if f == nil {
		f = &field{name: string(name), hash: h}
		h.fields.Add(f.name, f)
		h.size.Add(memory.Text(f.name), memory.Text(value))
	} else {
		h.size.Replace(memory.Text(f.name), memory.Text(f.value), memory.Text(value))
	}
	f.value = value
	return f
}

// ordered returns the fields as Redis lists them: in a small hash, those with
// deadlines come first, by deadline, and among equals the last one set.
func (h *hash) ordered() []*field {
	var volatile, rest []*field
	for _, f := range h.fields.All() {
		if f.deadline != 0 && h.size.Packed() {
			volatile = append(volatile, f)
		} else {
			rest = append(rest, f)
		}
	}
	slices.Reverse(volatile)
	slices.SortStableFunc(volatile, func(a, b *field) int { return cmp.Compare(a.deadline, b.deadline) })
	return append(volatile, rest...)
}

func (h *hash) scan(cursor uint64, count int) (names []string, next uint64) {
	if !h.size.Packed() {
		return h.fields.Scan(cursor, count)
	}
	for _, f := range h.ordered() {
		names = append(names, f.name)
	}
	return names, 0
}

func (h *hash) appendEntry(texts []string, name string, now int64) []string {
	if f := h.field([]byte(name)); !f.stale(now) {
		return append(texts, name, f.value)
	}
	return texts
}

// fieldTimers is a heap of every field that has a deadline, earliest first.
type fieldTimers []*field

func (t fieldTimers) Len() int           { return len(t) }
func (t fieldTimers) Less(i, j int) bool { return t[i].deadline < t[j].deadline }

func (t fieldTimers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = i, j
}

func (t *fieldTimers) Push(x any) {
	f := x.(*field)
	f.timer, *t = len(*t), append(*t, f)
}

func (t *fieldTimers) Pop() any {
	*t = slices.Delete(*t, len(*t)-1, len(*t))
	return nil
}

func (t fieldTimers) earliest() int64 {
	if len(t) == 0 {
		return math.MaxInt64
	}
	return t[0].deadline
}

// startFieldTimers follows the insertion of a key.
func (e *Engine) startFieldTimers(o *object) {
	h, isHash := o.items.(*hash)
	if !isHash {
		return
	}
	h.key = o
	if h.size.Volatile > 0 {
		o.db.volatileHashes++
		for _, f := range h.fields.All() {
			if f.deadline != 0 {
				heap.Push(&e.fieldTimers, f)
			}
		}
	}
}

// stopFieldTimers comes before a key loses its value. The fields keep their
// deadlines, for the value may be on its way to another key.
func (e *Engine) stopFieldTimers(o *object) {
	if h, isHash := o.items.(*hash); isHash && h.size.Volatile > 0 {
		o.db.volatileHashes--
		for _, f := range h.fields.All() {
			if f.deadline != 0 {
				heap.Remove(&e.fieldTimers, f.timer)
			}
		}
	}
}

// setFieldDeadline takes 0 for none.
func (e *Engine) setFieldDeadline(f *field, deadline int64) {
	if f.deadline == 0 && deadline == 0 {
		return
	}
	h := f.hash
	h.key.db.volatileHashes -= min(h.size.Volatile, 1)
	if f.deadline != 0 {
		heap.Remove(&e.fieldTimers, f.timer)
		h.size.Volatile--
	}
	f.deadline = deadline
	if deadline != 0 {
		heap.Push(&e.fieldTimers, f)
		h.size.Volatile++
	}
	h.key.db.volatileHashes += min(h.size.Volatile, 1)
	if h.size.Packed() {
		h.fields.Delete([]byte(f.name))
		h.fields.Add(f.name, f)
	}
}

func (e *Engine) removeField(f *field) {
	e.setFieldDeadline(f, 0)
	f.hash.fields.Delete([]byte(f.name))
	f.hash.size.Remove(memory.Text(f.name), memory.Text(f.value))
}

// expireField is removeField for a field whose time is up.
func (e *Engine) expireField(f *field) {
	e.removeField(f)
	e.stats.expiredFields++
}

// fieldsPerSecond bounds the active expiry of fields, as on Redis.
const fieldsPerSecond = 10_000

// expireDueFields is the active cycle of fields. A backlog raises its pace, up
// to 32 times.
func (e *Engine) expireDueFields() {
	if e.settings.cache.Expiry == cache.LazyOnly {
		return
	}
	var shrunk []*object
	seen := map[*hash]bool{}
	quota := fieldsPerSecond / e.hz() * min(max(e.fieldStreak/fieldsPerSecond, 1), 32)
	for ; quota > 0 && e.fieldTimers.earliest() < e.now; quota-- {
		f := e.fieldTimers[0]
		if !seen[f.hash] {
			seen[f.hash], shrunk = true, append(shrunk, f.hash.key)
		}
		e.expireField(f)
		e.stats.expiredFieldsActive++
		e.fieldStreak++
	}
	if quota > 0 {
		e.fieldStreak = 0
	}
	for _, o := range shrunk {
		e.notify(eventHash, "hexpired", o.db, o.name)
		e.settle(o, nil)
	}
}
