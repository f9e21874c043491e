package compat_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)(?: (\S+))?  `)
)

// flagType tells a flag's type from the placeholder in its help.
func flagType(placeholder string) string {
	switch placeholder {
	case "":
		return "boolean"
	case "N":
		return "integer"
	case "DURATION", "PERIOD":
		return strings.ToLower(placeholder)
	}
	return "string"
}

// describeCommand returns a line for a command and each one beneath it, and "COMMAND: FLAG TYPE [SHORTHAND]" for their flags.
func describeCommand(t *testing.T, words ...string) []string {
	name := strings.Join(append([]string{"source-sqs"}, words...), " ")
	help := harness.SourceSQS(append(slices.Clone(words), "--help")...).Run(t).WantStatus(0).Stdout
	described := []string{name}
	_, usage, _ := strings.Cut(help, "Usage:")
	commands, flags, _ := strings.Cut(usage, "\nFlags:")
	for _, m := range flagLine.FindAllStringSubmatch(flags, -1) {
		described = append(described, strings.TrimSpace(name+": "+m[2]+" "+flagType(m[3])+" "+m[1]))
	}
	for _, m := range commandLine.FindAllStringSubmatch(commands, -1) {
		described = append(described, describeCommand(t, append(slices.Clone(words), m[1])...)...)
	}
	return described
}

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	wantSuperset(t, "flags.txt", describeCommand(t))

	// Help does not show a flag's real type, so each is also given a value. Flags are parsed before --help is obeyed.
	// The string is also a valid --since.
	samples := map[string]string{"boolean": "true", "integer": "7", "duration": "1m30s", "period": "2m", "string": "2h"}
	arguments := map[string][]string{}
	for _, line := range promised(t, "flags.txt") {
		if command, flag, found := strings.Cut(line, ": "); found {
			fields := strings.Fields(flag)
			arguments[command] = append(arguments[command], fields[0]+"="+samples[fields[1]])
		}
	}
	for command, flags := range arguments {
		if result := harness.SourceSQS(append(strings.Fields(command)[1:], flags...)...).Run(t); result.Status != 0 {
			t.Errorf("%s refuses %s: %s", command, flags, result.Stderr)
		}
	}
}
