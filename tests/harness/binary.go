// Package tests drives the built binary, as a user or Flow would.
//
// The harness_*_test.go files hold what the tests share: the process, the
// servers, and a small Flow runtime.
package tests

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	moduleRoot     = ".."
	stampedVersion = "v0.0.0-test"
)

// binary is the path of the program under test. It is set before any test runs.
var binary string

func TestMain(m *testing.M) {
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
	binary = filepath.Join(dir, "source-sqs")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.Command("go", "build", "-o", binary, "-buildvcs=false", fmt.Sprintf("-race=%t", underRaceDetector()),
		"-ldflags=-s -w -X source-sqs/internal/cli.version="+stampedVersion, moduleRoot)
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
	return filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
})
