//go:build !unix

package system

import (
	"errors"
	"time"
)

const hasDirectCalls = false

func receive(uintptr, []byte) (int, error) { return 0, errors.ErrUnsupported }
func send(uintptr, []byte) (int, error)    { return 0, errors.ErrUnsupported }

// CPUTime returns the processor time that this process has used, if it is known.
func CPUTime() (system, user time.Duration, known bool) { return 0, 0, false }
