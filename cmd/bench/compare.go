package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/report/compare"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/results"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Fail if new results are worse than old ones",
		Long: `Fail if new results are worse than old ones. OLD and NEW are result files, or
folders of them. Targets pair up by name, or one with one.

It exits 1 for a case that newly fails, and for a hit ratio, latency, throughput or
scorecard row that is worse by more than a threshold and the noise. It exits 3 where
it could not tell: too few runs, too much noise, runs that are partial or not
comparable, or something measured in OLD and not in NEW.

A load test needs --repeat 5 or more on each side; 10 is better.`,
		Example: `  bench compare main.json branch.json
  bench compare main.json branch.json --only conform,hitrate

  # Interleaved runs share the same noise, so they are the fairest test of speed.
  bench load old=spawn:./old-server new=spawn:./new-server --repeat 10 --out both.json
  bench compare both.json both.json --old-target old --new-target new --threshold 5%`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeResultFiles,
	}
	options := compare.Options{Threshold: 0.10, TailThreshold: 0.20, HitThreshold: 0.01}
	var format choiceFlag[document.Format]
	format.add(cmd, "format", "what to print", document.Table, document.Markdown, document.CSV, document.JSON, document.HTML)
	flags := cmd.Flags()
	flags.Var((*percentFlag)(&options.Threshold), "threshold", "how much worse throughput, p50 and a scorecard's rows may be")
	flags.Var((*percentFlag)(&options.TailThreshold), "tail-threshold", "how much worse p99 and a scorecard's pauses may be; it follows --threshold, doubled")
	flags.Var((*percentFlag)(&options.HitThreshold), "hit-threshold", "how far a hit ratio may fall, in points")
	flags.StringVar(&options.OldTarget, "old-target", "", "take only the target of this `name` from OLD")
	flags.StringVar(&options.NewTarget, "new-target", "", "take only the target of this `name` from NEW")
	flags.BoolVar(&options.AnyMachine, "any-machine", false, "compare load tests and scorecards even if they ran on different machines")
	only := flags.StringSlice("only", nil, "compare only these `kinds`: "+strings.Join(gatedKinds, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("only", cobra.FixedCompletions(gatedKinds, cobra.ShellCompDirectiveNoFileComp)))

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if !flags.Changed("tail-threshold") {
			options.TailThreshold = 2 * options.Threshold
		}
		for _, word := range *only {
			kind := choiceFlag[results.Kind]{choices: gatedKinds}
			if err := kind.Set(strings.TrimSpace(word)); err != nil {
				return usageErrorf("--only %s: %w", word, err)
			}
			options.Kinds = append(options.Kinds, kind.value)
		}
		comparison, err := interrupt.Read(cmd.Context(), func() (*compare.Comparison, error) { return compare.Files(paths[0], paths[1], options) })
		if err != nil {
			return usageError{err}
		}
		if err := comparison.Render(resultWriter(cmd, format.value), format.value); err != nil {
			return err
		}
		return gateError(comparison.Outcome())
	}
	return cmd
}

var gatedKinds = []string{"conform", "load", "hitrate", "simulate", "fuzz", "inspect", "scorecard"}

// percentFlag is a share, written in percent.
type percentFlag float64

func (f *percentFlag) String() string { return fmt.Sprintf("%.6g%%", float64(*f)*100) }
func (f *percentFlag) Type() string   { return "percent" }

func (f *percentFlag) Set(text string) error {
	number, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(value >= 0 && value <= 10_000):
		return errors.New("want a percentage from 0% to 10000%, such as 5%")
	case !signed && value > 0 && value < 1:
		return fmt.Errorf("write %g%% or %.6g%%, to say which you mean", value, value*100)
	}
	*f = percentFlag(value / 100)
	return nil
}
