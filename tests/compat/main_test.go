// Package compat_test checks two promises. What a release's manual describes still works, unless the changelog has the
// upgrade step. And whatever a release stored still opens whole. testdata/README.md says how the fixtures were made.
package compat_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

const (
	recordFlag = "record"
	release    = "4213169" // the latest, whose folder -record writes
)

func TestMain(m *testing.M) {
	flag.Var(new(binaryFlag), recordFlag, "run the tests on the binary at this `PATH`, and write the fixtures from what it does")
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

// stored returns the fixtures of one kind that match a pattern, from every release.
func stored(t *testing.T, kind, pattern string) []string {
	t.Helper()
	return glob(t, fixture("*", kind, pattern))
}
