package experiment

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
)

type expiryStorm struct {
	keys, repeats int
	jitter        time.Duration
	idle          time.Duration // each measurement of an idle server's CPU
}

// crowd is enough clients for dynamic-hz to double an hz of 1 twice.
const crowd = 450

func (s expiryStorm) run(l *lab) {
	bounded := l.claim("budget-bounds-pauses", "The expiry cycle's time budget bounds each pause.",
		atMost(1.5, "the ratio of a reader's longest wait at hz 10 to the budget of 25 ms"))
	sooner := l.claim("higher-hz-reclaims-sooner", "A higher hz reclaims expired keys sooner.",
		atMost(0.9, "the ratio of the time to reclaim 99% at hz 100 to that at hz 10"))
	costsCPU := l.claim("higher-hz-costs-cpu", "A higher hz costs CPU.",
		atLeast(1.5, "the ratio of an idle server's CPU at hz 100 to that at hz 10"))
	notWorthIt := l.claim("hz-above-100-not-worth-it", "An hz above 100 is not worth it.",
		atLeast(0.75, "the ratio of the time to reclaim 99% at hz 500 to that at hz 100"))
	dynamic := l.claim("dynamic-hz-rises-with-clients", "dynamic-hz raises hz with the number of clients.",
		atLeast(2, "the ratio of hz with 450 more clients to hz without them"))
	l.method("Live: %d keys share one deadline, while a reader sends a GET each millisecond. "+
		"hz 10, 100 and 500 run %d times in turn; the others, and the pictures, are single runs. Jitter spreads the deadlines over %v. "+
		"The runs at hz 1 have %d idle clients, for dynamic-hz to act on.", s.keys, s.repeats, s.jitter, crowd)
	if l.Target.Embedded() {
		l.run.Warnings.Addf("the embedded reference shares its process with the reader, whose CPU is counted too")
	}

	l.Empty()
	idle := s.idleCPU(l)
	costsCPU.decide(ratios(idle[100], idle[10]), fromLive, "Idle, it used %.2f%% of a core at hz 10, %.2f%% at 100 and %.2f%% at 500.",
		repeated(idle[10]).value, repeated(idle[100]).value, repeated(idle[500]).value)
	hasDynamic := s.hzByClients(l, dynamic)

	settings := s.settings(l, hasDynamic)
	s.runAll(l, settings, func(storms map[string][]storm) {
		s.record(l, settings, storms)
		judgeSpeed(sooner, storms, "hz 10", "hz 100")
		judgeSpeed(notWorthIt, storms, "hz 100", "hz 500")
		judgePauses(bounded, storms["hz 10"])
	})
}

func judgeSpeed(c claim, storms map[string][]storm, slow, fast string) {
	all := func(name string) []float64 { return each(storms[name], func(st storm) float64 { return st.reclaimMS }) }
	bulk := func(name string) []float64 { return each(storms[name], func(st storm) float64 { return st.bulkMS }) }
	// Any one storm may have been slowed by as much as the machine stalled the reader.
	slowdown := 1 + quantile(each(slices.Concat(storms[slow], storms[fast]), func(st storm) float64 { return st.stalledShare }), 1)
	ratio := ratios(all(fast), all(slow))
	c.decide(estimate{ratio.value, ratio.low / slowdown, ratio.high * slowdown}, fromLive, "It took %.0f ms at %s and %.0f ms at %s; the first 90%% took %.0f and %.0f ms.",
		repeated(all(slow)).value, slow, repeated(all(fast)).value, fast, repeated(bulk(slow)).value, repeated(bulk(fast)).value)
}

// judgePauses goes by the calmest storm, since a busy machine only lengthens a
// wait. It may have lengthened even that one by as much as the reader overslept.
func judgePauses(bounded claim, storms []storm) {
	const budgetMS = 25
	calmest := quantile(each(storms, func(st storm) float64 { return st.longestWaitMS }), 0)
	noise := quantile(each(storms, func(st storm) float64 { return st.oversleptMS }), 1)
	bounded.decide(estimate{calmest / budgetMS, max(calmest-noise, 0) / budgetMS, calmest / budgetMS}, fromLive,
		"In the calmest of %d storms the longest wait was %.1f ms. The machine itself held up the reader for up to %.1f ms.", len(storms), calmest, noise)
}

func each[T any](items []T, figure func(T) float64) (figures []float64) {
	for _, item := range items {
		figures = append(figures, figure(item))
	}
	return figures
}

// idleCPU returns repeated measurements by hz, in percent of a core.
func (s expiryStorm) idleCPU(l *lab) map[int][]float64 {
	percent := map[int][]float64{}
	for range s.repeats {
		for _, hz := range []int{10, 100, 500} {
			l.Set("hz", strconv.Itoa(hz))
			l.Sleep(110 * time.Millisecond) // the tick that was already due
			start, before := time.Now(), l.CPUMillis(l.Info("cpu"))
			l.Sleep(s.idle)
			percent[hz] = append(percent[hz], 100*(l.CPUMillis(l.Info("cpu"))-before)/workbench.Milliseconds(time.Since(start)))
		}
	}
	for hz, values := range percent {
		l.metric(repeated(values).value, "idle_cpu_percent_hz_%d", hz)
	}
	return percent
}

