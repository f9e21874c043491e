package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
)

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// explainUsage prints the mistake, with the command's first example beneath it.
func explainUsage(cmd *cobra.Command, mistake error) {
	example, _, _ := strings.Cut(cmd.Example, "\n")
	if example == "" {
		example = "  " + cmd.CommandPath() + " --help"
	}
	cmd.PrintErrf("%[1]s: %[2]s\nSee %[1]s --help, or try:\n%[3]s\n", cmd.CommandPath(), logging.Printable(mistake.Error()), example)
}

// noArguments refuses what stands where a subcommand, or nothing, should.
func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case !cmd.HasSubCommands():
		return usagef("unexpected argument %q", args[0])
	}
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return usagef("unknown command %q", args[0])
}

// flagMistake blames a misspelt command first, since its flags are then unknown too.
func flagMistake(cmd *cobra.Command, err error) error {
	if cmd.HasSubCommands() {
		return cmp.Or(noArguments(cmd, cmd.Flags().Args()), err)
	}
	return err
}

// guardBuiltins has cobra's help and completion refuse a word that they do not know. They would print help, and exit 0.
func guardBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example, cmd.Args = "  source-sqs help capture", namesACommand
		case "completion":
			cmd.Example, cmd.Args = "  source-sqs completion bash", noArguments
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

func namesACommand(help *cobra.Command, words []string) error {
	topic, rest, err := help.Root().Find(words)
	if err != nil {
		return usageError{err}
	}
	return noArguments(topic, rest)
}
