package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/report/noise"
	"github.com/evictbench/evictbench/internal/report/table"
	"github.com/evictbench/evictbench/results"
)

// Conclusion is one sentence or two at the top of a page.
type Conclusion struct {
	Heading, Text string
	Tone          tone
	// Section is the index of the section that it comes from.
	Section int
	// Continued marks all but the first of a section.
	Continued bool
}

func conclude(e tone, format string, args ...any) Conclusion {
	return Conclusion{Tone: e, Text: fmt.Sprintf(format, args...)}
}

// Conclusions draws only on finished runs, and ranks only what is comparable.
func Conclusions(entries table.Entries) []Conclusion {
	var all []Conclusion
	finished := lists.Without(entries, func(e *table.Entry) bool {
		run := e.Complete()[0]
		return !results.HasData(&run) || run.Error != "" || run.Skipped != ""
	})
	if len(finished) > 0 {
		switch finished[0].First().Kind {
		case results.KindScorecard:
			all = scorecardConclusions(finished)
		case results.KindConform:
			all = conformConclusions(finished)
		case results.KindLoad:
			all = loadConclusions(finished)
		case results.KindHitRate:
			all = hitRateConclusions(finished)
		case results.KindSimulate:
			all = alike(finished, simulationConclusion)
		case results.KindSize:
			all = alike(finished, sizingConclusion)
		case results.KindInspect:
			all = alike(finished, inspectionConclusion)
		case results.KindExperiment:
			all = alike(finished, experimentConclusion)
		case results.KindFuzz:
			all = alike(finished, fuzzConclusion)
		}
	}
	if !entries.Comparable() {
		all = append(all, conclude(toneDoubt, "Not comparable: the runs differ in %s.", strings.Join(entries.DifferingConditions(), ", ")))
	}
	return append(all, alike(entries, unfinishedConclusion)...)
}

// alike says each conclusion once, after the names of the targets that it holds for.
func alike(entries table.Entries, of func(*table.Entry) Conclusion) []Conclusion {
	groups := entries.Group(func(e *table.Entry) []string { return []string{of(e).Text} })
	return lists.Map(groups, func(g table.Group) Conclusion { return conclude(of(g.Entries[0]).Tone, "%s: %s", g.Names(), g.Label) })
}

func unfinishedConclusion(e *table.Entry) Conclusion {
	switch run := e.Typical(); {
	case run.Skipped != "":
		return conclude(toneDoubt, "skipped: %s.", run.Skipped)
	case run.Error != "":
		return conclude(toneDoubt, "ended early: %s.", run.Error)
	case len(e.Caveats()) > 0:
		return conclude(toneDoubt, "see the warnings before you rely on these figures.")
	default:
		return Conclusion{}
	}
}

func conformConclusions(entries table.Entries) []Conclusion {
	var all []Conclusion
	var clean []string
	for _, e := range entries {
		c := e.First().Conform
		passed, failed, skipped := len(results.CasesWith(c, results.VerdictPass)), results.CasesWith(c, results.VerdictFail), len(results.CasesWith(c, results.VerdictSkip))
		judged, known := len(c.Cases)-skipped, len(results.CasesWith(c, results.VerdictKnownFailure))
		areas := lists.Map(failed, results.Area)
		switch {
		case len(failed) > 0:
			all = append(all, conclude(toneBad, "%s fails %d of %s, in %s.", e.Name, len(failed), document.Plural(judged, "case"), lists.Brief(lists.Distinct(areas), 6)))
		case e.First().Outcome() == results.Failed:
			all = append(all, conclude(toneBad, "%s fails the gate, for a skipped case or a stale known failure.", e.Name))
		case passed < judged || judged == 0:
			all = append(all, conclude(toneDoubt, "%s passes %d of %s: %d known to fail, %d inconclusive, and %d more skipped.", e.Name, passed, document.Plural(judged, "case"), known, judged-passed-known, skipped))
		case skipped > 0:
			clean = append(clean, fmt.Sprintf("%s (%d passed, %d skipped)", e.Name, passed, skipped))
		default:
			clean = append(clean, fmt.Sprintf("%s (%d passed)", e.Name, passed))
		}
	}
	if clean != nil {
		all = append(all, conclude(toneGood, "No case fails on %s.", strings.Join(clean, ", ")))
	}
	return all
}

