package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/evictbench/evictbench/internal/redis/resp"
)

// floorLoop makes the system calls of bench load flat out, and does nothing else. Its
// requests are encoded in advance, and it counts the bytes of replies without reading them.
type floorLoop struct {
	epoll   int
	sockets []int
	batches [][]byte
	replies int // the bytes of those to one batch
}

// floor returns the CPU that the loop's thread takes for about so many GETs.
func (r *loadRig) floor(ctx context.Context, pipeline int, requests int64) (usage, error) {
	loop := floorLoop{replies: pipeline * len(resp.AppendBulk(nil, string(make([]byte, loadValueSize))))}
	for range loadKeys / pipeline {
		var batch []byte
		for range pipeline {
			batch = resp.AppendCommand(batch, "GET", peerKey(rand.IntN(loadKeys)))
		}
		loop.batches = append(loop.batches, batch)
	}
	defer loop.close()
	if err := loop.connect(r.server.Addr()); err != nil {
		return usage{}, fmt.Errorf("the floor: %w", err)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return r.countingHits(ctx, func() (usage, error) {
		before := cpuOf(unix.RUSAGE_THREAD)
		err := loop.run(ctx, int(requests)/pipeline)
		return usage{cpu: cpuOf(unix.RUSAGE_THREAD) - before}, err
	})
}

func (f *floorLoop) connect(addr string) (err error) {
	server, err := netip.ParseAddrPort(addr)
	if err != nil {
		return err
	}
	if f.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	for index := range loadConnections {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		f.sockets = append(f.sockets, fd)
		if err := errors.Join(
			unix.Connect(fd, &unix.SockaddrInet4{Addr: server.Addr().As4(), Port: int(server.Port())}),
			unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
			unix.SetNonblock(fd, true),
			unix.EpollCtl(f.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(index)}),
		); err != nil {
			return err
		}
	}
	return nil
}

func (f *floorLoop) run(ctx context.Context, batches int) error {
	const patience = time.Minute
	var events [256]unix.EpollEvent
	buffer, owed := make([]byte, 128<<10), make([]int, len(f.sockets))
	var free []int32
	for index := range f.sockets {
		free = append(free, int32(index))
	}
	for sent, answered := 0, 0; answered < batches; {
		for _, index := range free[:min(len(free), batches-sent)] {
			batch := f.batches[sent%len(f.batches)]
			n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(f.sockets[index]), uintptr(unsafe.Pointer(&batch[0])), uintptr(len(batch)), unix.MSG_NOSIGNAL, 0, 0)
			if int(n) != len(batch) {
				return fmt.Errorf("the floor could not send a whole batch: %w", errno)
			}
			owed[index], sent = f.replies, sent+1
		}
		free = free[:0]
		ready, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(f.epoll), uintptr(unsafe.Pointer(&events)), uintptr(len(events)), uintptr(patience.Milliseconds()), 0, 0)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errno != 0: // a signal
			continue
		case ready == 0:
			return errors.New("the floor got fewer bytes than its replies should have")
		}
		for _, event := range events[:ready] {
			n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(f.sockets[event.Fd]), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0, 0)
			if errno != 0 || n == 0 {
				continue
			}
			if owed[event.Fd] -= int(n); owed[event.Fd] == 0 {
				free, answered = append(free, event.Fd), answered+1
			}
		}
	}
	return nil
}

func (f *floorLoop) close() {
	for _, fd := range f.sockets {
		unix.Close(fd)
	}
	if f.epoll > 0 {
		unix.Close(f.epoll)
	}
}
