package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink/destinations"
)

// reportFailure prints the error that ended a command, and returns the exit status.
func (a *app) reportFailure(cmd *cobra.Command, args []string, err error) int {
	// If the log is not open yet, the error is in the command line itself.
	badCommandLine := a.log == nil
	if badCommandLine {
		a.json = asksForJSON(args)
		a.openLog(cmd, args)
	}
	message := redactArguments(err.Error(), args)

	if mistakes, ok := errors.AsType[config.Mistakes](err); ok {
		for _, mistake := range mistakes {
			if text := redactArguments(mistake.String(), args); logging.IsJSON(a.log) {
				a.log.Error(text)
			} else {
				cmd.PrintErrln(logging.Printable(text))
			}
		}
		return exitUsage
	}
	switch {
	case !badCommandLine && !errors.As(err, new(usageError)) && !errors.As(err, new(destinations.UsageError)):
		a.log.Error(a.clarify(message))
		return exitFailed
	case logging.IsJSON(a.log):
		a.log.WithField("command", cmd.CommandPath()).WithField("example", firstExample(cmd)).Error(message)
	default:
		cmd.PrintErrf("%[1]s: %[2]s\nSee %[1]s --help, or try:\n  %[3]s\n", cmd.CommandPath(), logging.Printable(message), firstExample(cmd))
	}
	return exitUsage
}

// logAllButLast logs every error but the last, which it returns to end the command.
func (a *app) logAllButLast(errs []error) error {
	last := len(errs) - 1
	for _, err := range errs[:last] {
		a.log.Error(err.Error())
	}
	return errs[last]
}

// asksForJSON looks for --json itself, since parsing stops at the first wrong flag.
func asksForJSON(args []string) (asked bool) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, arg := range args {
		if name, value, hasValue := strings.Cut(arg, "="); name == "--json" {
			set, _ := strconv.ParseBool(value) // false if it is neither
			asked = set || !hasValue
		}
	}
	return asked
}

func firstExample(cmd *cobra.Command) string {
	if example, _, _ := strings.Cut(cmd.Example, "\n"); example != "" {
		return strings.TrimSpace(example)
	}
	return cmd.CommandPath() + " --help"
}
