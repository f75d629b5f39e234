package workloads

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

// interpret turns the command that has been parsed into accesses.
func (m *monitorReader) interpret(line []byte, now time.Duration) ([]access, error) {
	name := appendUpper(m.words[0][:0], m.words[0])
	spec, known := commandSpecs[string(name)]
	if !known || spec.op == unmodelled {
		if !showsInOtherLines(name) {
			m.leaveOut(name, 1)
		}
		return nil, nil
	}
	if len(m.words) <= spec.least {
		return nil, m.otherLine(line) // a server shows no such command, so it was cut between two words
	}
	if string(name) == "SET" { // so that shapeOf need not copy them
		for _, option := range m.words[3:] {
			appendUpper(option[:0], option)
		}
	}
	s := shapeOf(spec, m.words, m.ops)
	m.ops = s.ops
	ttl, valid := m.ttl(s)
	if !valid || spec.layout == pairedKeys && len(m.words)%2 == 0 {
		m.leaveOut(append(slices.Clip(name), " (invalid)"...), 1)
		return nil, nil
	}
	if s.deadline > 0 && ttl <= 0 {
		s.ops[len(s.ops)-1] = Delete
	}
	m.accesses = m.accesses[:0]
	for i := 1; i < len(m.words) && (i == 1 || spec.layout != firstKey); i++ {
		if !spec.layout.isKey(i, 0) {
			continue
		}
		if m.sizes[i] > maxKeySize {
			return nil, m.faultf("%w", errLongKey)
		}
		for _, op := range s.ops {
			m.accesses = append(m.accesses, access{})
			a := &m.accesses[len(m.accesses)-1]
			a.Time, a.KeySize, a.DB, a.Op, a.name, a.client = now, uint16(m.sizes[i]), m.db, op, m.words[i], m.client
			m.describe(a, &s, i, ttl)
		}
	}
	return m.accesses, nil
}

// showsInOtherLines knows the commands whose whole effect the capture shows elsewhere.
func showsInOtherLines(name []byte) bool {
	switch string(name) {
	case "SELECT", "MULTI", "EXEC", "EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO":
		return true
	}
	return false
}

// ttl is not above 0 for a deadline that has passed. It is not valid if the server refuses it.
func (m *monitorReader) ttl(s shape) (ttl time.Duration, valid bool) {
	if s.deadline == 0 {
		return 0, true
	}
	digits, negative := bytes.CutPrefix(m.words[s.deadline], []byte("-"))
	amount, valid := parseWhole(digits)
	if negative || amount == 0 {
		return 0, valid && bytes.Contains(m.words[0], []byte("EXPIRE"))
	}
	millis := int64(min(amount, 1<<50))
	if s.seconds {
		millis *= 1000
	}
	if s.absolute {
		millis -= m.stamp / int64(time.Millisecond)
	}
	return time.Duration(max(min(millis, maxTime.Milliseconds()), 0)) * time.Millisecond, valid
}

// describe completes an access to the key that is word i.
func (m *monitorReader) describe(a *access, s *shape, i int, ttl time.Duration) {
	if last := s.ops[len(s.ops)-1]; len(s.ops) > 1 && last != Expire && last != Persist {
		a.outcome = outcomeUnused
	}
	switch {
	case a.Op == Read, a.Op == Delete, a.Op == Persist:
	case a.Op == Expire:
		a.TTL = ttl
		for _, option := range m.words[s.deadline+1:] {
			a.condition |= expireOptions[string(appendUpper(option[:0], option))]
		}
	case s.value > 0:
		a.TTL, a.sizing, a.ValueSize = ttl, sizeWhole, uint32(m.sizes[s.value+i-1])
	default:
		var size int
		a.sizing, size = m.edit()
		a.ValueSize = uint32(min(size, maxValueSize))
	}
}

var expireOptions = map[string]expireCondition{"NX": ifNoDeadline, "XX": ifDeadline, "GT": ifLater, "LT": ifSooner}

// counterSize is the size of a value that is known only to be a number.
const counterSize = 8

// edit returns what a command that changes part of a value shows of its size.
func (m *monitorReader) edit() (sizing, int) {
	offset := func() int {
		n, _ := parseWhole(m.words[2])
		return int(min(n, 8*maxValueSize))
	}
	switch string(m.words[0]) {
	case "INCR", "DECR", "INCRBY", "DECRBY", "INCRBYFLOAT":
		return sizeAtLeast, counterSize
	case "APPEND":
		return sizeAppended, m.sizes[2]
	case "SETRANGE":
		return sizeAtLeast, offset() + m.sizes[3]
	case "SETBIT":
		return sizeAtLeast, offset()/8 + 1
	case "HSET", "HMSET", "HSETNX", "HINCRBY", "HINCRBYFLOAT":
		return sizeMembers, m.newMembers(2, 2, 0)
	case "SADD":
		return sizeMembers, m.newMembers(2, 1, 0)
	case "ZADD", "ZINCRBY":
		first := 2
		for first < len(m.words) && isZaddOption(m.words[first]) {
			first++
		}
		return sizeMembers, m.newMembers(first, 2, 1)
	}
	m.note("A value that a command such as LPUSH, XADD or JSON.SET edits counts as a string as long as its largest single write, which may be too little.")
	total := 0
	for _, size := range m.sizes[2:] {
		total += size
	}
	return sizeAtLeast, total
}

func isZaddOption(word []byte) bool {
	switch string(appendUpper(word[:0], word)) {
	case "NX", "XX", "GT", "LT", "CH", "INCR":
		return true
	}
	return false
}

// maxMembers bounds the memory that telling members apart takes.
const maxMembers = 3_000_000

// newMembers adds up the members that the key has not had before. They start at
// word first and take width words each, of which the one at offset is the name.
func (m *monitorReader) newMembers(first, width, offset int) (total int) {
	m.note("A hash, set or sorted set counts as a string as long as all the members that the capture gives it, without the server's cost for each member.")
	m.member = binary.AppendUvarint(m.member[:0], uint64(len(m.words[1]))<<16|uint64(m.db))
	m.member = append(m.member, m.words[1]...)
	for i, key := first, len(m.member); i+width <= len(m.words); i += width {
		if m.memberCount == maxMembers {
			m.note("Collections stop growing after 3 million members in all.")
			break
		}
		m.member = append(m.member[:key], m.words[i+offset]...)
		if m.members.ID(m.member, m.memberCount) == m.memberCount {
			m.memberCount++
			for _, size := range m.sizes[i : i+width] {
				total += size
			}
		}
	}
	return total
}
