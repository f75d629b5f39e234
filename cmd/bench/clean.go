package main

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/results"
)

// runPrefix is any --key-prefix, and then the part that a run chose. No other keys can be named.
var runPrefix = regexp.MustCompile(`^[^*?\[\]\\]*eb[0-9A-Za-z]{5}:$`)

func newCleanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean TARGET",
		Short: "Remove the keys that a run has left",
		Long: `Removes the keys under one run's prefix, from every node of a cluster. bench load
--keep-keys prints this command, and a run whose clean-up fails names its prefix.
A password may come from REDISCLI_AUTH.`,
		Example: `  bench clean redis://10.0.0.5:6379 --prefix ebX7k2Q:`,
		Args:    cobra.ExactArgs(1),
	}
	connection := addTargetFlags(cmd)
	cmd.Flags().StringVar(&connection.Prefix, "prefix", "", "the `text` that starts the run's keys, as the run printed it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !runPrefix.MatchString(connection.Prefix) {
			return usageErrorf("--prefix must be that of a run, which ends in eb, five letters or digits, and a colon")
		}
		_, err := connection.measureEach(cmd.Context(), args, func(t *target.Target) (results.Run, error) {
			return results.Run{}, removeKeys(cmd, t)
		})
		return err
	}
	return cmd
}

func removeKeys(cmd *cobra.Command, t *target.Target) error {
	switch {
	case t.Spec().Owned():
		return usageErrorf("a server that bench starts has no keys of an earlier run: give the address of a running one")
	case t.Identity.Replica && !t.Identity.Cluster:
		return usageErrorf("the server is a replica: give its primary")
	}
	t.LeaveKeys() // or else Close would search again
	t.Keys.NoteUnseen(cmd.Context())
	if err := t.Keys.Delete(cmd.Context(), cmd.Context()); err != nil {
		return fmt.Errorf("keys under %s may be left: %w", t.Prefix(), err)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printable.Line(fmt.Sprintf("Keys removed under %s %s", t.Prefix(), printable.Count(t.Keys.Deleted()))))
	return err
}
