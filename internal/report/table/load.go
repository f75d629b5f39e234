package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/results"
)

const millisDecimals = 3

func loadFigures(l *results.Load, outcome results.Outcome) []document.Figure {
	var figures []document.Figure
	if l.Search != nil {
		figures = append(figures, document.Number("highest rate within the SLO", "req/s", l.Search.MaxRate, 0))
	}
	figures = append(figures,
		document.Number("throughput", "ops/s", l.OpsPerSec, 0),
		document.Number("p50", "ms", l.Latency.P50, millisDecimals),
		document.Number("p99", "ms", l.Latency.P99, millisDecimals),
		document.Number("p99.9", "ms", l.Latency.P999, millisDecimals),
		document.Number("max", "ms", l.Latency.Max, millisDecimals),
		document.Count("errors", l.Errors),
	)
	if l.HitRatio != nil {
		figures = append(figures, document.Share(HitRatio.Name, l.HitRatio))
	}
	if evicted := results.Evicted(l); evicted != nil {
		figures = append(figures, document.Number(Evictions.Name, "", evicted, 0))
	}
	if backlog(l) > 0 {
		figures = append(figures, document.Count("due and never sent", backlog(l)))
	}
	if len(l.SLO) > 0 {
		figures = append(figures, document.Text("SLO", metOrFailed(outcome == results.Held)))
	}
	return figures
}

// backlog counts the requests that were still waiting at the end. They are in no command's figures.
func backlog(l *results.Load) int64 { return l.Unsent - l.ErrorClasses["unavailable"] }

func loadDetails(l *results.Load) []document.Block {
	blocks := []document.Block{{Title: "Requests", Text: loadSummary(l)}, partTable(l, "", "command", l.Commands)}
	if len(l.Nodes) > 0 {
		blocks = append(blocks, partTable(l, "Nodes", "node", l.Nodes))
	}
	if len(l.Outages) > 0 {
		blocks = append(blocks, outageTable(l.Outages))
	}
	if l.Search != nil {
		blocks = append(blocks, curveTable(l.Search.Curve))
	}
	if len(l.SLO) > 0 {
		blocks = append(blocks, sloTable(l.SLO))
	}
	return blocks
}

func loadSummary(l *results.Load) []string {
	p := &l.Params
	pace := map[string]string{"flat-out": "flat out", "trace": "at the trace's own times"}[p.Arrivals]
	if p.Rate != nil {
		pace = fmt.Sprintf("%s a second (%s)", document.Cell(p.Rate, 0), p.Arrivals)
	}
	lines := []string{
		fmt.Sprintf("%s, %s, for %.1f s; connections %d, pipeline %d.", p.Workload, pace, l.ElapsedSeconds, p.Connections, p.Pipeline),
		fmt.Sprintf("Due %s, sent %s, completed %s, lost %s, errors %s%s.", printable.Count(l.Due), printable.Count(l.Sent),
			printable.Count(l.Completed), printable.Count(l.Lost), printable.Count(l.Errors), byClass(l.ErrorClasses)),
	}
	if p.ReconnectEvery > 0 {
		lines[0] += fmt.Sprintf(" Reconnected %s times, with --reconnect-every %d.", printable.Count(l.PlannedReconnects), p.ReconnectEvery)
	}
	if backlog(l) > 0 {
		lines[1] += fmt.Sprintf(" The %s that were never sent count in the latency of all, and of no command.", printable.Count(backlog(l)))
	}
	if len(l.Redirects) > 0 {
		lines[1] += " Redirects were followed" + byClass(l.Redirects) + "."
	}
	if l.HitRatio != nil {
		lines[1] += fmt.Sprintf(" Hit ratio %.2f%%.", *l.HitRatio*100)
	}
	return slices.DeleteFunc(append(lines, serverSummary(l), generatorSummary(&l.Generator)), func(line string) bool { return line == "" })
}

