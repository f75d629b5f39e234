//go:build unix

package oddities

import (
	"os/exec"
	"strconv"
	"syscall"
)

func init() {
	register(Switch{Name: "shrugs-off-pause", Kind: Special, Summary: "SIGSTOP does not keep it from working, as in a container.", TurnOn: keepWaking})
}

// keepWaking starts a process outside the server's group, which ends once that group has.
func keepWaking(*Server, string) error {
	cmd := exec.Command("/bin/sh", "-c", `while kill -s CONT -- "-$0"; do sleep 0.01; done`, strconv.Itoa(syscall.Getpgrp()))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}
