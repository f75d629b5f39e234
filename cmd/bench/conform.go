package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

func newConformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conform [TARGET…]",
		Short: "Check that a server expires and evicts keys as Redis does",
		Long: `Check that a server expires and evicts keys as Redis does.

Without --dedicated, only keys under a random prefix are touched, and the cases
that need more (eviction, refusal, events) are skipped. It exits 1 if a case
fails, and 3 if the run ended early or a case could not tell.

` + targetHelp,
		Example: `  bench conform spawn:redis-server
  bench conform 127.0.0.1:7000 --dedicated --profile 7.0 --format junit > junit.xml
  bench conform 127.0.0.1:7000 --dedicated --write-known-failures known-failures
  bench conform 127.0.0.1:7000 --dedicated --known-failures known-failures
  bench conform 127.0.0.1:7000 --dedicated --maxmemory 16mb --policy allkeys-lru
  bench conform "spawn:./my-server --port {port} --memory {maxmemory} --evict {policy}"
  bench conform --list --run '^oom/'
  bench conform 127.0.0.1:7000 --cases ./my-cases`,
	}
	var (
		options    conform.Options
		list       bool
		writeKnown newFileFlag
	)
	targets, out, flags := addTargetFlags(cmd).addDedicated(cmd), addOutputFlags(cmd, document.JUnit, document.Badge), cmd.Flags()
	addSeedFlag(cmd, &options.Seed)
	flags.StringArrayVar(&options.Run, "run", nil, "run only the cases whose id matches this `regexp`; may be repeated")
	flags.StringArrayVar(&options.Skip, "skip", nil, "leave out the cases whose id matches this `regexp`; may be repeated")
	flags.BoolVar(&list, "list", false, "list the cases and their rules, and connect to nothing")
	flags.StringArrayVar(&options.Paths, "cases", nil, "run the cases in this `folder` or file, in place of the built-in ones; may be repeated")
	flags.BoolVar(&options.WithBuiltin, "with-builtin", false, "with --cases, run the built-in cases too")
	addServerFlags(cmd, &options)
	flags.BoolVar(&options.Strict, "strict", false, "require the exact wording of errors")
	flags.BoolVar(&options.FailOnSkip, "fail-on-skip", false, "fail if a case that the profile requires is skipped")
	flags.BoolVar(&options.FailFast, "fail-fast", false, "stop at the first failure")
	flags.StringVar(&options.KnownFailures, "known-failures", "", "let the cases in this `file` fail; an entry without ? that passes or names no case fails the run")
	flags.Var(&writeKnown, "write-known-failures", "write or update a known-failures file from this run")
	flags.BoolVar(&targets.Shared, "shared", false, "run even on a server so near its memory limit that it may evict other keys")
	targets.addKeyPrefix(cmd)
	cmd.MarkFlagsMutuallyExclusive("fail-fast", "write-known-failures")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if writeKnown != "" && len(args) > 1 {
			return usageErrorf("--write-known-failures takes one target")
		}
		if info, err := os.Stat(string(writeKnown)); err == nil && !info.Mode().IsRegular() {
			return usageErrorf("--write-known-failures updates a file, and %s is a pipe or a device", writeKnown)
		}
		options.WriteKnownFailures = string(writeKnown)
		config, err := interrupt.Read(cmd.Context(), options.Config)
		if err != nil {
			return usageErrorf("%w", err)
		}
		if list {
			return conform.List(cmd.OutOrStdout(), config.Cases, out.format.value == document.JSON)
		}
		runs, err := targets.measureEach(cmd.Context(), args, func(t *target.Target) (results.Run, error) {
			bar := startProgress(t.Name() + ": conformance")
			defer bar.finish()
			config.Progress = bar.update
			if writeKnown != "" {
				return conform.RunAndRecord(cmd.Context(), t, config, followLinks(string(writeKnown)))
			}
			return conform.Run(cmd.Context(), t, config)
		})
		return out.emit(cmd, runs, err)
	}
	return cmd
}

// addServerFlags say what the suite cannot learn from some servers. Its warnings advise them, so each command that runs it has them.
func addServerFlags(cmd *cobra.Command, options *conform.Options) {
	cmd.Flags().StringVar(&options.Profile, "profile", "", "require the rules of this `version`, such as 7.0 or valkey-9.1 (default: the one that the server claims)")
	cmd.Flags().StringVar(&options.Maxmemory, "maxmemory", "", "the `size` of a limit that cannot be set, such as 16mb, for the cases to fill (default: the one in INFO)")
	cmd.Flags().StringVar(&options.Policy, "policy", "", "the `name` of a policy that cannot be set, or \"other\" for one of the server's own (default: the one in INFO)")
}
