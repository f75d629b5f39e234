package fuzz

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/results"
)

const (
	// replays is how many chances a mismatch gets to come again.
	replays = 8
	// controls is how often a shrunk sequence must agree with its twin without its upsets, before they are blamed.
	controls = 128
)

// investigate reports a failure, if it comes again. One that does not may be
// the work of another client, or of a failover.
func (f *fuzzer) investigate(ctx context.Context, first failure) error {
	var repeated *failure
	var err error
	for _, with := range first.checks.fewestFirst() {
		repeated, err = f.firstFailure(ctx, slices.Repeat([]sequence{first.sequence}, replays), with)
		if repeated != nil || err != nil {
			break
		}
	}
	if repeated == nil && err != nil && ctx.Err() == nil && first.isCrash() { // a running server stays down, so nothing can be shrunk
		f.record(first.finding())
		return err
	}
	if repeated == nil {
		f.report.Inconclusive++
		f.warnings = append(f.warnings, fmt.Sprintf("a mismatch did not come again: %s: expected %s, got %s",
			first.mismatch.Step, first.mismatch.Expected, first.mismatch.Got))
		return err
	}
	if unsteady, err := f.leaveOutUnsteady(ctx, *repeated, replays); unsteady || err != nil {
		return err
	}
	shrunk, err := f.shrinkSurely(ctx, *repeated)
	if err == nil {
		var unsteady bool
		if unsteady, err = f.leaveOutUnsteady(ctx, shrunk, controls); unsteady {
			return err
		}
	}
	f.record(shrunk.finding())
	return err
}

func (f *fuzzer) record(finding results.Divergence) {
	f.report.Divergences = append(f.report.Divergences, finding)
	f.lacks[finding.Suspect] = true
}

// leaveOutUnsteady tells whether a twinned sequence also disagrees with its twin when nothing
// is done to the server. Then one of its commands answers by chance, which is no fault.
func (f *fuzzer) leaveOutUnsteady(ctx context.Context, failed failure, tries int) (unsteady bool, err error) {
	if !failed.isAgainstTwin() {
		return false, nil
	}
	control := &failed
	if upsets := failed.upsets(); len(upsets) > 0 {
		control, err = f.firstFailure(ctx, slices.Repeat([]sequence{failed.calmed(upsets...)}, tries), checks{})
	}
	if control == nil || !control.isAgainstTwin() {
		return false, err
	}
	name, _, _ := strings.Cut(control.mismatch.Step, " ")
	if isElementary(name) || !(action{commands: control.commands()}).sends(name) { // it only shows what another command has left
		shrunk, shrinkErr := f.cutDown(ctx, *control)
		name, err = shrunk.suspect(), shrinkErr
	}
	f.leaveOut(name, "its replies differ from one try to the next, with nothing done to the server")
	return true, err
}
