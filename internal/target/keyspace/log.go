package keyspace

import (
	"bytes"
	"context"
	"iter"
	"strconv"
	"sync"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// A Log holds the names of the keys that were written on detached sockets, so that they can be
// deleted where there is no SCAN. It is safe for concurrent use.
type Log struct {
	marker []byte // a line's end, and the prefix

	mu sync.Mutex
	// Names that differ only in their last two digits share an entry, with a bit for each.
	stems map[string]*[2]uint64
}

// wholeName is the bit of a name that does not end in two digits.
const wholeName = 100

// NewLog returns nil if the run's keys can be found without one. Otherwise every
// write on every detached socket must go into some log.
func (k *Own) NewLog(ctx context.Context) *Log {
	if k.Rules.Disposable || k.CanScan(ctx) {
		return nil
	}
	log := &Log{marker: []byte("\r\n" + k.Prefix), stems: map[string]*[2]uint64{}}
	k.footprint.addLog(log)
	return log
}

// CanScan reports whether keys can be found by their prefix. It asks only once.
func (k *Own) CanScan(ctx context.Context) bool {
	k.scanAsked.Do(func() { k.scanRefused = resp.IsServerError(k.Deployment.Send(ctx, smallestScan...)) })
	return !k.scanRefused
}

var smallestScan = []string{"SCAN", "0", "MATCH", "*", "COUNT", "1"}

// Note takes the names from whole commands in RESP: every word that starts with the run's prefix.
func (l *Log) Note(commands []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := bytes.Index(commands, l.marker); at >= 0; at = bytes.Index(commands, l.marker) {
		length := 0
		for _, digit := range commands[bytes.LastIndexByte(commands[:at], '$')+1 : at] {
			length = 10*length + int(digit-'0')
		}
		commands = commands[at+len("\r\n"):]
		if length >= 0 && length <= len(commands) { // or else the marker was inside a value
			l.add(commands[:length])
		}
	}
}

func (l *Log) add(name []byte) {
	bit := wholeName
	if n := len(name); n >= 2 && name[n-2]-'0' < 10 && name[n-1]-'0' < 10 {
		name, bit = name[:n-2], int(name[n-2]-'0')*10+int(name[n-1]-'0')
	}
	bits := l.stems[string(name)]
	if bits == nil {
		bits = new([2]uint64)
		l.stems[string(name)] = bits
	}
	bits[bit/64] |= 1 << (bit % 64)
}

// batches yields the names, about keyBatch at a time.
func (l *Log) batches() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		var names []string
		for stem, bits := range l.stems {
			for bit := range wholeName + 1 {
				switch {
				case bits[bit/64]&(1<<(bit%64)) == 0:
				case bit == wholeName:
					names = append(names, stem)
				default:
					names = append(names, stem+strconv.Itoa(bit/10)+strconv.Itoa(bit%10))
				}
			}
			if len(names) >= keyBatch {
				if !yield(names) {
					return
				}
				names = names[:0]
			}
		}
		yield(names)
	}
}

func (l *Log) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.stems)
}
