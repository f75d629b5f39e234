package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bench",
		Short: "Check and measure key expiry and memory eviction on Redis-protocol servers",
		Long: `bench checks and measures key expiry and memory eviction on Redis-protocol servers.

` + targetHelp + `

Exit codes: 0 all held; 1 a gate failed; 2 wrong usage, bad input or a safety
refusal; 3 could not finish or could not tell.`,
		Example: `  bench run
  bench run reference spawn:redis-server staging=redis://10.0.0.5:6379`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newRunCommand(),
		newConformCommand(),
		newFuzzCommand(),
		newLoadCommand(),
		newMergeCommand(),
		newCleanCommand(),
		newHitRateCommand(),
		newSimulateCommand(),
		newSizeCommand(),
		newExperimentCommand(),
		newInspectCommand(),
		newServeCommand(),
		newReportCommand(),
		newCompareCommand(),
		newVersionCommand(),
	)
	root.SetVersionTemplate("bench {{.Version}}\n")
	addCompletionCommand(root)
	return root
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string) int {
	root := newRootCommand()
	root.SetArgs(args)
	standardError = newStream(ctx, os.Stderr)
	root.SetOut(newStream(ctx, os.Stdout))
	root.SetErr(standardError)
	// Whatever goes wrong before a command begins is wrong usage.
	began := false
	for _, command := range root.Commands() {
		if run := command.RunE; run != nil {
			command.RunE = func(cmd *cobra.Command, args []string) error {
				began = true
				if err := checkFiles(cmd, args); err != nil {
					return err
				}
				return run(cmd, args)
			}
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !began {
		err = usageErrorf("%w (see %s --help)", err, cmd.CommandPath())
	}
	printError(root.ErrOrStderr(), err, args)
	if errors.Is(err, errInterrupted) { // even while reading an input, whose other errors are the user's
		return exitUnfinished
	}
	return exitCode(err)
}
