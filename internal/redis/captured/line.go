package captured

import "time"

// A Line is one command of a capture, as the server got it.
type Line struct {
	Time time.Duration // since the first
	// Client is the address that sent it, or that called the script that did.
	Client   []byte
	InScript bool
	DB       uint16
	Words    []string
	// Deadline is the word that is a Unix time, or 0. Left is how long after the command that was.
	Deadline  int
	InSeconds bool
	Left      time.Duration
}
