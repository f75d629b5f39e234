package workloads

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/workloads/internal/intern"
)

// A keyList reads one key a line.
type keyList struct {
	*trace
	ids  *intern.Table
	pace metronome
}

var (
	plainNumber = regexp.MustCompile(`^[\s"]*-?\d[\d.,]*[\s"]*$`)
	// A spreadsheet shows a long number in this way, and then saves what it shows.
	roundedNumber = regexp.MustCompile(`^[\s"]*\d([.,]\d+)?E\+\d\d[\s"]*$`)
)

func roundedKeyError(key string) error {
	return fmt.Errorf("the key %s is a number that a spreadsheet has rounded, so different keys may look the same: export the column as text", show(key))
}

// newKeyList takes every line for a key if the user has chosen the format.
func newKeyList(t *trace, head []headLine, chosen bool) (*keyList, error) {
	k := &keyList{trace: t, ids: intern.New(), pace: newMetronome(t.rate())}
	if chosen {
		if _, found := findHeader(head, nil); found || mostlyDivided(head) {
			t.assume("Each whole line is one key, as --trace-format says, though the file looks like a table.")
		}
		return k, nil
	}
	if i := slices.IndexFunc(head, func(l headLine) bool { return roundedNumber.MatchString(l.text) }); i >= 0 {
		return nil, t.fault(head[i].number, roundedKeyError(head[i].text))
	}
	t.skipTitle(head, firstKeyLine(head))
	return k, nil
}

// firstKeyLine passes over a title: words above keys that have no spaces, or text above numbers.
func firstKeyLine(head []headLine) int {
	const enough = 10 // keys, to tell what keys look like
	first := 0
	for _, isTitle := range []func(string) bool{
		func(text string) bool { return strings.Contains(strings.TrimSpace(text), " ") },
		func(text string) bool { return !plainNumber.MatchString(text) },
	} {
		end := first
		for end < min(len(head), maxTitleLines) && isTitle(head[end].text) {
			end++
		}
		if end == first || end == len(head) {
			continue
		}
		apart := head[end].number > head[end-1].number+1 || strings.HasPrefix(head[first].text, "# ")
		if (apart || len(head)-end >= enough) && !slices.ContainsFunc(head[end:], func(l headLine) bool { return isTitle(l.text) }) {
			first = end
		}
	}
	if len(head) == 0 {
		return -1
	}
	return first
}

func (k *keyList) read(batch []Request) (n int, err error) {
	for {
		if n += k.readPlain(batch[n:]); n == len(batch) {
			return n, nil
		}
		line, err := k.lines.next()
		if err != nil {
			return n, err
		}
		if isEmptyRow(line) {
			continue
		}
		key := bytes.TrimSpace(line)
		if len(key) > 2 && key[0] == '"' && key[len(key)-1] == '"' {
			key = key[1 : len(key)-1]
		}
		if len(key) > maxKeySize {
			return n, k.faultf("%w", errLongKey)
		}
		k.fill(&batch[n], key)
		n++
	}
}

var errLongKey = fmt.Errorf("a key is longer than %d bytes", maxKeySize)

// readPlain reads the lines in the buffer, up to the first that needs any care.
func (k *keyList) readPlain(batch []Request) (n int) {
	text, eol := k.lines.unread, k.lines.eol
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ends := uint64(eol) * ones; n < len(batch) && len(text) >= 16; n++ {
		// Most keys end within two words, which are quicker to search than to call for.
		a, b := binary.LittleEndian.Uint64(text)^ends, binary.LittleEndian.Uint64(text[8:])^ends
		end := bits.TrailingZeros64((a-ones)&^a&highs) / 8
		if end += bits.TrailingZeros64((b-ones)&^b&highs) / 8 * (end / 8); end == 16 {
			end = bytes.IndexByte(text, eol)
		}
		if end < 1 || end > maxKeySize {
			break
		}
		key := text[:end]
		if end > 1 && key[end-1] == '\r' {
			key = key[:end-1]
		}
		if first, last := key[0], key[len(key)-1]; first-'-' > '~'-'-' || first == ';' || last-'!' > '~'-'!' {
			break
		}
		k.fill(&batch[n], key)
		text = text[end+1:]
	}
	k.lines.unread = text
	k.lines.number += n
	return n
}

func (k *keyList) fill(r *Request, key []byte) {
	id := k.ids.ID(key, k.keys)
	if id == k.keys {
		k.keys++
	}
	r.Time, r.TTL, r.Key, r.ValueSize = k.pace.next(), 0, id, k.valueSize()
	r.KeySize, r.DB, r.Op, r.Fill = uint16(len(key)), 0, Read, true
}

func (k *keyList) assumptions() []string { return nil }
