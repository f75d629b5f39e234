package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
)

// keptKeysNotice says where --keep-keys has left keys, and how to remove them.
func keptKeysNotice(cmd *cobra.Command, targets []*target.Target) (lines []string) {
	for _, t := range targets {
		if !t.LeavesKeys() {
			continue
		}
		given := t.Spec()
		var needs []string
		if given.Login.Password != "" && !given.PasswordFromEnv {
			needs = append(needs, "the password in "+spec.PasswordVariable)
		}
		if given.SentinelLogin.Password != os.Getenv(spec.SentinelPasswordVariable) && given.MasterName != "" {
			needs = append(needs, "Sentinel's password in "+spec.SentinelPasswordVariable)
		}
		if !t.Keys.CanScan(context.WithoutCancel(cmd.Context())) {
			needs = append(needs, "a user that may SCAN, or each server behind the proxy, in place of this target")
		}
		how := "To remove them:"
		if len(needs) > 0 {
			how = "To remove them, with " + strings.Join(needs, " and ") + ":"
		}
		lines = append(lines, "", fmt.Sprintf("The keys on %s are kept, under the prefix %s", t.Name(), t.Prefix()), how, "  "+cleanCommand(cmd, t))
	}
	return lines
}

// cleanCommand names this program as it was called, since it need not be on the PATH.
func cleanCommand(cmd *cobra.Command, t *target.Target) string {
	words := []string{os.Args[0], "clean", t.Spec().WithoutSecrets(), "--prefix", t.Prefix()}
	for _, name := range []string{"cacert", "cert", "key", "sni", "insecure"} {
		if flag := cmd.Flag(name); flag.Changed && t.Encrypted() {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	return strings.Join(lists.Map(words, shellWord), " ")
}

// printKeptKeys puts the notice under a table, and keeps it out of any other format.
func printKeptKeys(cmd *cobra.Command, format document.Format, lines []string) {
	to := cmd.ErrOrStderr()
	if format == document.Table && standardStream(cmd, cmd.Flag("out").Value.String()) == nil {
		to = cmd.OutOrStdout()
	}
	for _, line := range lines {
		fmt.Fprintln(to, printable.Line(line))
	}
}
