//go:build unix

package target

import (
	"os"
	"syscall"
)

// kill ends the server's process group, so that a wrapper script's child goes
// too. A gentler signal would let it save a snapshot.
func kill(server *os.Process) {
	_ = syscall.Kill(-server.Pid, syscall.SIGKILL) // it may have exited already
}
