package workloads

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/evictbench/evictbench/workloads/internal/intern"
)

// TraceOptions say how to read a trace. The zero value suits most.
type TraceOptions struct {
	Format    string            // one of TraceFormats; by default the name or first line decides
	Columns   map[string]string // for a table: key, time, op, size, ttl... to the file's own name for it
	TimeUnit  string            // of a table's times: s, ms, us or ns
	Rate      float64           // requests a second, for a trace without times; by default 10,000
	ValueSize int               // for a key whose size the trace does not give
	Requests  int64             // end after this many requests; 0 is the whole trace
	Literal   bool              // replay every write as it stands, and fill no miss
	Stdin     io.Reader         // what the path "-" reads; by default os.Stdin
}

// TraceFormats returns the values of TraceOptions.Format.
func TraceFormats() []string { return []string{"keys"} }

// OpenTrace opens a trace that is plain, gzip or zstd. Any error is an [*InputError].
func OpenTrace(path string, o TraceOptions) (*Stream, error) {
	file := io.NopCloser(cmp.Or[io.Reader](o.Stdin, os.Stdin))
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, inputError(path, 0, err)
		}
	}
	buffered := bufio.NewReader(file)
	var r io.Reader = buffered
	var err error
	if magic, _ := buffered.Peek(4); bytes.HasPrefix(magic, []byte("\x1f\x8b")) {
		r, err = gzip.NewReader(r)
	} else if string(magic) == "\x28\xb5\x2f\xfd" {
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		file.Close()
		return nil, inputError(path, 0, err)
	}
	return &Stream{closer: file, limit: o.Requests, source: &keyList{
		name: path, lines: bufio.NewScanner(withoutBOM(r)), ids: intern.New(),
		clock: newMetronome(cmp.Or(o.Rate, defaultRate)), size: uint32(cmp.Or(o.ValueSize, defaultValueSize)),
	}}, nil
}

type keyList struct {
	name  string
	lines *bufio.Scanner
	ids   *intern.Table
	keys  uint32
	clock metronome
	size  uint32
}

func (k *keyList) read(batch []Request) (n int, err error) {
	for n < len(batch) {
		if !k.lines.Scan() {
			if err := k.lines.Err(); err != nil {
				return n, inputError(k.name, 0, err)
			}
			return n, io.EOF
		}
		if key := bytes.TrimSpace(k.lines.Bytes()); len(key) > 0 {
			id := k.ids.ID(key, k.keys)
			if id == k.keys {
				k.keys++
			}
			batch[n] = Request{Time: k.clock.next(), Key: id, KeySize: uint16(len(key)), ValueSize: k.size, Fill: true}
			n++
		}
	}
	return n, nil
}

func (k *keyList) summary() Summary { return Summary{Name: k.name, Format: "keys", Keys: int(k.keys)} }
