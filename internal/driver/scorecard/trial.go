package scorecard

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/standing"
	"github.com/evictbench/evictbench/internal/workbench"
)

// leftOut says what a target lacks for a row.
type leftOut string

func (e leftOut) Error() string { return string(e) }

// failedCheck says how the server did not do a scenario's work.
type failedCheck string

func (e failedCheck) Error() string { return string(e) }

// figure is one round's sample of one row.
type figure struct {
	value   float64
	atLeast bool
	lacking error // why there is no value
}

// trial is one round of one scenario on one target. Its first error sticks,
// and is the reason of each row that has no figure by then.
type trial struct {
	workbench.Bench
	contest  *contest
	entrant  *entrant
	scenario scenario
	figures  map[string]figure // by the row's id
	// otherPolicy is set where the server's own stands in for the scenario's.
	otherPolicy string
	// evicts says that the server has a limit to fill.
	evicts  bool
	samples int // of keys, so far
}

// record keeps a figure, unless the trial has failed before it.
func (t *trial) record(m standing.Measure, phase string, f figure) {
	if t.OK() {
		t.figures[m.Row(phase).ID] = f
	}
}

// wantsPhase reports whether a later phase has a row that is still open.
func (t *trial) wantsPhase(phase string) bool {
	return slices.ContainsFunc(standing.Measures, func(m standing.Measure) bool { return t.entrant.isOpen(m.Row(phase)) })
}

// check ends the trial unless the server has done its work.
func (t *trial) check(holds bool, format string, args ...any) {
	if !holds {
		t.OK(failedCheck(fmt.Sprintf(format, args...)))
	}
}

func (t *trial) leaveOut(format string, args ...any) { t.OK(leftOut(fmt.Sprintf(format, args...))) }

// count scales a number of keys or requests.
func (t *trial) count(full int) int { return max(int(float64(full)*t.contest.Scale), 100) }

// span scales a time, but leaves a server's housekeeping a few ticks in each second of it.
func (t *trial) span(full time.Duration) time.Duration {
	return time.Duration(float64(full) * max(t.contest.Scale, 0.2))
}

// cpu reads the time that the server has run, in all its threads.
func (t *trial) cpu() (seconds float64, lacking error) {
	if t.Target.Embedded() {
		return 0, errSharesProcess
	}
	info := t.optionalInfo("cpu")
	user, reported := info.Float("used_cpu_user")
	system, _ := info.Float("used_cpu_sys")
	if wholeSeconds := user == math.Trunc(user) && system == math.Trunc(system); reported && !wholeSeconds { // as Kvrocks has them
		return user + system, nil
	}
	if p := t.Target.Program.Process(); p != nil && p.CPU() > 0 {
		return p.CPU().Seconds(), nil
	}
	return 0, leftOut("INFO does not give the server's CPU time to a fraction of a second: use a spawn: target on Linux")
}

const errSharesProcess = leftOut(`the embedded reference shares its process with the client: use "spawn:bench serve --addr 127.0.0.1:{port}"`)

// cpuEach is the server's CPU time during work, in µs for each unit that work returns.
func (t *trial) cpuEach(work func() (units int)) figure {
	before, lacking := t.cpu()
	units := work()
	after, lackingAfter := t.cpu()
	switch {
	case lacking != nil:
		return figure{lacking: lacking}
	case lackingAfter != nil || after <= before:
		return figure{lacking: leftOut("the server's CPU time does not rise with its work")}
	}
	return figure{value: 1e6 * (after - before) / float64(max(units, 1))}
}

// residentEach is the memory of the server's process, for each of so many keys.
func (t *trial) residentEach(keys int) figure {
	if t.Target.Embedded() {
		return figure{lacking: errSharesProcess}
	}
	t.Sleep(150 * time.Millisecond) // Redis measures it ten times a second
	bytes := t.optionalInfo("memory").Amount("used_memory_rss")
	// A process that is too small for the keys is a container's client.
	if p := t.Target.Program.Process(); bytes <= 0 && p != nil && p.Resident() >= int64(keys*smallString.bytes()) {
		bytes = p.Resident()
	}
	if bytes <= 0 {
		return figure{lacking: leftOut("INFO has no used_memory_rss: use a spawn: target on Linux")}
	}
	return figure{value: float64(bytes) / float64(max(keys, 1))}
}

// pause is the longest wait of a reader.
func (t *trial) pause(r *workbench.Reader) figure {
	if r.OversleptMS > max(r.LongestMS/2, standing.WorstPause.Resolution) {
		t.entrant.run.Warnings.Addf("the machine was busy and held up the client, so pauses and times are longer than the server's own")
	}
	return figure{value: r.LongestMS}
}
