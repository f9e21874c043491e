package cli_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A flagGroup is printed once, in the words of one command, for all the commands that have its flags.
type flagGroup struct {
	name, command string
	flags         []string
}

var flagGroups = []flagGroup{
	{"connection", "capture", []string{"config", "endpoint", "profile", "region"}},
	{"stage", "capture", []string{
		"unwrap", "objects", "payload-bucket", "decode", "encoding", "split", "record-start", "csv-columns", "csv-delimiter",
		"mask", "filter", "transform",
	}},
	{"key", "capture", []string{"key", "time", "version", "delete-when", "routing-key", "on-mismatch"}},
	{"sink", "capture", []string{"sink", "gzip", "max-retries"}},
	{"capture", "capture", []string{"queue-prefix", "dlq", "pipeline"}},
	{"queue", "queue create", []string{
		"visibility-timeout", "retention", "delay", "dead-letter-queue", "max-receives", "content-deduplication", "attribute",
	}},
}

// A command is what the reference takes from a help text.
type command struct {
	description, usage string            // the first paragraph, and the first form
	flagNames          []string          // in order
	flags              map[string]string // each one's line of the reference
	subcommands        []string
}

var (
	helpSection = regexp.MustCompile(`(?ms)^(Usage|Available Commands|Flags):\n(.*?\n)(?:\n|\z)`)
	helpCommand = regexp.MustCompile(`(?m)^  (\S+)`)
	helpFlag    = regexp.MustCompile(`(?m)^ {2,6}((?:-\w, )?--([\w-]+)(?: \S+)?) {2,}(.*(?:\n {7,}.*)*)`)
)

func readCommand(t *testing.T, name string) command {
	help := helpOf(t, strings.Fields(name)...)
	sections := map[string]string{}
	for _, found := range helpSection.FindAllStringSubmatch(help, -1) {
		sections[found[1]] = found[2]
	}
	c := command{flags: map[string]string{}}
	c.description, _, _ = strings.Cut(help, "\n\n")
	c.usage, _, _ = strings.Cut(strings.TrimSpace(sections["Usage"]), "\n")
	c.usage = strings.TrimSuffix(c.usage, " [flags]")
	for _, found := range helpCommand.FindAllStringSubmatch(sections["Available Commands"], -1) {
		// The help for each shell is cobra's own.
		if found[1] != "help" && name != "completion" {
			c.subcommands = append(c.subcommands, strings.TrimSpace(name+" "+found[1]))
		}
	}
	for _, found := range helpFlag.FindAllStringSubmatch(sections["Flags"], -1) {
		if flag := found[2]; flag != "help" {
			c.flagNames = append(c.flagNames, flag)
			c.flags[flag] = fmt.Sprintf("- `%s`: %s\n", found[1], plainText.Replace(strings.Join(strings.Fields(found[3]), " ")))
		}
	}
	return c
}

type commandsPage struct {
	t        *testing.T
	shared   map[string]string // the line of each flag of a group
	sections strings.Builder
}

func TestTheReferenceOfCommandsIsCurrent(t *testing.T) {
	t.Parallel()
	p := &commandsPage{t: t, shared: map[string]string{}}
	groups := p.describeGroups()
	var index []string
	for _, name := range readCommand(t, "").subcommands {
		index = append(index, fmt.Sprintf("[`%s`](#%[1]s)", name))
		p.describe(name)
	}

	wantCurrent(t, "commands.md", "# Commands\n\n"+strings.Join(index, ", ")+"\n\n"+
		"Every command takes `--json`, which prints results and logs as JSON, and `--help`, which has a longer description and\n"+
		"examples. The exit status is 0 when done, 1 on failure and 2 on wrong usage. `source-sqs --version` prints the version.\n"+
		"With no command, source-sqs is a [Flow connector](../recipes/flow.md).\n"+
		p.sections.String()+"\n## Shared flags\n"+groups)
}

func (p *commandsPage) describeGroups() (text string) {
	for _, group := range flagGroups {
		text += fmt.Sprintf("\n### %s%s flags\n\n", strings.ToUpper(group.name[:1]), group.name[1:])
		flags := readCommand(p.t, group.command).flags
		for _, flag := range group.flags {
			if flags[flag] == "" {
				p.t.Errorf("%s has no flag --%s", group.command, flag)
			}
			p.shared[flag] = flags[flag]
			text += flags[flag]
		}
	}
	return text
}

// describe writes the sections of a command and of its subcommands.
func (p *commandsPage) describe(name string) {
	c := readCommand(p.t, name)
	fmt.Fprintf(&p.sections, "\n#%s %s\n\n", strings.Repeat("#", len(strings.Fields(name))), name)
	if c.subcommands == nil {
		fmt.Fprintf(&p.sections, "`%s`\n\n", c.usage)
	}
	p.sections.WriteString(plainText.Replace(strings.TrimSuffix(c.description, ".")) + ".\n")

	var links []string
	own := slices.Clone(c.flagNames)
	for _, group := range flagGroups {
		if slices.ContainsFunc(group.flags, func(flag string) bool { return c.flags[flag] == "" }) {
			continue
		}
		links = append(links, fmt.Sprintf("[%s](#%[1]s-flags)", group.name))
		// A flag that the command describes differently stays its own.
		own = slices.DeleteFunc(own, func(flag string) bool { return slices.Contains(group.flags, flag) && c.flags[flag] == p.shared[flag] })
	}
	if links != nil {
		fmt.Fprintf(&p.sections, "Shared flags: %s.\n", strings.Join(links, ", "))
	}
	if len(own) > 0 {
		p.sections.WriteString("\n")
	}
	for _, flag := range own {
		p.sections.WriteString(c.flags[flag])
	}
	for _, subcommand := range c.subcommands {
		p.describe(subcommand)
	}
}
