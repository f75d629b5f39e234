package verbatim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/evictbench/evictbench/workloads"
)

// MONITOR shows no replies, so whether a key was there when the capture began is told from what the application
// did next. Where it fills its misses, a write right after a key's first read shows a miss, and none shows a hit.

// habits are what a capture shows of one pattern of keys.
type habits struct {
	values, bytes int64 // of the strings that are written
	// first are the first reads of keys that are not yet written, and stored all reads of keys that are surely there.
	first, stored readCount
	// reads and writes count all uses. A write is one that can make a key.
	reads, writes int64
}

// A readCount is some reads, and those of them whose key's next use was a write.
type readCount struct{ reads, followed int64 }

func (r readCount) plus(other readCount) readCount {
	return readCount{r.reads + other.reads, r.followed + other.followed}
}

func (r readCount) share() float64 { return float64(r.followed) / float64(max(r.reads, 1)) }

func (r *readCount) add(followed bool) {
	if r.reads++; followed {
		r.followed++
	}
}

func (h habits) Plus(other habits) habits {
	return habits{h.values + other.values, h.bytes + other.bytes, h.first.plus(other.first), h.stored.plus(other.stored), h.reads + other.reads, h.writes + other.writes}
}

// fills reports whether a write follows a first read clearly more often than a sure hit.
// An application that writes whatever a read says, or that reads and writes apart, does both alike.
func (h *habits) fills() bool {
	afterHit := h.stored.share()
	return h.first.share() > afterHit+min(afterHit, 0.25)
}

// pushed reports whether keys are made by writes that no read asks for, more often than they are read, as feeds are.
// A read then often finds nothing, and the application does the same whether or not it did.
func (h *habits) pushed() bool { return h.writes > h.reads && h.first.share() <= 0.5 && !h.fills() }

// missed reports whether a key's first read was a miss, given that a fill takes at most longest.
func (h *habits) missed(key *earlyKey, longest time.Duration) bool {
	// Where most first reads miss, one write after a few reads is a fill too: the other clients waited for it.
	const mostWaiting = 64
	return h.fills() && (key.filled(longest) || h.first.share() > 0.5 && key.fillDelay <= longest && key.reads <= mostWaiting)
}

// settle returns the keys that were there when the capture began, counts the reads of those that may have been, and says how it knows.
func (h *history) settle(o Options) (there []earlyKey, doubtfulReads int64, caveats []string) {
	if len(h.early) == 0 {
		return nil, 0, nil
	}
	// A short capture cannot tell a slow fill from a later update.
	longest := min(max(h.end/20, 2*time.Second), time.Minute)
	habitsOf := h.habitsByKey(longest)
	if !o.Warm && h.beganEmpty(habitsOf, longest) {
		return nil, 0, []string{"a capture has no replies, but a write follows nearly every first read of a key in this one, so its server is taken to have " +
			"been empty: if it was not, --preload writes the keys that are read and not then written"}
	}
	early := len(h.early)
	for i, habit := range habitsOf {
		const defaultValueSize = 100
		key := h.early[i]
		key.valueSize = int32(cmp.Or(o.ValueSize, int(habit.bytes/max(habit.values, 1)), defaultValueSize))
		switch {
		case habit.missed(&key, longest), !key.valueRead && !habit.fills(), key.write("", func() string { return "" }) == nil:
		case habit.pushed() && !o.Warm:
			doubtfulReads += int64(key.reads)
		default:
			there = append(there, key)
		}
	}
	return there, doubtfulReads, []string{fmt.Sprintf("a capture has no replies, so its hits are inferred from the writes that follow its reads: of the %d keys that it reads "+
		"before it writes them, %d are taken to have been there. If its server was empty, give --preload=false", early, len(there))}
}

// beganEmpty reports whether a cache whose keys are read again had hardly any at first, and whether that cache is most of what is read.
func (h *history) beganEmpty(habitsOf []*habits, longestFill time.Duration) bool {
	var inCaches, all readCount
	var readAgain int64
	for i, habit := range habitsOf {
		key := &h.early[i]
		if all.add(key.fillDelay <= longestFill); habit.fills() {
			inCaches.add(habit.missed(key, longestFill))
			readAgain = max(readAgain, habit.stored.reads)
		}
	}
	return inCaches.reads >= 100 && inCaches.share() >= 0.99 && readAgain >= 20 && all.share() >= 0.9
}

// habitsByKey returns those of each early key's pattern.
func (h *history) habitsByKey(longestFill time.Duration) []*habits {
	groups, grouping := h.patterns.Settle()
	byPattern := map[string]*habits{}
	for _, g := range groups {
		byPattern[g.Pattern] = &g.Sum
	}
	habitsOf := make([]*habits, len(h.early))
	for i := range h.early {
		key := &h.early[i]
		pattern := grouping.Pattern(key.name)
		if byPattern[pattern] == nil {
			byPattern[pattern] = &habits{}
		}
		habitsOf[i] = byPattern[pattern]
		habitsOf[i].first.add(key.filled(longestFill))
	}
	return habitsOf
}

// Preload returns the writes of part index, of count, of the keys that were there when the capture began.
// A string is as long as those of its pattern are on average, and a collection has the members that are asked for, or one.
func (p *Plan) Preload(index, count int) iter.Seq[Call] {
	return func(yield func(Call) bool) {
		for i := index; i < len(p.preload); i += count {
			key, values := &p.preload[i], uint64(i)<<32
			value := func() string {
				if values++; key.numeric {
					return "1"
				}
				return workloads.Value(values, int(key.valueSize))
			}
			name := prefixIn(p.prefix, key.db) + key.name
			call := Call{Command: p.index[preloadKind], Key: []byte(name)}
			if call.add(key.write(name, value)...); !yield(call) {
				return
			}
		}
	}
}

// Preloaded counts the keys of Preload.
func (p *Plan) Preloaded() int64 { return int64(len(p.preload)) }

// write returns nil for a type that it cannot make.
func (k *earlyKey) write(name string, value func() string) []string {
	members := k.members
	if len(members) == 0 {
		members = []string{"preloaded"}
	}
	withEach := func(command string, words func(member string) []string) []string {
		all := []string{command, name}
		for _, member := range members {
			all = append(all, words(member)...)
		}
		return all
	}
	switch k.group {
	case "", "string", "bitmap":
		return []string{"SET", name, value()}
	case "hash":
		return withEach("HSET", func(member string) []string { return []string{member, value()} })
	case "list":
		return []string{"RPUSH", name, value()}
	case "set":
		return slices.Concat([]string{"SADD", name}, members)
	case "sorted-set", "geo":
		return withEach("ZADD", func(member string) []string { return []string{"0", member} })
	case "stream":
		return []string{"XADD", name, "0-1", members[0], value()}
	case "hyperloglog":
		return []string{"PFADD", name, members[0]}
	}
	return nil
}
