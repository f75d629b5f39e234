//go:build unix

// Command measure measures the harness itself, with one subcommand for each
// make target that does so. A subcommand's -h lists its flags.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/tools/internal/tool"
)

var measurements = map[string]func(context.Context) error{
	"accuracy":     measureAccuracy,
	"alarms":       measureAlarms,
	"applications": measureApplications,
	"benchload":    measureLoad,
	"captures":     measureCaptures,
	"fuzz":         measureFuzz,
	"inspect":      measureInspect,
	"simscale":     measureScale,
	"machine":      describeMachine,
	"memory":       measureMemory,
	"releases":     checkReleases,
	"scorecard":    measureScorecard,
	"simspeed":     measureSimulator,
	"growth":       measureGrowth,
	"size":         measureSizing,
	"soak":         soak,
	"throughput":   measureThroughput,
}

func main() {
	tool.Main(func(ctx context.Context) error {
		if len(os.Args) < 2 || measurements[os.Args[1]] == nil {
			return fmt.Errorf("measure takes one of %v", slices.Sorted(maps.Keys(measurements)))
		}
		return measurements[os.Args[1]](ctx)
	})
}

// parseFlags reads what follows the subcommand, and exits on a mistake.
func parseFlags() { _ = flag.CommandLine.Parse(os.Args[2:]) }

func describeMachine(context.Context) error {
	machine := results.NewRun("", results.Target{}, 0).Machine
	machine.Host = ""
	_, err := fmt.Printf("on %s\n\n", results.DescribeMachine(machine))
	return err
}
