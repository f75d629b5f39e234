package workloads

import "strings"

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

// putDigits writes n over the zeros that dst ends with.
func putDigits(dst []byte, n uint64) {
	for i := len(dst) - 1; n > 0; i-- {
		dst[i], n = byte('0'+n%10), n/10
	}
}

func appendPadded(dst []byte, n uint64, width int) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, width)...)
	for i := len(dst) - 1; i >= start; i-- {
		dst[i], n = byte('0'+n%10), n/10
	}
	return dst
}
