package file

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/dedupe/dedupetest"
)

func TestAReplicaSkipsOnlyWhatAnotherStored(t *testing.T) {
	run := func(t *testing.T, c config.Sink) {
		dir := filepath.Join(t.TempDir(), "%{yyyy}")
		first, second := start(t, dir, c), start(t, dir, c)
		dedupetest.Commit(t, first.layer, 0, dedupetest.Item("q", "a", 1))
		dedupetest.Commit(t, second.layer, 0, dedupetest.Item("q", "b", 2), dedupetest.Item("other", "a", 2))
		dedupetest.Commit(t, first.layer, 0, dedupetest.Item("q", "c", 1)) // the file grows after it was read
		dedupetest.Commit(t, second.layer, 3, dedupetest.Item("q", "c", 2), dedupetest.Item("q", "a", 2), dedupetest.Item("q", "d", 2), dedupetest.Item("q", "b", 3))
		dedupetest.Commit(t, first.layer, 1, dedupetest.Item("q", "d", 3), dedupetest.Item("q", "e", 1))
		if len(glob(t, filepath.Dir(dir), "2025/*")) == 0 {
			t.Error("the partition does not follow the sent time")
		}
	}
	dedupetest.InEachFormat(t, run)
	t.Run("gzip", func(t *testing.T) { run(t, config.Sink{Gzip: true, Dedupe: true}) })
}

func TestALineThatAKillCutShortIsWrittenAgain(t *testing.T) {
	dir, c := t.TempDir(), config.Sink{Dedupe: true}
	killed, survivor := start(t, dir, c), start(t, dir, c)
	dedupetest.Commit(t, killed.layer, 0, dedupetest.Item("q", "a", 1), dedupetest.Item("q", "b", 1))
	path := killed.die()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-1))

	dedupetest.Commit(t, survivor.layer, 1, dedupetest.Item("q", "a", 2), dedupetest.Item("q", "b", 2))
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
	p := start(t, dir, config.Sink{Dedupe: true})
	dedupetest.Commit(t, p.layer, 0, dedupetest.Item("q", "a", 1))

	p.mu.Lock()
	u := p.byUse[0]
	_, err := p.reopen(u)
	must(t, err)
	working := u.file
	u.file = failingSync{working}
	if u.append(append(dedupetest.Item("q", "b", 1).Document, '\n')) == nil {
		t.Error("the write succeeded")
	}
	u.file = working
	p.mu.Unlock()

	dedupetest.Commit(t, p.layer, 0, dedupetest.Item("q", "b", 2))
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
	p := start(t, dir, config.Sink{Dedupe: true})
	dedupetest.Commit(t, p.layer, 0, dedupetest.Item("q", "a", 2))
	p.wantLogged("Cannot check a file for duplicates")
	if warnings := len(p.logs.AllEntries()); warnings != 1 {
		t.Errorf("%d files were read, want only the recent one", warnings)
	}
}

func TestLogsOmitFoldersThatAreNamedAfterFields(t *testing.T) {
	dir, c := filepath.Join(t.TempDir(), "%{._meta.key}"), config.Sink{Dedupe: true}
	first, second := start(t, dir, c), start(t, dir, c)
	dedupetest.Commit(t, first.layer, 0, dedupetest.Item("q", "a", 1))
	dedupetest.Commit(t, second.layer, 1, dedupetest.Item("q", "a", 2))
	second.wantLogged("Finished " + dir)
}
