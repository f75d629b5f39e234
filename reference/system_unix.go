//go:build unix

package reference

import (
	"syscall"
	"time"
)

func processTime() (system, user time.Duration, ok bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Stime.Nano()), time.Duration(usage.Utime.Nano()), err == nil
}

// writeNow writes what a socket will take without waiting, and returns how
// much that was. An error is left for the ordinary write of the rest to find.
func writeNow(socket uintptr, data []byte) int {
	n, _ := syscall.Write(int(socket), data)
	return max(n, 0)
}
