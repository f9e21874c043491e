// Package compat_test checks that what worked in the first release, commit a1173b1, still works.
// testdata/README.md says how that release's binary wrote the fixtures.
package compat_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

const recordFlag = "record"

func TestMain(m *testing.M) {
	flag.Var(new(binaryFlag), recordFlag, "run the tests on the binary at this `PATH`, and rewrite the fixtures from what it does")
	harness.Main(m)
}

// A binaryFlag replaces the binary that the harness runs.
type binaryFlag struct{ path string }

func (f *binaryFlag) String() string { return f.path }

func (f *binaryFlag) Set(path string) error {
	f.path, harness.Binary = path, path
	return nil
}

func recording() bool { return flag.Lookup(recordFlag).Value.String() != "" }

func fixture(name ...string) string { return filepath.Join("testdata", filepath.Join(name...)) }

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	harness.Must(t, os.WriteFile(path, []byte(content), 0o666))
}

// glob fails if nothing matches, so that a missing fixture cannot make a test pass.
func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

// escapedColon stands for a colon in a fixture's name, which Windows and Go's module archives do not allow.
const escapedColon = "%3A"

// copyFixtures copies a folder's files to a temporary one, under their original names.
func copyFixtures(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	for _, path := range glob(t, filepath.Join(dir, "*")) {
		writeFile(t, filepath.Join(copied, strings.ReplaceAll(filepath.Base(path), escapedColon, ":")), readFile(t, path))
	}
	return copied
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// wantSuperset checks that got has every line of a fixture. A later release may add lines, but not remove any.
func wantSuperset(t *testing.T, name string, got []string) {
	t.Helper()
	if recording() {
		writeFile(t, fixture(name), strings.Join(slices.Compact(slices.Sorted(slices.Values(got))), "\n")+"\n")
	}
	want := lines(readFile(t, fixture(name)))
	if len(want) == 0 {
		t.Errorf("%s is empty", name)
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("the first release had this, and it is gone or has changed: %s", line)
		}
	}
}
