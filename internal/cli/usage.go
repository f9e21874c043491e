package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"source-sqs/internal/schema"
)

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// noArguments rejects any argument, and suggests a subcommand if one is similar.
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

// exactlyOne checks the arguments of a command that takes one.
func exactlyOne(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || args[0] == "":
			return usagef("name %s", what)
		case len(args) > 1:
			return usagef("unexpected argument %q", args[1])
		}
		return nil
	}
}

// flagError reports a misspelled command first, since its flags are then unknown too.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = invalidValue(invalid)
	} else if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		err = unknownShorthand(cmd, unknown.GetSpecifiedShortnames())
	} else if ok {
		if meant := nearestFlag(cmd, unknown.GetSpecifiedName()); meant != "" {
			err = usagef("%w; did you mean --%s?", err, meant)
		}
	}
	if cmd.HasSubCommands() {
		return cmp.Or(noArguments(cmd, cmd.Flags().Args()), err)
	}
	return err
}

// nearestFlag returns the command's flag that an unknown one was probably meant to be, or "".
func nearestFlag(cmd *cobra.Command, name string) string {
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			known = append(known, flag.Name)
		}
	})
	if other := map[string]string{"to": "sink", "sink": "to", "delete": "remove"}[name]; slices.Contains(known, other) {
		return other // what another command calls it
	}
	if len(name) <= 3 { // any short name is near it
		return ""
	}
	if i := slices.IndexFunc(known, func(full string) bool { return strings.HasPrefix(full, name) }); i >= 0 {
		return known[i]
	}
	return schema.Nearest(name, known)
}

// localURL puts file: before the path of a folder or file that exists. Text with a colon may be a URL, and stays as it is.
func localURL(arg string) string {
	if _, err := os.Stat(arg); err == nil && !strings.Contains(arg, ":") {
		return "file:" + arg
	}
	return arg
}

// invalidValue says what a flag takes, in place of the wording of Go's parsers.
func invalidValue(err *pflag.InvalidValueError) error {
	flag := err.GetFlag()
	wanted, known := map[string]string{
		"bool":        "true or false",
		"int":         "a whole number",
		"duration":    "a duration with a unit, such as 30s, 5m or 2h",
		"stringSlice": "a list with commas between its items, and no quotes",
	}[flag.Value.Type()]
	switch {
	case errors.Is(err, strconv.ErrRange):
		return usagef("--%s is out of range: %.40q", flag.Name, err.GetValue())
	case known:
		return usagef("--%s must be %s, not %.100q", flag.Name, wanted, err.GetValue())
	}
	return usagef("--%s cannot be %.100q: %w", flag.Name, err.GetValue(), err.Unwrap())
}

// unknownShorthand leaves out the flag's value, and notices a long flag with one hyphen.
func unknownShorthand(cmd *cobra.Command, text string) error {
	name, _, _ := strings.Cut(text, "=")
	if cmd.Flags().Lookup(name) != nil {
		return usagef("unknown flag: -%s; did you mean --%[1]s?", name)
	}
	return usagef("unknown flag: -%s", name)
}

// guardBuiltins makes cobra's help and completion commands reject unknown arguments. By default they print help and exit 0.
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

// atLeastOne checks those of the integer flags that were given.
func atLeastOne(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if n, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) && n < 1 {
			return usagef("--%s must be 1 or more", name)
		}
	}
	return nil
}

func checkListen(address string) error {
	_, port, _ := net.SplitHostPort(address) // which gives no port when it fails
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return usagef("--listen must be HOST:PORT or :PORT, with a port from 0 to 65535, not %q", address)
	}
	return nil
}
