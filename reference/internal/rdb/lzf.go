package rdb

// In LZF, each control byte starts either a run of literal bytes or a copy of
// earlier output.
const (
	longestLiteral = 32
	longestCopy    = 264
	farthestCopy   = 1 << 13
	// shortestPacked is the size from which Redis tries to compress a string.
	shortestPacked = 21
)

// compress makes the choices that Redis's compressor makes, so that a payload
// has the same bytes: it remembers the last place of each three bytes, by
// hash, and takes the first repeat that it sees. It reports whether
// Redis would find the result worth using.
func compress(text []byte) (packed []byte, worthwhile bool) {
	lastSeen := make([]int32, 1<<16)
	note := func(at int) (earlier int) {
		h := uint32(text[at])<<16 | uint32(text[at+1])<<8 | uint32(text[at+2])
		slot := &lastSeen[uint16(h>>8-5*h)]
		earlier, *slot = int(*slot), int32(at)
		return earlier
	}
	at, written := 0, 0
	for at+2 < len(text) {
		earlier := note(at)
		length := repeatLength(text, earlier, at)
		if length == 0 {
			at++
			continue
		}
		packed = appendCopy(appendLiterals(packed, text[written:at]), at-earlier, length)
		if at += length; at+2 < len(text) {
			note(at - 2)
			note(at - 1)
		}
		written = at
	}
	packed = appendLiterals(packed, text[written:])
	leastSaving := [...]int{8, 6, 5}[len(text)-at] // by the bytes that were too few to match
	return packed, len(text)-len(packed) >= leastSaving
}

// repeatLength returns 0 unless a copy from earlier may stand at at. A copy
// mostly stops short of the last two bytes.
func repeatLength(text []byte, earlier, at int) int {
	if earlier == 0 || at-earlier > farthestCopy || [3]byte(text[earlier:]) != [3]byte(text[at:]) {
		return 0
	}
	limit := min(len(text)-at-2, longestCopy)
	if limit > 16 {
		limit = max(limit, 19)
	}
	length := 3
	for length < limit && text[earlier+length] == text[at+length] {
		length++
	}
	return length
}

func appendLiterals(packed, text []byte) []byte {
	for len(text) > 0 {
		n := min(len(text), longestLiteral)
		packed, text = append(append(packed, byte(n-1)), text[:n]...), text[n:]
	}
	return packed
}

func appendCopy(packed []byte, back, length int) []byte {
	back, count := back-1, length-2
	if packed = append(packed, byte(min(count, 7)<<5|back>>8)); count >= 7 {
		packed = append(packed, byte(count-7))
	}
	return append(packed, byte(back))
}

// expand undoes compress.
func expand(packed []byte, size int) (text []byte, ok bool) {
	in := input{rest: packed}
	for len(in.rest) > 0 && len(text) <= size {
		control := int(in.fixed(1)[0])
		count := control >> 5
		if count == 0 {
			text = append(text, in.take(control+1)...)
			continue
		}
		if count == 7 {
			count += int(in.fixed(1)[0])
		}
		back := (control&0x1f)<<8 + int(in.fixed(1)[0]) + 1
		if back > len(text) {
			return nil, false
		}
		for range count + 2 {
			text = append(text, text[len(text)-back])
		}
	}
	return text, !in.bad && len(text) == size
}
