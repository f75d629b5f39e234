//go:build unix

package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/evictbench/evictbench/tools/internal/tool"
)

// measureFuzz counts the commands whose replies were judged, over the whole life of the process.
func measureFuzz(ctx context.Context) error {
	const leastPerSecond = 8000
	duration := flag.Duration("duration", time.Minute, "how long to fuzz each target")
	parseFlags()
	var missed error
	for _, server := range flag.Args() {
		run, process, err := tool.Measure(ctx, "fuzz", server, "--duration", duration.String(), "--commands", "1000000000", "--save", "")
		if err != nil {
			return err
		}
		rate := float64(run.Fuzz.Commands) / process.Wall.Seconds()
		fmt.Printf("%-13s %d commands in %.0f s, %.0f a second; %d mismatches, %d inconclusive\n",
			run.Target.Name, run.Fuzz.Commands, process.Wall.Seconds(), rate, len(run.Fuzz.Divergences), run.Fuzz.Inconclusive)
		if rate < leastPerSecond {
			missed = fmt.Errorf("%s was sent under %d commands a second", run.Target.Name, leastPerSecond)
		}
	}
	return missed
}
