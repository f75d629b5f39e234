//go:build !unix

package reference

import "time"

func processTime() (system, user time.Duration, ok bool) { return 0, 0, false }

// writeNow takes nothing, since there is no write here that cannot block.
func writeNow(uintptr, []byte) int { return 0 }
