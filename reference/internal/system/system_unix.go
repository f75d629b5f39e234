//go:build unix

package system

import (
	"syscall"
	"time"
)

const hasDirectCalls = true

// CPUTime returns the processor time that this process has used, if it is known.
func CPUTime() (system, user time.Duration, known bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Stime.Nano()), time.Duration(usage.Utime.Nano()), err == nil
}
