package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/version"
)

// printed runs a command line in this process, and returns its standard output.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetOut(&out)
	root.SetErr(t.Output())
	root.SetArgs(args)
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("bench %s: %v", strings.Join(args, " "), err)
	}
	return out.String()
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

func TestEveryCommandHasExamplesThatUseRealFlags(t *testing.T) {
	call := regexp.MustCompile(`(?m)\bbench( [^|>)#\n]*)`)
	quoted, flagName := regexp.MustCompile(`"[^"]*"|'[^']*'`), regexp.MustCompile(` --([\w-]+)`)
	root := newRootCommand()
	for _, cmd := range allCommands(root) {
		help := printed(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if _, examples, _ := strings.Cut(help, "\nExamples:\n"); !strings.Contains(examples, cmd.CommandPath()+" ") && !strings.Contains(examples, cmd.CommandPath()+"\n") && !strings.Contains(examples, cmd.CommandPath()+")") {
			t.Errorf("%s --help has no example of the command", cmd.CommandPath())
		}
		for _, example := range call.FindAllStringSubmatch(quoted.ReplaceAllString(cmd.Example, "x"), -1) {
			used, _, err := root.Find(strings.Fields(example[1]))
			if err != nil {
				t.Errorf("the example %q: %v", example[0], err)
				continue
			}
			for _, name := range flagName.FindAllStringSubmatch(example[1], -1) {
				if used.Flag(name[1]) == nil {
					t.Errorf("the example %q uses --%s, which does not exist", example[0], name[1])
				}
			}
		}
	}
}

func TestShellsCompleteCommandsFlagsAndValues(t *testing.T) {
	for line, want := range map[string]string{
		"comp":                 "compare",
		"compare --thr":        "--threshold",
		"report --format ":     "html",
		"report ":              "json",
		"compare a b --only l": "load",
	} {
		if got := printed(t, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...); !strings.Contains("\n"+got, "\n"+want+"\n") {
			t.Errorf("completing %q gives %q, want %s", line, got, want)
		}
	}
}

func TestVersionIsTheSameAsCommandAndFlag(t *testing.T) {
	if command, option := printed(t, "version"), printed(t, "--version"); command != option || !strings.HasPrefix(command, "bench "+version.Number+" ") {
		t.Errorf("bench version prints %q, and --version %q", command, option)
	}
}
