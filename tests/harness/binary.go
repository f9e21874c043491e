// Package harness runs the built binary as a user or Flow would, and provides the servers and checks that the
// end-to-end tests share. A test package must be a direct child of tests/ and call [Main] from its TestMain.
//
// A typical test fills a queue, runs a command and checks the result:
//
//	q := harness.Embedded(t).CreateQueue("orders").Fill(10)
//	result := q.SourceSQS("capture", q.URL, "--sink", "-", "--drain").Run(t).WantStatus(0)
//	q.WantEachOnce(result.Docs())
package harness

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What the binary is built from, and as.
const (
	ModuleRoot     = "../.."
	StampedVersion = "v0.0.0-test"
)

// Binary is the path of the program under test. It is set before any test runs.
var Binary string

// Main builds the binary and runs the tests. Call it from TestMain.
func Main(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are processors. The command line still wins.
	_ = flag.Set("test.parallel", "16")
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "source-sqs-tests")
	if err != nil {
		return err
	}
	Binary = filepath.Join(dir, "source-sqs")
	// Unlike "go build", "go run" keeps the linked binary in the build cache, so the test packages share one link.
	build := exec.Command("go", "run", "-exec=cp", "-buildvcs=false", fmt.Sprintf("-race=%t", underRaceDetector()),
		"-ldflags=-s -w -X source-sqs/internal/cli.version="+StampedVersion, ModuleRoot, Binary)
	build.Stderr = os.Stderr
	if err = build.Run(); err == nil {
		m.Run()
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources lists the module's folders from within a test. That is how
// "go test" learns that a cached result is stale once the binary's code changes.
var dependOnSources = sync.OnceValue(func() error {
	return filepath.WalkDir(ModuleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ModuleRoot && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
})

// BinaryPath returns the path of the binary, and makes the test's cached result depend on the binary's source.
func BinaryPath(t *testing.T) string {
	t.Helper()
	Must(t, dependOnSources())
	return Binary
}
