package trace

import (
	"time"

	"github.com/evictbench/evictbench/internal/redis/captured"
	"github.com/evictbench/evictbench/workloads/internal/stream"
)

// An access is a request as a trace records it, before its key has a number
// and before anything is inferred.
type access struct {
	stream.Request
	name, client []byte
	sizing       sizing
	outcome      readOutcome
	condition    expireCondition

	// These are set only for a capture that is read in detail.
	command    *captured.Command
	otherNames [][]byte // of the command's Others
	flags      captured.Flags
	usage      *captured.Usage
}

// A sizing says what an access's ValueSize means.
type sizing uint8

const (
	sizeAbsent   sizing = iota
	sizeWhole           // the whole value
	sizeAtLeast         // the value is no smaller
	sizeAppended        // bytes added to a value that starts empty
	sizeMembers         // bytes of members that the key has never had
)

// A readOutcome is what a trace shows of how a read ended.
type readOutcome uint8

const (
	outcomeHidden readOutcome = iota
	outcomeHit                // so no write is its fill
	outcomeMiss               // so only a write fills it
	outcomeUnused             // its own command goes on to write or delete the key
)

// An expireCondition holds the options of EXPIRE.
type expireCondition uint8

const (
	ifNoDeadline expireCondition = 1 << iota
	ifDeadline
	ifLater
	ifSooner
)

type accessReader interface {
	// next returns what the next line stands for, which may be nothing. It is valid until the next call.
	next() ([]access, error)
}

func (c expireCondition) holds(key *knownKey, now, ttl time.Duration) bool {
	if c == 0 || !key.stored(now) {
		return true
	}
	volatile, later := key.until != knownForever, tickOf(now+ttl) > key.until
	return (c&ifNoDeadline == 0 || !volatile) && (c&ifDeadline == 0 || volatile) && (c&ifLater == 0 || later) && (c&ifSooner == 0 || !later)
}
