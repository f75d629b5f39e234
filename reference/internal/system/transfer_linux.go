package system

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func receive(fd uintptr, buf []byte) (int, error) { return transferRaw(unix.SYS_RECVFROM, fd, buf) }
func send(fd uintptr, buf []byte) (int, error)    { return transferRaw(unix.SYS_SENDTO, fd, buf) }

// transferRaw does not tell the scheduler of the call. It cannot block, and
// the scheduler would often wake another thread in case it did.
func transferRaw(call, fd uintptr, buf []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
