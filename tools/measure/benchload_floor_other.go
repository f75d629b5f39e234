//go:build unix && !linux

package main

import (
	"context"
	"errors"
)

func (*loadRig) floor(context.Context, int, int64) (usage, error) {
	return usage{}, errors.New("the floor makes Linux's system calls: leave cpu out of -only")
}