func serverSummary(l *results.Load) string {
	var memory *float64
	for _, second := range l.Timeline {
		if view := second.Server; view != nil && view.UsedMemory != nil {
			memory = new(float64(*view.UsedMemory) / (1 << 20))
		}
	}
	evicted, expired := results.Evicted(l), results.Expired(l)
	if memory == nil && evicted == nil && expired == nil {
		return ""
	}
	return fmt.Sprintf("Server: %s MiB in use at the end, %s keys evicted, %s expired.", document.Cell(memory, 1), document.Cell(evicted, 0), document.Cell(expired, 0))
}

func generatorSummary(g *results.Generator) string {
	var parts []string
	if g.CPUMicrosPerRequest != nil {
		parts = append(parts, document.Cell(g.CPUMicrosPerRequest, 2)+" us of CPU a request")
	}
	if g.Busy != nil {
		parts = append(parts, fmt.Sprintf("%.0f%% busy", *g.Busy*100))
	}
	if g.Lag.P99 != nil {
		parts = append(parts, "p99 lag "+document.Cell(g.Lag.P99, millisDecimals)+" ms")
	}
	if len(parts) == 0 {
		return ""
	}
	return "Generator: " + strings.Join(parts, ", ") + "."
}

func partTable(l *results.Load, title, heading string, parts []results.TrafficPart) document.Block {
	table := document.Block{Title: title, Labels: 1, Header: []string{heading, "ops/s", "errors", "p50 ms", "p99 ms", "max ms"}}
	paced := l.Params.Arrivals != "flat-out" // flat out, service time is the latency
	if paced {
		table.Header = append(table.Header, "service p50", "service p99")
	}
	if title == "" && (len(parts) != 1 || backlog(l) > 0) {
		parts = append(slices.Clip(parts), results.TrafficPart{Name: "all", Traffic: l.Traffic})
	}
	for _, part := range parts {
		row := append([]string{part.Name, document.Cell(part.OpsPerSec, 0), printable.Count(part.Errors)},
			millisCells(part.Latency.P50, part.Latency.P99, part.Latency.Max)...)
		if paced {
			row = append(row, millisCells(part.Service.P50, part.Service.P99)...)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func outageTable(outages []results.Outage) document.Block {
	table := document.Block{Title: "Outages", Labels: 3, Header: []string{"of", "cause", "recovered", "from (s)", "length (s)"}}
	for _, o := range outages {
		node, recovered := cmp.Or(o.Node, "the server"), "no"
		if o.Recovered {
			recovered = "yes"
		}
		table.Rows = append(table.Rows, append([]string{node, o.Cause, recovered}, millisCells(&o.StartSeconds, &o.LengthSeconds)...))
	}
	return table
}

func curveTable(curve []results.RateStep) document.Block {
	table := document.Block{Title: "Latency against rate", Labels: 1, Header: []string{"SLO", "req/s", "ops/s", "p50 ms", "p99 ms", "p99.9 ms"}}
	for _, step := range curve {
		verdict := strings.TrimSpace(metOrFailed(step.Met) + " " + strings.Join(step.Broke, ", "))
		table.Rows = append(table.Rows, append([]string{verdict, document.Cell(&step.Rate, 0), document.Cell(step.OpsPerSec, 0)},
			millisCells(step.Latency.P50, step.Latency.P99, step.Latency.P999)...))
	}
	return table
}

func sloTable(checks []results.SLOCheck) document.Block {
	table := document.Block{Title: "SLO", Labels: 2, Header: []string{"rule", "verdict", "measured"}}
	for _, check := range checks {
		measured := "no data"
		if check.Value != nil {
			measured = document.Cell(check.Value, millisDecimals) + " " + check.Unit
		}
		table.Rows = append(table.Rows, []string{check.Rule, metOrFailed(check.Met), measured})
	}
	return table
}

func metOrFailed(met bool) string {
	if met {
		return "met"
	}
	return "FAILED"
}

func byClass(counts map[string]int64) string {
	if len(counts) == 0 {
		return ""
	}
	parts := lists.Map(slices.Sorted(maps.Keys(counts)), func(class string) string { return class + " " + printable.Count(counts[class]) })
	return " (" + strings.Join(parts, ", ") + ")"
}

func millisCells(values ...*float64) []string {
	return lists.Map(values, func(value *float64) string { return document.Cell(value, millisDecimals) })
}