func loadConclusions(entries table.Entries) []Conclusion {
	var all []Conclusion
	load := entries[0].First().Load
	gauges := []table.Gauge{table.Throughput, table.P99}
	if load.Search != nil {
		gauges = []table.Gauge{table.MaxRate}
	}
	if len(entries) == 1 || !entries.Comparable() {
		all = alike(entries, func(e *table.Entry) Conclusion {
			if load.Search != nil && results.OrZero(e.Median(table.MaxRate)) == 0 {
				return Conclusion{} // loadTrouble says that no rate met the SLO.
			}
			var parts []string
			for _, g := range gauges {
				parts = append(parts, fmt.Sprintf("%s %s %s", g.Name, document.Cell(e.Median(g), g.Decimals), g.Unit))
			}
			return conclude(tonePlain, "%s.", strings.Join(parts, ", "))
		})
	} else {
		if load.Search == nil && load.Params.Arrivals != "flat-out" { // Paced, the throughput is what was asked for.
			gauges = gauges[1:]
		}
		var same []Conclusion
		for _, g := range []table.Gauge{table.HitRatio, table.Evictions} {
			if values := lists.Distinct(lists.Map(entries, func(e *table.Entry) string { return document.Cell(e.Median(g), g.Decimals) })); len(values) > 1 {
				gauges = append(gauges, g)
			} else if entries[0].Median(g) != nil {
				same = append(same, conclude(tonePlain, "No target differs in %s: %s %s.", g.Name, values[0], g.Unit))
			}
		}
		for _, g := range gauges {
			all = append(all, ranking(g, entries)...)
		}
		all = append(all, same...)
	}
	return append(all, alike(entries, loadTrouble)...)
}

// ranking names the best and the worst, and says whether the lead is beyond the noise.
func ranking(g table.Gauge, entries table.Entries) []Conclusion {
	ranked := lists.Without(entries, func(e *table.Entry) bool { return e.Median(g) == nil })
	if len(ranked) < 2 {
		return nil
	}
	slices.SortStableFunc(ranked, func(a, b *table.Entry) int { return cmp.Compare(g.Worse**a.Median(g), g.Worse**b.Median(g)) })
	show := func(e *table.Entry) string {
		return fmt.Sprintf("%s (%s %s)", e.Name, document.Cell(e.Median(g), g.Decimals), g.Unit)
	}
	best, next := g.Sample(ranked[0].Complete()), g.Sample(ranked[1].Complete())
	lead := "Its lead over " + ranked[1].Name + " is within the noise."
	if !noise.CanReachSignificance(len(best), len(next)) {
		lead = "There are too few runs to tell a lead from noise."
	} else if noise.UTest(best, next) <= noise.Significance {
		lead = "Its lead over " + ranked[1].Name + " is beyond the noise."
	}
	name := strings.ToUpper(g.Name[:1]) + g.Name[1:]
	if g.Unit == "ms" {
		name = "The " + g.Name + " latency"
	} else if g.Name == table.Evictions.Name {
		name = "The number of " + g.Name
	}
	return []Conclusion{conclude(tonePlain, "%s is best on %s, and worst on %s. %s", name, show(ranked[0]), show(ranked[len(ranked)-1]), lead)}
}

func loadTrouble(e *table.Entry) Conclusion {
	var due, failed int64
	missed := 0
	runs := e.Complete()
	for _, run := range runs {
		due, failed = due+run.Load.Due, failed+run.Load.Due-run.Load.Succeeded
		if run.Outcome() == results.Failed {
			missed++
		}
	}
	var parts []string
	slo := runs[0].Load.Params.SLO
	if missed > 0 {
		text := "missed the SLO (" + slo + ")"
		if runs[0].Load.Search != nil {
			text += " at every rate"
		}
		if len(runs) > 1 {
			text += fmt.Sprintf(" in %d of %d runs", missed, len(runs))
		}
		parts = append(parts, text)
	}
	if failed > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s requests did not succeed", printable.Count(failed), printable.Count(due)))
	}
	switch {
	case parts != nil:
		return conclude(toneBad, "%s.", strings.Join(parts, "; "))
	case slo != "" && runs[0].Load.Search == nil:
		return conclude(toneGood, "met the SLO (%s).", slo)
	default:
		return Conclusion{}
	}
}

func hitRateConclusions(entries table.Entries) []Conclusion {
	all := alike(entries, bestPolicy)
	var misses []float64
	sum := 0.0
	for _, e := range entries {
		for _, p := range results.Points(e.First()) {
			if p.Measured != nil && p.Predicted != nil {
				misses = append(misses, 100*math.Abs(*p.Measured-*p.Predicted))
				sum += misses[len(misses)-1]
			}
		}
	}
	if len(misses) > 1 {
		all = append(all, conclude(tonePlain, "Over %d measurements, the prediction is off by %.2f points on average, and by %.2f at most.",
			len(misses), sum/float64(len(misses)), slices.Max(misses)))
	}
	return all
}

