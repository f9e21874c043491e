package file

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

func TestAReplicaSkipsOnlyWhatAnotherStored(t *testing.T) {
	run := func(t *testing.T, c config.Sink) {
		dir := filepath.Join(t.TempDir(), "%{yyyy}")
		first, second := start(t, dir, c), start(t, dir, c)
		sinktest.Commit(t, first.layer, 0, sinktest.Item("q", "a", 1))
		sinktest.Commit(t, second.layer, 0, sinktest.Item("q", "b", 2), sinktest.Item("other", "a", 2))
		sinktest.Commit(t, first.layer, 0, sinktest.Item("q", "c", 1)) // the file grows after it was read
		sinktest.Commit(t, second.layer, 3, sinktest.Item("q", "c", 2), sinktest.Item("q", "a", 2), sinktest.Item("q", "d", 2), sinktest.Item("q", "b", 3))
		sinktest.Commit(t, first.layer, 1, sinktest.Item("q", "d", 3), sinktest.Item("q", "e", 1))
		if len(glob(t, filepath.Dir(dir), "2025/*")) == 0 {
			t.Error("the partition does not follow the sent time")
		}
	}
	sinktest.InEachFormat(t, run)
	t.Run("gzip", func(t *testing.T) { run(t, config.Sink{Gzip: true, Dedupe: new(true)}) })
}

func TestALineThatAKillCutShortIsWrittenAgain(t *testing.T) {
	dir, c := t.TempDir(), config.Sink{Dedupe: new(true)}
	killed, survivor := start(t, dir, c), start(t, dir, c)
	sinktest.Commit(t, killed.layer, 0, sinktest.Item("q", "a", 1), sinktest.Item("q", "b", 1))
	path := killed.die()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-1))

	sinktest.Commit(t, survivor.layer, 1, sinktest.Item("q", "a", 2), sinktest.Item("q", "b", 2))
	survivor.stop()
	if got := finished(t, dir); strings.Count(got, "\n") != 2 || strings.Count(got, `"messageId":"b"`) != 1 {
		t.Errorf("the files hold %s", got)
	}
}

// failingSync is a file whose data never reaches the disk.
type failingSync struct{ handle }

func (failingSync) Sync() error { return errors.New("the disk failed") }

func TestAWriteThatWasNotSyncedIsNotTrusted(t *testing.T) {
	dir := t.TempDir()
	p := start(t, dir, config.Sink{Dedupe: new(true)})
	sinktest.Commit(t, p.layer, 0, sinktest.Item("q", "a", 1))

	p.mu.Lock()
	u := p.byUse[0]
	_, err := p.reopen(u)
	must(t, err)
	working := u.file
	u.file = failingSync{working}
	if u.append(append(sinktest.Item("q", "b", 1).Document, '\n')) == nil {
		t.Error("the write succeeded")
	}
	u.file = working
	p.mu.Unlock()

	sinktest.Commit(t, p.layer, 0, sinktest.Item("q", "b", 2))
	p.stop()
	if got := finished(t, dir); strings.Count(got, `"messageId":"b"`) != 1 {
		t.Errorf("the files hold %s", got)
	}
}

func TestOnlyRecentFilesAreReadAndADamagedOneHoldsNothing(t *testing.T) {
	dir := t.TempDir()
	write := func(age time.Duration) {
		at := time.Now().Add(-age)
		path := filepath.Join(dir, at.UTC().Format(timeLayout)+"-0123456789abcdef"+gzipExtension)
		must(t, errors.Join(os.WriteFile(path, []byte("not gzip"), 0o600), os.Chtimes(path, at, at)))
	}
	for minutes := range 200 {
		write(time.Duration(2+minutes) * time.Minute)
	}
	write(time.Second)
	p := start(t, dir, config.Sink{Gzip: true})
	sinktest.Commit(t, p.layer, 0, sinktest.Item("q", "a", 2))
	p.wantLogged("Cannot check a file for duplicates")
	if warnings := len(p.logs.AllEntries()); warnings != 1 {
		t.Errorf("%d files were read, want only the recent one", warnings)
	}
}