// hzByClients decides the claim, and reports whether the server has dynamic-hz.
func (expiryStorm) hzByClients(l *lab, dynamic claim) bool {
	has := l.TrySet("dynamic-hz", "yes")
	l.Set("hz", "1")
	hz := func() float64 {
		l.Sleep(1100 * time.Millisecond) // it is worked out at each tick
		return l.Field(l.Info("server"), "hz")
	}
	alone := hz()
	leave := connectIdle(l, crowd)
	crowded := hz()
	leave()
	l.metric(alone, "effective_hz_1")
	l.metric(crowded, "effective_hz_1_with_%d_clients", crowd)
	detail := "With hz set to 1, INFO gave hz %v, and %v with the clients."
	if !has {
		detail += " The server has no dynamic-hz setting."
	}
	dynamic.decide(exactly(crowded/alone), fromLive, detail, alone, crowded)
	return has
}

func (s expiryStorm) settings(l *lab, hasDynamic bool) []stormSetting {
	settings := []stormSetting{
		{name: "hz 10", hz: 10, repeated: true},
		{name: "hz 100", hz: 100, repeated: true},
		{name: "hz 500", hz: 500, repeated: true},
		{name: "hz 10, jitter", hz: 10, jitter: s.jitter},
	}
	if l.TrySet("active-expire-effort", "1") {
		settings = append(settings, stormSetting{name: "hz 10, effort 10", hz: 10, effort: 10})
	} else if l.OK() {
		l.run.Warnings.Addf("the server has no active-expire-effort setting")
	}
	settings = append(settings, stormSetting{name: "hz 1", hz: 1, clients: crowd})
	if hasDynamic {
		settings = append(settings, stormSetting{name: "hz 1, dynamic", hz: 1, clients: crowd, dynamic: true})
	}
	return settings
}

// runAll starts with the storms that the claims rest on, and stops early on a
// slow machine. After each one it reports all so far, which an interruption leaves in place.
func (s expiryStorm) runAll(l *lab, settings []stormSetting, report func(map[string][]storm)) {
	const timeLimit = 75 * time.Second
	repeats := slices.DeleteFunc(slices.Clone(settings), func(setting stormSetting) bool { return !setting.repeated })
	storms, maker := map[string][]storm{}, stormMaker{lab: l, keys: s.keys, lead: time.Second}
	plan := append(slices.Repeat(repeats, s.repeats-1), settings...)
	for done, setting := range plan {
		if time.Since(l.run.StartedAt) > timeLimit {
			l.run.Warnings.Addf("the machine or the server is slow: after %v, %d of %d storms were left out", timeLimit, len(plan)-done, len(plan))
			break
		}
		storms[setting.name] = append(storms[setting.name], maker.storm(setting))
		report(storms)
	}
}

func (expiryStorm) record(l *lab, settings []stormSetting, storms map[string][]storm) {
	const x = "seconds after the deadline"
	stale, memory := lines("Expired keys not yet reclaimed (live)", x, "keys"), lines("Memory (live)", x, "MB")
	cpu, wait := lines("The server's CPU (live)", x, "ms since the deadline"), lines("Longest wait of a reader (live)", x, "ms")
	wait.Y.Log = true
	for _, setting := range settings {
		runs := storms[setting.name]
		if len(runs) == 0 {
			continue
		}
		median := func(figure func(storm) float64) float64 { return repeated(each(runs, figure)).value }
		l.metric(median(func(st storm) float64 { return st.reclaimMS }), "reclaim_99_ms_%s", setting.name)
		l.metric(median(func(st storm) float64 { return st.bulkMS }), "reclaim_90_ms_%s", setting.name)
		l.metric(median(func(st storm) float64 { return st.cpuMS }), "cpu_ms_%s", setting.name)
		l.metric(median(func(st storm) float64 { return st.longestWaitMS }), "longest_wait_ms_%s", setting.name)
		if l.OK() && slices.ContainsFunc(runs, func(st storm) bool { return math.IsNaN(st.bulkMS) }) {
			l.run.Warnings.Addf("at %s the keys were not reclaimed within %v", setting.name, stormLimit)
		}
		var series [4]results.Series
		for _, sample := range runs[0].samples {
			for i, y := range []float64{sample.stale, sample.memoryMB, sample.cpuMS} {
				addPoint(&series[i], sample.seconds, y)
			}
		}
		for window := range slices.Chunk(runs[0].samples, 4) {
			addPoint(&series[3], window[len(window)-1].seconds, slices.Max(each(window, func(s stormSample) float64 { return s.longestWaitMS })))
		}
		for i, chart := range []*results.Chart{&stale, &memory, &cpu, &wait} {
			series[i].Name = setting.name
			chart.Series = append(chart.Series, series[i])
		}
	}
	l.chart(stale, memory, cpu, wait)
}
