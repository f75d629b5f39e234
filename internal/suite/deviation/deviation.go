// Package deviation keeps the harmless ways in which a server differs from Redis throughout. A case
// that meets one plays on, so that a real fault behind it still shows. If nothing else
// goes wrong, the case fails for the deviation, unless the known failures accept it.
package deviation

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// The ids of the deviations.
const (
	TTLTruncates     = "deviation/ttl-truncates"
	TTLRoundsUp      = "deviation/ttl-rounds-up"
	TTLWholeSeconds  = "deviation/ttl-whole-seconds"
	ErrorPrefix      = "deviation/error-prefix"
	KindOfNull       = "deviation/kind-of-null"
	StatusForString  = "deviation/status-for-string"
	OneDatabase      = "deviation/one-database"
	LazyDBSize       = "deviation/lazy-dbsize"
	NoPipelining     = "deviation/no-pipelining"
	ClosesAfterError = "deviation/closes-after-error"
)

// Missing is the id of a command that the server lacks, or of an option, as in "SET PX".
func Missing(name string) string {
	return results.MissingCommand + strings.ToLower(strings.ReplaceAll(name, " ", "/"))
}

// Roundings are the ways to turn a deadline into seconds that are not Redis's.
var Roundings = []string{TTLTruncates, TTLRoundsUp, TTLWholeSeconds}

var summaries = map[string]string{
	TTLTruncates:     "A time in seconds is rounded down, and not to the nearest.",
	TTLRoundsUp:      "A time in seconds is rounded up, and not to the nearest.",
	TTLWholeSeconds:  "A time in seconds is rounded up or down, by the moment within the second.",
	NoPipelining:     "The server does not answer each command of a pipeline.",
	ClosesAfterError: "The server closes the connection after an error reply.",
	ErrorPrefix:      "Errors start with another word than in Redis.",
	KindOfNull:       "One kind of null stands for another.",
	StatusForString:  "A status stands for a string, or a string for a status.",
	OneDatabase:      "The server has one database.",
	LazyDBSize:       "DBSIZE does not follow the writes.",
}

// IsID tells the id of a deviation from that of a case.
func IsID(id string) bool {
	return summaries[id] != "" || strings.HasPrefix(id, results.MissingCommand) && id != results.MissingCommand
}

// Set is what runs have learnt of one server. The zero value has learnt nothing yet.
type Set struct {
	// AcceptAll lets no case fail for a deviation.
	AcceptAll bool
	// Probed says that the server has been searched for them.
	Probed bool

	mu       sync.Mutex
	accepted map[string]bool
	evidence map[string]results.Mismatch // of those that the server has
	absent   map[string]bool             // those that it was seen not to have
}

// Accept lets no case fail for these. It must come before any is found.
func (d *Set) Accept(ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.accepted == nil {
		d.accepted, d.evidence, d.absent = map[string]bool{}, map[string]results.Mismatch{}, map[string]bool{}
	}
	for _, id := range ids {
		d.accepted[id] = true
	}
}

// Found keeps the first evidence.
func (d *Set) Found(id string, evidence results.Mismatch) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, seen := d.evidence[id]; !seen {
		d.evidence[id] = evidence
	}
}

// RuleOut notes that the server was seen to do as Redis does.
func (d *Set) RuleOut(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.absent[id] = true
}

// Has reports whether it has been found.
func (d *Set) Has(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, has := d.evidence[id]
	return has
}

// Evidence is how it was found, if it has been.
func (d *Set) Evidence(id string) (_ results.Mismatch, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	evidence, found := d.evidence[id]
	return evidence, found
}

// IsAccepted reports whether no case fails for it.
func (d *Set) IsAccepted(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.AcceptAll || d.accepted[id]
}

// IsGone is false for a deviation that the run had no occasion to see.
func (d *Set) IsGone(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, has := d.evidence[id]
	return d.absent[id] && !has
}

// List returns those that were found, the missing commands last.
func (d *Set) List() (all []results.Deviation) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var missing []results.Deviation
	for _, id := range slices.Sorted(maps.Keys(d.evidence)) {
		evidence := d.evidence[id]
		deviation := results.Deviation{
			ID: id, Summary: summaries[id], Evidence: evidence.Step + " gives " + evidence.Got, Accepted: d.AcceptAll || d.accepted[id],
		}
		if name, isMissing := strings.CutPrefix(id, results.MissingCommand); isMissing {
			deviation.Summary = "The server lacks " + strings.ToUpper(strings.ReplaceAll(name, "/", " ")) + "."
			missing = append(missing, deviation)
		} else {
			all = append(all, deviation)
		}
	}
	return append(all, missing...)
}

// SkipForOneDatabase ends a case that needs two, on a server that takes SELECT and stays where it is.
func SkipForOneDatabase() error {
	return verdict.SkipFor(OneDatabase, "it needs a second database, and the server has one")
}