// bestPolicy looks at the size where the choice of policy matters most.
func bestPolicy(e *table.Entry) Conclusion {
	bySize := map[string][]results.RatioPoint{}
	points := slices.DeleteFunc(results.Points(e.First()), func(p results.RatioPoint) bool { return p.Measured == nil })
	if len(points) == 0 {
		return conclude(toneDoubt, "no hit ratio was measured.")
	}
	byRatio := func(a, b results.RatioPoint) int { return cmp.Compare(*a.Measured, *b.Measured) }
	best := slices.MaxFunc(points, byRatio)
	worst := best
	for _, p := range points {
		bySize[table.SizeOf(*p.Point)] = append(bySize[table.SizeOf(*p.Point)], p)
		high, low := slices.MaxFunc(bySize[table.SizeOf(*p.Point)], byRatio), slices.MinFunc(bySize[table.SizeOf(*p.Point)], byRatio)
		if *high.Measured-*low.Measured > *best.Measured-*worst.Measured {
			best, worst = high, low
		}
	}
	if best.Point == worst.Point {
		return conclude(tonePlain, "%s reaches %.1f%% at %s.", best.Label, *best.Measured*100, table.SizeOf(*best.Point))
	}
	return conclude(tonePlain, "the policies differ most at %s, from %.1f%% (%s) to %.1f%% (%s).",
		table.SizeOf(*best.Point), *worst.Measured*100, worst.Label, *best.Measured*100, best.Label)
}

func simulationConclusion(e *table.Entry) Conclusion {
	const leadingSentences = 2 // The rest of the advice qualifies these.
	advice := e.First().Simulation.Advice
	c := conclude(tonePlain, "%s", strings.Join(advice.Text[:min(len(advice.Text), leadingSentences)], " "))
	if advice.GoalReached != nil && !*advice.GoalReached {
		c.Tone = toneDoubt
	}
	return c
}

func sizingConclusion(e *table.Entry) Conclusion {
	s := e.First().Sizing
	c := conclude(tonePlain, "%s", strings.Join(s.Text[:min(len(s.Text), 1)], ""))
	if e.First().Outcome() == results.Undecided || s.GoalHitRatio != nil && s.Choice == nil {
		c.Tone = toneDoubt
	}
	return c
}

func inspectionConclusion(e *table.Entry) Conclusion {
	in := e.First().Inspection
	c := conclude(toneGood, "no risk found")
	if len(in.Risks) > 0 {
		ids := lists.Map(in.Risks, func(r results.Risk) string { return r.ID })
		c = conclude(toneDoubt, "%s: %s", document.Plural(len(ids), "risk"), lists.Brief(ids, 6))
	}
	if len(in.Unchecked) > 0 {
		c = conclude(toneDoubt, "%s; %d could not be checked", c.Text, len(in.Unchecked))
	}
	if e.First().Outcome() == results.Failed {
		c.Tone = toneBad
	}
	c.Text += "."
	return c
}

func experimentConclusion(e *table.Entry) Conclusion {
	claims := e.First().Experiment.Claims
	_, found := lists.Partition(claims, func(c results.Claim) results.Finding { return c.Verdict })
	text := fmt.Sprintf("%d of %s confirmed", len(found[results.ClaimConfirmed]), document.Plural(len(claims), "claim"))
	if n := len(found[results.ClaimInconclusive]); n > 0 {
		text += fmt.Sprintf(", %d inconclusive", n)
	}
	if refuted := found[results.ClaimRefuted]; refuted != nil {
		text += ". Refuted: " + strings.Join(lists.Map(refuted, func(c results.Claim) string { return "“" + strings.TrimSuffix(c.Statement, ".") + "”" }), "; ")
	}
	return conclude(tonePlain, "%s.", text)
}

func fuzzConclusion(e *table.Entry) Conclusion {
	switch f := e.First().Fuzz; e.First().Outcome() {
	case results.Failed:
		ids := lists.Map(f.Divergences, func(d results.Divergence) string { return d.ID })
		return conclude(toneBad, "differs from the reference in %s: %s.", document.Plural(len(ids), "way"), lists.Brief(ids, 4))
	case results.Undecided:
		return conclude(toneDoubt, "%s commands matched the reference, but some sequences could not be judged.", printable.Count(f.Commands))
	default:
		return conclude(toneGood, "all %s commands matched the reference.", printable.Count(f.Commands))
	}
}