func TestLogsOmitFoldersThatAreNamedAfterFields(t *testing.T) {
	dir, c := filepath.Join(t.TempDir(), "%{._meta.key}"), config.Sink{Dedupe: new(true)}
	first, second := start(t, dir, c), start(t, dir, c)
	sinktest.Commit(t, first.layer, 0, sinktest.Item("q", "a", 1))
	first.die()
	sinktest.Commit(t, second.layer, 1, sinktest.Item("q", "a", 2))
	second.wantLogged("Finished " + dir)
}

func inEachFormat(t *testing.T, run func(*testing.T, config.Sink)) {
	sinktest.InEachFormat(t, run)
	t.Run("gzip", func(t *testing.T) { run(t, config.Sink{Gzip: true}) })
}

func TestOnlyTheSameContentIsSkipped(t *testing.T) {
	inEachFormat(t, func(t *testing.T, c config.Sink) {
		dir := t.TempDir()
		sinktest.SkipsOnlyTheSameContent(t, c, func(c config.Sink) *sink.Batcher { return start(t, dir, c).layer })
	})
}

func TestSinksOfDifferentFormatsEachGetTheirDocuments(t *testing.T) {
	dir := t.TempDir()
	inEachFormat(t, func(t *testing.T, c config.Sink) {
		sinktest.Commit(t, start(t, dir, c).layer, 0, sinktest.Item("q", "a", 2))
	})
}

func TestADamagedDocumentIsWrittenAgain(t *testing.T) {
	inEachFormat(t, func(t *testing.T, c config.Sink) {
		dir := t.TempDir()
		first := start(t, dir, c)
		sinktest.Commit(t, first.layer, 0, sinktest.Item("q", "a", 1))
		first.stop()
		path := glob(t, dir, "*")[0]
		data, err := os.ReadFile(path)
		must(t, err)
		at := len(data) / 2
		if c.Format == config.FormatParquet {
			at = bytes.Index(data, []byte("shared"))
		}
		data[at] = 0
		must(t, os.WriteFile(path, data, 0o600))
		sinktest.Commit(t, start(t, dir, c).layer, 0, sinktest.Item("q", "a", 2))
	})
}

func TestTheFileOfAReplicaWithoutDedupeIsFinished(t *testing.T) {
	dir := t.TempDir()
	without, with := start(t, dir, config.Sink{Dedupe: new(false)}), start(t, dir, config.Sink{})
	sinktest.Commit(t, without.layer, 0, sinktest.Item("q", "a", 1))
	sinktest.Commit(t, with.layer, 1, sinktest.Item("q", "a", 2))
	sinktest.Commit(t, without.layer, 0, sinktest.Item("q", "a", 3))
	without.stop()
	if got := finished(t, dir); strings.Count(got, "\n") != 2 || len(without.logs.AllEntries()) > 0 {
		t.Errorf("the files hold %s, and the log has %v", got, without.logs.AllEntries())
	}
}

func TestAFileThatStaysLockedIsWaitedForOnceAndNotTrusted(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		paused, p := start(t, dir, config.Sink{}), start(t, dir, config.Sink{})
		sinktest.Commit(t, paused.layer, 0, sinktest.Item("q", "a", 1), sinktest.Item("q", "b", 1))
		paused.mu.Lock()
		_, err := paused.reopen(paused.byUse[0]) // as during a write
		paused.mu.Unlock()
		must(t, err)

		sinktest.Commit(t, p.layer, 0, sinktest.Item("q", "a", 2))
		p.wantLogged("Cannot finish a file that another process began")
		began := time.Now()
		sinktest.Commit(t, p.layer, 0, sinktest.Item("q", "b", 2))
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the second write waited for %v", waited)
		}
	})
}
