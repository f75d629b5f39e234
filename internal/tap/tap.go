// Package tap lets the simulator and the live replay ask more of a workloads.Stream than its users can.
package tap

import "github.com/evictbench/evictbench/internal/redis/captured"

// A Tap belongs to one stream. What is asked of it must be set before the first Read.
type Tap struct {
	Reading
	// Detailed asks for Details and Findings, which only a MONITOR capture has.
	Detailed bool
	// Sieve, if not nil, leaves most keys without a number of their own.
	Sieve *Sieve

	// Lines, if set, is given each command of a capture, which then has no requests. The line is valid during the call.
	Lines func(*captured.Line) error

	// Replaced counts a capture's commands that its requests only stand in for, by name.
	Replaced map[string]int64
	// Details has one for each request of the stream's last Read.
	Details []captured.Detail
	// Findings is complete once the stream has ended.
	Findings *captured.Findings
	// Approximated names the commands on values whose memory is not modelled, and that count as strings.
	Approximated []string
}

// Reading is what the user knows of a capture, and the capture does not show.
type Reading struct {
	// Cold says that the server was empty when the capture began.
	Cold bool
	// Expendable are patterns of keys that may be lost, though nothing refills them.
	Expendable []string
}

// A Holder is embedded in a stream, to which it adds nothing that is exported.
type Holder struct{ held *Tap }

// Hold returns the Holder of a Tap.
func Hold(t *Tap) Holder { return Holder{t} }

func (h Holder) tap() *Tap { return h.held }

// Of returns a stream's Tap.
func Of(stream interface{ tap() *Tap }) *Tap { return stream.tap() }
