package main

import "github.com/spf13/cobra"

// addCompletionCommand adds cobra's own command, with examples as every other has.
func addCompletionCommand(root *cobra.Command) {
	examples := map[string]string{
		"bash":       "  source <(bench completion bash)",
		"zsh":        `  bench completion zsh > "${fpath[1]}/_bench"`,
		"fish":       "  bench completion fish > ~/.config/fish/completions/bench.fish",
		"powershell": "  bench completion powershell | Out-String | Invoke-Expression",
	}
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	completion.Short = "Print the script that completes commands and flags in a shell"
	completion.Example = examples["bash"] + "\n" + examples["zsh"]
	// A command that cannot run would answer an unknown shell with its help, and exit 0.
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	for _, shell := range completion.Commands() {
		shell.Example = examples[shell.Name()]
	}
}
