package resp

import (
	"slices"
	"strings"
	"testing"
)

type skipped struct {
	kind          Kind
	nulls, values int64
	text          string
	end           int
}

func skipInPieces(stream string, size int) (replies []skipped, err error) {
	var s Skipper
	offset := 0
	for piece := range slices.Chunk([]byte(stream), size) {
		for len(piece) > 0 {
			n, done, err := s.Skip(piece)
			if err != nil {
				return replies, err
			}
			piece, offset = piece[n:], offset+n
			if !done {
				continue
			}
			reply := skipped{kind: s.Kind, nulls: s.Nulls, values: s.Values, end: offset}
			if s.Kind == Error {
				reply.text = string(s.Text)
			}
			replies = append(replies, reply)
		}
	}
	return replies, nil
}

func TestSkipperFindsTheSameRepliesHoweverTheStreamIsCut(t *testing.T) {
	var wire []byte
	var want []skipped
	for _, reply := range []struct {
		wire string
		want skipped
	}{
		{"+OK\r\n", skipped{kind: Simple, values: 1}},
		{"$-1\r\n", skipped{kind: Bulk, nulls: 1}},
		{"$12\r\n\r\n$1\r\n-ERR\r\n\r\n", skipped{kind: Bulk, values: 1}},
		{"$0\r\n\r\n", skipped{kind: Bulk, values: 1}},
		{"-MOVED 1 a:2\r\n", skipped{kind: Error, values: 1, text: "MOVED 1 a:2"}},
		{"*3\r\n$-1\r\n*2\r\n-ERR inner\r\n*0\r\n$1\r\nx\r\n", skipped{kind: Array, nulls: 1, values: 2}},
		{"*0\r\n", skipped{kind: Array}},
		{"*-1\r\n", skipped{kind: Array, nulls: 1}},
		{":-2\r\n", skipped{kind: Integer, values: 1}},
	} {
		wire = append(wire, reply.wire...)
		reply.want.end = len(wire)
		want = append(want, reply.want)
	}
	stream := string(wire)
	for size := 1; size <= len(stream); size++ {
		if got, err := skipInPieces(stream, size); err != nil || !slices.Equal(got, want) {
			t.Fatalf("in pieces of %d bytes: %v, %v; want %v", size, got, err, want)
		}
	}
}

func TestSkipStringsTakesOnlyWholeStrings(t *testing.T) {
	for _, size := range []int{1, 3, 100, 99_980, 100_000} {
		one := string(AppendBulk(nil, strings.Repeat("x", size)))
		for after, more := range map[string]int{
			"": 0, "$-1\r\n" + one: 0, "+OK\r\n" + one: 0, one[:len(one)-1]: 0, one[:len(one)-1] + "x": 0, "*" + one[1:]: 0,
			strings.Replace(one, "\n", "x", 1): 0, "$2\r\nab\r\n" + one: 2,
		} {
			stream, want := []byte(one+one+one+after), 3*len(one)
			if more > 0 {
				want = len(stream)
			}
			if used, count := new(Skipper).SkipStrings(stream, 9); used != want || count != 3+more {
				t.Errorf("3 strings of %d bytes and %.20q: it took %d in %d bytes", size, after, count, used)
			}
			if used, count := new(Skipper).SkipStrings(stream, 2); used != 2*len(one) || count != 2 {
				t.Errorf("at most 2 strings of %d bytes: it took %d in %d bytes", size, count, used)
			}
		}
	}
}

func TestSkipperRefusesWhatIsNotRESP(t *testing.T) {
	for _, stream := range []string{
		"HTTP/1.1 400", "$-2\r\n", "$1\r\nab\r\n", "$01\r\na\r\n", "$\r\n\r\n", "+OK\n", "*x\r\n",
		"$999999999999\r\n", "+" + strings.Repeat("a", MaxLineBytes+1),
	} {
		for _, size := range []int{1, len(stream)} {
			if got, err := skipInPieces(stream, size); err == nil {
				t.Errorf("%.20q in pieces of %d bytes = %v, want an error", stream, size, got)
			}
		}
	}
}
