package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/fuzz"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

func newFuzzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz TARGET",
		Short: "Compare a server with the reference on random command sequences",
		Long: `Compare a server with the reference on random command sequences.

Each mismatch is shrunk to a short case file, which bench conform --cases
replays. Commands that the reference lacks are held against the server's own
replies. A spawn: target is also restarted, given a replica and failed over. Any
other needs --dedicated for its own commands, the memory limit, keyspace events
and inputs that have crashed released servers. It exits 1 on a mismatch, and 3
if the run ended early or could not tell.

` + targetHelp,
		Example: `  bench fuzz spawn:redis-server
  bench fuzz 127.0.0.1:7000 --dedicated --seed 7 --commands 1000000
  bench fuzz 127.0.0.1:7000 --profile 7.0 --skip EVAL,RESTORE
  bench conform 127.0.0.1:7000 --dedicated --cases fuzz-cases`,
		Args: cobra.ExactArgs(1),
	}
	var (
		config          fuzz.Config
		profile, folder string
	)
	targets, out, flags := addTargetFlags(cmd).addDedicated(cmd).addKeyPrefix(cmd), addOutputFlags(cmd), cmd.Flags()
	addSeedFlag(cmd, &config.Seed)
	flags.BoolVar(&targets.Shared, "shared", false, "run even on a server so near its memory limit that it may evict other keys")
	flags.Int64Var(&config.Commands, "commands", 100_000, "stop once this many commands have matched")
	flags.DurationVar(&config.Duration, "duration", 0, "stop after about this long, if that is sooner")
	flags.IntVar(&config.Mismatches, "mismatches", 5, "stop at this many mismatches in expiry, the memory limit or events")
	flags.StringVar(&profile, "profile", "", "send the commands of this `version`, such as 7.0 or valkey-9.1 (default: the one that the server claims)")
	flags.BoolVar(&config.Strict, "strict", false, "require the exact wording of errors and, from profile 8.8, Redis's way wherever Valkey differs")
	flags.StringSliceVar(&config.Skip, "skip", nil, "do not send these `commands`")
	flags.StringVar(&folder, "save", "fuzz-cases", "write a case file for each mismatch into this `folder`; empty for none")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := finishFuzzConfig(&config, profile); err != nil {
			return err
		}
		if err := checkFolder(folder); err != nil && flags.Changed("save") {
			return usageErrorf("--save: %w", err)
		} else if err != nil { // a job in a read-only folder never asked for the files
			cmd.PrintErrln("warning: no case will be saved:", printable.Line(err.Error()))
			folder = ""
		}
		runs, err := targets.measureEach(cmd.Context(), args, func(t *target.Target) (results.Run, error) {
			bar := startProgress(t.Name() + ": fuzzing")
			defer bar.finish()
			config.Progress = bar.update
			return fuzz.Run(cmd.Context(), t, config)
		})
		if unknown, is := errors.AsType[fuzz.UnknownSkip](err); is {
			return usageErrorf("--skip: %w", unknown)
		}
		if len(runs) > 0 && folder != "" {
			err = joinErrors(err, fuzz.Save(folder, runs[0].Fuzz.Divergences))
		}
		return out.emit(cmd, runs, err)
	}
	return cmd
}

func finishFuzzConfig(config *fuzz.Config, profile string) (err error) {
	if config.Commands < 1 || config.Mismatches < 1 || config.Duration < 0 {
		return usageErrorf("--commands, --mismatches and --duration must be above 0")
	}
	for i, name := range config.Skip {
		config.Skip[i] = strings.ToUpper(strings.TrimSpace(name))
	}
	if profile != "" {
		if config.Profile, err = release.Parse(profile); err != nil {
			return usageErrorf("--profile: %w", err)
		}
	}
	return nil
}

// checkFolder makes sure that files can be written in a folder, which need not exist yet.
func checkFolder(folder string) error {
	if folder == "" {
		return nil
	}
	if err := checkWritable(filepath.Join(nearestExisting(folder), ".probe")); err != nil {
		return fmt.Errorf("cannot write in %s: %w", folder, err)
	}
	return nil
}

func nearestExisting(path string) string {
	_, err := os.Lstat(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return nearestExisting(parent)
	}
	return path
}
