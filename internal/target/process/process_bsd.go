//go:build unix && !linux

package process

import "syscall"

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// isStopped cannot tell without /proc.
func isStopped(string) bool { return true }
