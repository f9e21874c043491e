package compat_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// An intendedBreak is something that a release did, and that these tests do not require any more.
type intendedBreak struct {
	mention       string // what the changelog calls it
	fixture, line string // if it is a line of a .txt fixture
}

func intendedBreaks() []intendedBreak {
	return []intendedBreak{
		{mention: "queue set --fifo", fixture: "flags.txt", line: "source-sqs queue set: --fifo boolean"},
		{mention: "--yes"}, // see confirmed
	}
}

// confirmed returns a command that asks before it uses up deliveries, which the release did not do.
func confirmed(command string) string {
	if recording() {
		return command
	}
	return command + " --yes"
}

func TestTheChangelogHasEachIntendedBreak(t *testing.T) {
	t.Parallel()
	changelog := readFile(t, filepath.Join(harness.ModuleRoot, "docs", "changelog.md"))
	for _, b := range intendedBreaks() {
		if !strings.Contains(changelog, b.mention) {
			t.Errorf("the changelog does not mention %q", b.mention)
		}
		if b.fixture != "" && !slices.Contains(lines(readFile(t, fixture(b.fixture))), b.line) {
			t.Errorf("%s does not have %q, so that is no break", b.fixture, b.line)
		}
	}
}

// promised returns the lines of a fixture, without the intended breaks.
func promised(t *testing.T, name string) []string {
	return slices.DeleteFunc(lines(readFile(t, fixture(name))), func(line string) bool {
		return slices.ContainsFunc(intendedBreaks(), func(b intendedBreak) bool { return b.fixture == name && b.line == line })
	})
}

// wantSuperset checks that got has every promised line of a fixture. A later release may add lines.
func wantSuperset(t *testing.T, name string, got []string) {
	t.Helper()
	if recording() {
		all := slices.Concat(lines(readFile(t, fixture(name))), got)
		writeFile(t, fixture(name), strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), "\n")+"\n")
	}
	want := promised(t, name)
	if len(want) == 0 {
		t.Errorf("%s is empty", name)
	}
	for _, line := range want {
		// A field that was null has to be there, and may have a value.
		path, wasNull := strings.CutSuffix(line, " null")
		if !slices.ContainsFunc(got, func(g string) bool { return g == line || wasNull && strings.HasPrefix(g, path+" ") }) {
			t.Errorf("a release had this, and it is gone or has changed: %s", line)
		}
	}
}
