package main

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/results"
)

const defaultSeed = 1

func addSeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", defaultSeed, "the seed of every random choice")
}

// outputFlags say where results go.
type outputFlags struct {
	format choiceFlag[document.Format]
	file   newFileFlag
}

// addOutputFlags adds --out and --format, with any formats beyond the usual.
func addOutputFlags(cmd *cobra.Command, more ...document.Format) *outputFlags {
	o := &outputFlags{}
	formats := append([]document.Format{document.Table, document.Markdown, document.CSV, document.JSON, document.HTML}, more...)
	o.format.add(cmd, "format", "what to print", formats...)
	cmd.Flags().Var(&o.file, "out", "write the result file here")
	return o
}

// emit stores and shows whatever was measured, and returns the error that
// sets the exit code: runErr if there is one, or else the gates' outcome.
func (o *outputFlags) emit(cmd *cobra.Command, runs []results.Run, runErr error) error {
	if len(runs) == 0 {
		return runErr
	}
	outcome := results.Held
	for i := range runs {
		run := &runs[i]
		run.Command = cmp.Or(run.Command, commandLine(os.Args[1:]))
		outcome = max(outcome, run.Outcome())
		for _, warning := range run.Warnings {
			cmd.PrintErrln("warning:", printable.Line(run.Target.Name+": "+warning))
		}
	}
	runErr = joinErrors(runErr, o.store(cmd, runs))
	if err := joinErrors(runErr, report.Render(resultWriter(cmd, o.format.value), o.format.value, runs)); err != nil {
		return err
	}
	for _, run := range runs {
		if reasons := whyNotHeld(run.Conform); reasons != "" {
			cmd.PrintErrln("bench:", printable.Line(run.Target.Name+": "+reasons))
		}
	}
	return gateError(outcome)
}

// store writes the result file, if one was asked for.
func (o *outputFlags) store(cmd *cobra.Command, runs []results.Run) error {
	return o.file.write(cmd, func(w io.Writer) error { return results.WriteJSON(w, runs) })
}

func gateError(outcome results.Outcome) error {
	switch outcome {
	case results.Held:
		return nil
	case results.Failed:
		return errGateFailed
	default:
		return errUndecided
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine writes the arguments for a POSIX shell, with passwords masked.
func commandLine(args []string) string {
	words := []string{"bench"}
	for _, arg := range args {
		words = append(words, shellWord(spec.Redact(arg)))
	}
	return strings.Join(words, " ")
}

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
