package workloads

import (
	"encoding/binary"
	"slices"
	"strings"
)

// keyHead returns what comes before the number in the group's key names.
func (g *group) keyHead(prefix string) string {
	head := prefix + g.name + ":"
	return head + strings.Repeat("0", max(g.keySize-len(head)-g.keyDigits(), 0))
}

func (g *group) keyDigits() int { return countDigits(g.pattern.highest()) }

func countDigits(n uint64) int {
	digits := 1
	for ; n >= 10; n /= 10 {
		digits++
	}
	return digits
}

// putDigits fills dst with the last digits of n. No branch depends on n, since it would be mispredicted.
func putDigits(dst []byte, n uint64) {
	for ; len(dst) >= 2; dst, n = dst[:len(dst)-2], n/100 {
		binary.BigEndian.PutUint16(dst[len(dst)-2:], digitPairs[n%100])
	}
	if len(dst) == 1 {
		dst[0] = byte('0' + n%10)
	}
}

var digitPairs = func() (pairs [100]uint16) {
	for n := range uint16(len(pairs)) {
		pairs[n] = ('0'+n/10)<<8 | ('0' + n%10)
	}
	return pairs
}()

func appendPadded(dst []byte, n uint64, width int) []byte {
	dst = slices.Grow(dst, width)[:len(dst)+width]
	putDigits(dst[len(dst)-width:], n)
	return dst
}
