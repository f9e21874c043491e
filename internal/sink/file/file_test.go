package file

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
)

func TestRollsBySize(t *testing.T) {
	inBothFormats(t, func(t *testing.T, c config.Sink) {
		dir := filepath.Join(t.TempDir(), "new", "folder")
		c.RollBytes = 200
		p := start(t, dir, c)
		p.commit(0, 100)
		p.commit(100, 101)
		p.stop()
		wantFinished(t, dir, lines(0, 101))
		for _, path := range glob(t, dir, "*") {
			if info, err := os.Stat(path); err != nil || info.Size() > c.RollBytes {
				t.Errorf("%s passes roll_bytes (%v)", path, err)
			}
		}
	})
}

func TestRollsByAgeWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		start(t, dir, config.Sink{}).commit(0, 3)
		time.Sleep(defaultRollAge - time.Second)
		if got := finished(t, dir); got != "" {
			t.Errorf("finished early: %q", got)
		}
		time.Sleep(3 * defaultRollAge)
		wantFinished(t, dir, lines(0, 3))
	})
}

func TestOnlyCheckMakesTheFolderAndLeavesItEmpty(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	destination := unchecked(t, dir)
	if _, err := os.Stat(dir); err == nil {
		t.Error("New made the folder")
	}
	must(t, destination.Check(t.Context()))
	must(t, destination.Close())
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("the folder has %v (%v)", entries, err)
	}
}

func TestCheckRefusesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	must(t, os.WriteFile(path, nil, 0o600))
	err := unchecked(t, path).Check(t.Context())
	if !sink.IsPermanent(err) || !strings.Contains(err.Error(), "must name a folder") {
		t.Errorf("got %v", err)
	}
}

func TestOrderOutlastsAClockSetBack(t *testing.T) {
	dir := t.TempDir()
	before := start(t, dir, config.Sink{})
	before.commit(0, 5)
	before.stop()
	synctest.Test(t, func(t *testing.T) { // where it is the year 2000, and time stands still
		start(t, dir, config.Sink{RollBytes: 1}).commit(5, 20)
	})
	wantFinished(t, dir, lines(0, 20))
}

// A faultyFile fails each step as often as it is told to.
type faultyFile struct {
	handle
	writes, syncs, truncates int
	beforeSync               func()
}

func (f *faultyFile) Write(p []byte) (int, error) {
	if f.writes--; f.writes >= 0 {
		n, _ := f.handle.Write(p[:len(p)-3])
		return n, syscall.ENOSPC
	}
	return f.handle.Write(p)
}

func (f *faultyFile) Sync() error {
	if f.beforeSync != nil {
		f.beforeSync()
		f.beforeSync = nil
	}
	if f.syncs--; f.syncs >= 0 {
		return syscall.ENOSPC
	}
	return f.handle.Sync()
}

func (f *faultyFile) Truncate(size int64) error {
	if f.truncates--; f.truncates >= 0 {
		return syscall.EIO
	}
	return f.handle.Truncate(size)
}

func (p *process) inject(faults faultyFile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	faults.handle, p.byUse[0].file = p.byUse[0].file, &faults
}

func TestFailedWriteIsTakenBack(t *testing.T) {
	for name, faults := range map[string]faultyFile{
		"short write":             {writes: 1},
		"failed sync":             {syncs: 1},
		"syncs go on failing":     {syncs: 4},
		"it cannot be cut at all": {writes: 1, truncates: 4},
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, c config.Sink) {
				synctest.Test(t, func(t *testing.T) {
					dir := t.TempDir()
					p := start(t, dir, c)
					p.commit(0, 3)
					p.inject(faults)
					p.commit(3, 6)
					p.commit(6, 9)
					p.stop()
					wantFinished(t, dir, lines(0, 9))
					p.wantLogged("free some space")
				})
			})
		})
	}
}

func TestCommitsNothingToADisturbedFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows refuses most of these disturbances")
	}
	for name, disturbance := range map[string]struct {
		do   func(path string) error
		kept string
	}{
		"file removed":   {do: os.Remove},
		"folder removed": {do: func(path string) error { return os.RemoveAll(filepath.Dir(path)) }},
		"folder moved":   {do: func(path string) error { return os.Rename(filepath.Dir(path), filepath.Dir(path)+".old") }},
		"file emptied":   {do: func(path string) error { return os.Truncate(path, 0) }},
		"file replaced": {kept: lines(0, 3), do: func(path string) error {
			_ = os.Remove(path)
			return os.WriteFile(path, []byte(lines(0, 3)), 0o600)
		}},
	} {
		for _, when := range []string{"between writes", "during a write"} {
			t.Run(name+" "+when, func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "out")
				p := start(t, dir, config.Sink{})
				p.commit(0, 3)
				path := glob(t, dir, "*")[0]
				disturb := func() {
					if err := disturbance.do(path); err != nil {
						t.Error(err)
					}
				}
				if when == "between writes" {
					disturb()
				} else {
					p.inject(faultyFile{beforeSync: disturb})
				}
				p.commit(3, 6)
				p.stop()
				wantFinished(t, dir, disturbance.kept+lines(3, 6))
				p.wantLogged("by another program")
				if name == "folder moved" {
					start(t, dir+".old", config.Sink{})
					wantFinished(t, dir+".old", lines(0, 3))
				}
			})
		}
	}
}

func TestWritersShareAFolderWithOthersStarting(t *testing.T) {
	dir := t.TempDir()
	var writers, starters sync.WaitGroup
	for n := range 2 {
		p := start(t, dir, config.Sink{RollBytes: 30})
		writers.Go(func() {
			p.commit(n*150, (n+1)*150)
			p.stop()
		})
	}
	done := make(chan struct{})
	starters.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if err := unchecked(t, dir).Check(t.Context()); err != nil {
					t.Error(err)
				}
			}
		}
	})
	writers.Wait()
	close(done)
	starters.Wait()
	if got := finished(t, dir); !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(lines(0, 300)))) {
		t.Errorf("got %q", got)
	}
}
