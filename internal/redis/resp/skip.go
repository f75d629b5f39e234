package resp

import (
	"bytes"
	"encoding/binary"
)

// Skipper finds where each RESP2 reply ends, in a stream that arrives in
// pieces of any size. It keeps no reply, and allocates only for a line that
// is split between pieces. The zero value is ready.
type Skipper struct {
	// Kind is the type of the reply that Skip last finished.
	Kind Kind
	// Nulls counts the nulls in that reply, and Values its other scalars.
	Nulls, Values int64
	// Text is its line if it was an error, until the next call.
	Text []byte
	// Inner is the first error inside it, if it is an array.
	Inner []byte

	valuesLeft int64  // in this reply, the one being read included
	bytesLeft  int64  // of the string being read, with its CRLF
	partial    []byte // a line whose end has not arrived
}

// Skip consumes data up to the end of one reply. It returns the number of
// bytes used, and whether the reply is complete.
func (s *Skipper) Skip(data []byte) (used int, done bool, err error) {
	if s.valuesLeft == 0 {
		if n := wholeString(data); n > 0 {
			s.Kind, s.Nulls, s.Values = Bulk, 0, 1
			return n, true, nil
		}
		s.valuesLeft, s.Kind, s.Nulls, s.Values, s.Inner = 1, 0, 0, 0, s.Inner[:0]
	}
	for used < len(data) && s.valuesLeft > 0 && err == nil {
		var n int
		if s.bytesLeft > 0 {
			n, err = s.body(data[used:])
		} else {
			n, err = s.line(data[used:])
		}
		used += n
	}
	return used, err == nil && s.valuesLeft == 0, err
}

// SkipStrings consumes up to most whole replies, for as long as each is a string that is not empty.
// It leaves the fields as they were.
func (s *Skipper) SkipStrings(data []byte, most int) (used, count int) {
	for s.valuesLeft == 0 && count < most {
		size := wholeString(data[used:])
		if size == 0 {
			break
		}
		first := data[used:]
		used, count = used+size, count+1
		// A string of the same length has the same header, which one comparison finds.
		if size < 8 || size > 99_999 {
			continue
		}
		mask := uint64(1)<<(8*(bytes.IndexByte(first, '\n')+1)) - 1
		header := binary.LittleEndian.Uint64(first) & mask
		for ; count < most && used+size <= len(data); used, count = used+size, count+1 {
			next := data[used : used+size]
			if binary.LittleEndian.Uint64(next)&mask != header || string(next[len(next)-2:]) != "\r\n" {
				break
			}
		}
	}
	return used, count
}

// wholeString is the fast path. It returns the length of a well-formed bulk
// string that lies wholly at the start of data, or else 0.
func wholeString(data []byte) int {
	if len(data) < 4 || data[0] != byte(Bulk) || data[1] == '0' {
		return 0
	}
	size, i := 0, 1
	for ; i < len(data) && i < 9 && data[i]-'0' <= 9; i++ {
		size = size*10 + int(data[i]-'0')
	}
	end := i + size + 4
	if i == 1 || end > len(data) || string(data[i:i+2]) != "\r\n" || string(data[end-2:end]) != "\r\n" {
		return 0
	}
	return end
}

func (s *Skipper) body(data []byte) (int, error) {
	if s.bytesLeft > 2 {
		n := min(s.bytesLeft-2, int64(len(data)))
		s.bytesLeft -= n
		return int(n), nil
	}
	if data[0] != "\r\n"[2-s.bytesLeft] {
		return 0, ProtocolError("string is longer than its stated length")
	}
	if s.bytesLeft--; s.bytesLeft == 0 {
		s.valuesLeft--
	}
	return 1, nil
}

func (s *Skipper) line(data []byte) (int, error) {
	if len(s.partial) == 0 {
		switch Kind(data[0]) {
		case Simple, Error, Integer, Bulk, Array:
		default:
			return 0, malformed("unknown reply type", data)
		}
	}
	end := bytes.IndexByte(data, '\n') + 1
	if end == 0 {
		if s.partial = append(s.partial, data...); len(s.partial) > MaxLineBytes {
			return 0, malformed("line over 64 KiB", s.partial)
		}
		return len(data), nil
	}
	line := data[:end]
	if len(s.partial) > 0 {
		line = append(s.partial, line...)
		s.partial = line[:0]
	}
	if line[len(line)-2] != '\r' {
		return 0, malformed("line without CRLF", line)
	}
	return end, s.header(line[:len(line)-2])
}

func (s *Skipper) header(line []byte) error {
	kind := Kind(line[0])
	if s.Kind == 0 {
		s.Kind, s.Text = kind, line[1:]
	} else if kind == Error && len(s.Inner) == 0 {
		s.Inner = append(s.Inner, line[1:]...)
	}
	if kind != Bulk && kind != Array {
		s.Values++
		s.valuesLeft--
		return nil
	}
	n, ok := ParseInt(line[1:])
	switch {
	case !ok || n < -1 || n > MaxBulkBytes:
		return malformed("bad length", line)
	case n == -1:
		s.Nulls++
		s.valuesLeft--
	case kind == Bulk:
		s.Values++
		s.bytesLeft = n + 2
	default:
		s.valuesLeft += n - 1
	}
	return nil
}
