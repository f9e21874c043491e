package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink/partition"
)

const (
	// rollAgeMargin allows for a file that stayed unfinished for longer than this process's roll_age.
	rollAgeMargin = time.Hour
	// lockWait is the pause before another try at finishing a file to which another process is appending.
	lockWait = 2 * time.Millisecond
)

// storedFiles is the [partition.FileStore] of a folder.
type storedFiles struct{ *folder }

func (f storedFiles) List(_ context.Context, dir string, since time.Time) (files []partition.File, err error) {
	dir = filepath.Clean(dir)
	// A file that is renamed during one listing may be in it under neither name, so there are two.
	var names []string
	for range 2 {
		recent, err := f.recentNames(dir, since)
		if err != nil {
			return nil, f.explain(err)
		}
		names = append(names, recent...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(name, unfinishedSuffix) {
			continue // another program took it
		}
		if err != nil {
			return nil, f.explain(err)
		}
		if info.Mode().IsRegular() && !info.ModTime().Before(since) {
			files = append(files, partition.File{Name: path, Size: info.Size(), LastWritten: info.ModTime(), Unfinished: strings.HasSuffix(name, unfinishedSuffix)})
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	// A file is synced before it gets its final name, but a kill may have come before the name was.
	return files, f.explain(object.SyncFolder(dir))
}

// recentNames returns the names of the files of this format that were begun late enough to be written to since a time.
func (f storedFiles) recentNames(dir string, since time.Time) (names []string, err error) {
	opened, err := os.Open(dir)
	if err == nil {
		names, err = opened.Readdirnames(0)
		_ = opened.Close()
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err != nil && f.isBadName(err) {
		return nil, nil // the write makes the folder, or says why it cannot
	}
	earliest := since.Add(-f.rollAge - rollAgeMargin).UTC().Format(timeLayout)
	return slices.DeleteFunc(names, func(name string) bool { return name < earliest || !f.hasOurFormat(name) }), err
}

// hasOurFormat is false for the files of a sink with another extension, which a reader of this sink's would not see.
func (f storedFiles) hasOurFormat(name string) bool {
	if _, ours := parseName(name); !ours {
		return false
	}
	if f.layout.Parquet == nil { // an unfinished Parquet file cannot be read
		name = strings.TrimSuffix(name, unfinishedSuffix)
	}
	return strings.HasSuffix(name, f.names.extension)
}

func (f storedFiles) isBadName(err error) bool {
	_, rejected := errors.AsType[*reject.Error](f.rejectName(err))
	return rejected
}

func (f storedFiles) Read(_ context.Context, stored partition.File, offset int64, parse func(*io.SectionReader) error) (end int64, err error) {
	file, err := os.Open(stored.Name)
	if err != nil {
		return 0, f.explain(err)
	}
	defer func() { _ = file.Close() }()

	finalName, length := strings.TrimSuffix(stored.Name, unfinishedSuffix), stored.Size-offset
	if stored.Unfinished {
		if length, _, err = scannerFor(finalName)(io.NewSectionReader(file, offset, max(0, length))); err != nil || length == 0 {
			return offset, f.explain(err)
		}
	}
	if err := parse(io.NewSectionReader(file, offset, length)); err != nil {
		return offset, fmt.Errorf("%s: %w", f.shown(stored.Name), f.explain(err))
	}
	return offset + length, nil
}

func (f storedFiles) Finish(ctx context.Context, stored partition.File, patience time.Duration) (finished bool, err error) {
	for began := time.Now(); ; {
		locked, err := f.tryFinish(stored.Name)
		if err != nil {
			return false, f.explain(err)
		}
		if !locked || time.Since(began) >= patience || !retry.Sleep(ctx, lockWait) {
			_, err := os.Lstat(stored.Name)
			return errors.Is(err, fs.ErrNotExist), ctx.Err()
		}
	}
}

func (f storedFiles) tryFinish(path string) (locked bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if u := f.unfinishedAt(path); u != nil {
		if err := f.roll(u); err != nil {
			return false, err
		}
	}
	if locked := f.recoverFile(path); !locked {
		return false, nil
	}
	s, err := claimResting(path)
	if errors.Is(err, errLocked) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, cmp.Or(s.finishIfWhole(), s.file.Close())
}

// finishIfWhole finishes a file that needs no repair, which is all that a shared lock allows.
func (s *segment) finishIfWhole() error {
	valid, _, err := scannerFor(s.finalPath())(io.NewSectionReader(s.file, 0, math.MaxInt64))
	if size, _ := s.length(); err != nil || valid == 0 || valid != size || exists(s.finalPath()) {
		return err
	}
	s.size, s.dirty = valid, true // its writer may just have died, before a sync
	if err := s.finish(); err != nil {
		return err
	}
	return object.SyncFolder(filepath.Dir(s.path))
}
