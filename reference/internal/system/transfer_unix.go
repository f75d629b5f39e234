//go:build unix && !linux

package system

import "syscall"

func receive(fd uintptr, buf []byte) (int, error) { return syscall.Read(int(fd), buf) }
func send(fd uintptr, buf []byte) (int, error)    { return syscall.Write(int(fd), buf) }
