package conform

import (
	"context"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/suite"
	"github.com/evictbench/evictbench/internal/suite/every"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// runWithServersCommands is runSteadily, with the cases that only the server's own table of commands can tell.
func runWithServersCommands(ctx context.Context, t *target.Target, config *suite.Config) (*results.Conform, error) {
	isAboutCommand := func(c plan.Case) bool { return c.Command != "" }
	if config.Selects == nil && !slices.ContainsFunc(config.Cases, isAboutCommand) {
		return runSteadily(ctx, t, *config)
	}
	notRun := &results.Conform{Profile: config.Profile.String(), Cases: []results.Case{}, NotRun: len(config.Cases)}
	table, dedicated := new(every.Run), t.Rules.Can(safety.UseWholeServer)
	defer table.Close()
	if dedicated {
		if err := table.ReadMenu(ctx, t); err != nil {
			return notRun, err
		}
	}
	guessed := table.Guessed()
	config.Known = config.Known.WithCases(idsOf(guessed))
	guessed = lists.Without(guessed, func(c plan.Case) bool { return config.Selects == nil || !config.Selects(c.ID) })
	if config.Cases = table.Adopt(slices.Concat(config.Cases, guessed)); len(config.Cases) == 0 {
		return notRun, safety.Refusal("no case's id matches: the commands that bench does not know have cases only on a dedicated server that lists them")
	}
	run, err := runSteadily(ctx, t, *config)
	if slices.ContainsFunc(config.Cases, isAboutCommand) {
		if err == nil && !dedicated { // the reply is long, and only now is the server known to have room for it
			err = table.ReadMenu(ctx, t)
		}
		table.Account(run, config.Cases, config.Profile)
	}
	if !dedicated { // such a run has no case for a command that only the server knows
		run.Stale = lists.Without(run.Stale, func(s results.StaleEntry) bool {
			return strings.HasPrefix(s.Entry, every.Area) && strings.Contains(s.Reason, "names no case")
		})
	}
	return run, err
}
