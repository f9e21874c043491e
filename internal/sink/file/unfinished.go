package file

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/sink/partition"
)

const (
	// maxOpenFiles is how many unfinished files are open. The others are closed until they are needed again.
	maxOpenFiles = 16
	// maxUnfinishedFiles is how many there are in all. To start another, the least recently used is finished.
	maxUnfinishedFiles = 512
	// maxRecorded bounds the memory for the IDs of the messages in unfinished recordings.
	maxRecorded = 500_000

	// rollRetry is the wait before another try at finishing an idle file.
	rollRetry = 5 * time.Second
)

// An unfinishedFile is the file to which a partition's records are appended. While it is
// closed its segment has no handle and no lock, so another process may finish it.
type unfinishedFile struct {
	*segment
	key      partition.Key
	timer    *time.Timer // rolls it
	recorded partition.Recorded
	resting  bool // it is open, and its lock is shared
}

// rest lets other processes finish the file until the next write. All that it holds must be synced.
func (u *unfinishedFile) rest() {
	if u.resting = shareLock(u.file); !u.resting {
		_ = u.close()
	}
}

// wake ends a rest. It closes the file if another process has finished it, or is finishing it.
func (u *unfinishedFile) wake() {
	if !u.resting {
		return
	}
	if u.resting = false; !unshareLock(u.file) || exists(u.finalPath()) {
		_ = u.close()
	}
}

// resume opens a file for a write of some bytes. If it cannot take them, it is finished or forgotten.
func (f *folder) resume(u *unfinishedFile, bytes int) (ready bool, err error) {
	if ours, err := f.reopen(u); !ours {
		return false, err
	}
	if u.sealed || !u.intact() || u.size+int64(bytes) > f.rollBytes {
		return false, f.roll(u)
	}
	return true, nil
}

// unfinishedAt returns this process's own unfinished file at a path, or nil.
func (f *folder) unfinishedAt(path string) *unfinishedFile {
	if i := slices.IndexFunc(f.byUse, func(u *unfinishedFile) bool { return u.path == path }); i >= 0 {
		return f.byUse[i]
	}
	return nil
}

// begin starts a partition's file.
func (f *folder) begin(key partition.Key) (*unfinishedFile, error) {
	if len(f.byUse) >= maxUnfinishedFiles {
		if err := f.roll(f.byUse[0]); err != nil {
			return nil, err
		}
	}
	if err := f.limitOpenFiles(); err != nil {
		return nil, err
	}
	s, err := f.create(filepath.Clean(key.Path))
	if err != nil {
		return nil, err
	}
	u := &unfinishedFile{segment: s, key: key, recorded: partition.Recorded{}}
	u.timer = time.AfterFunc(f.rollAge, func() { f.expire(u) })
	f.unfinished[key], f.byUse = u, append(f.byUse, u)
	return u, nil
}

// reopen opens a file if it is closed, and marks it as the most recently used.
// It forgets one that another process has finished, or is finishing.
func (f *folder) reopen(u *unfinishedFile) (ours bool, err error) {
	if u.wake(); u.file == nil {
		if err := f.limitOpenFiles(); err != nil {
			return false, err
		}
		s, err := claim(u.path, existing)
		if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return false, f.release(u)
		}
		if err != nil {
			return false, err
		}
		u.file = s.file
	}
	f.byUse = append(without(f.byUse, u), u)
	return true, nil
}

// limitOpenFiles makes room to open a file, by closing the least recently used.
func (f *folder) limitOpenFiles() error {
	open := slices.DeleteFunc(slices.Clone(f.byUse), func(u *unfinishedFile) bool { return u.file == nil })
	if len(open) < maxOpenFiles {
		return nil
	}
	if open[0].sealed {
		return f.roll(open[0]) // it may end in a failed write, which another process would keep
	}
	return open[0].close()
}

// limitRecorded finishes the longest recording if the IDs of all of them take too much memory.
func (f *folder) limitRecorded() error {
	if f.recorded < maxRecorded {
		return nil
	}
	return f.roll(slices.MaxFunc(f.byUse, func(a, b *unfinishedFile) int { return len(a.recorded) - len(b.recorded) }))
}

func (f *folder) expire(u *unfinishedFile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unfinished[u.key] != u {
		return
	}
	if err := f.roll(u); err != nil {
		f.log.WithError(f.explain(err)).Warn("Cannot finish a file; its documents are safe")
	}
	if f.unfinished[u.key] == u {
		u.timer.Reset(rollRetry)
	}
}

// roll finishes a file. If that fails, the file stays unfinished and sealed.
func (f *folder) roll(u *unfinishedFile) error {
	if ours, err := f.reopen(u); !ours {
		return err
	}
	u.sealed = true
	if !u.intact() {
		f.log.Warnf("%s was moved, removed or changed by another program; take only files that end in %s", f.shown(u.path), f.names.extension)
		_ = u.rollBack() // so that the moved file does not hold a duplicate of the retried batch
		_ = f.release(u)
		f.recoverFile(u.path)
		clear(f.swept) // scan again, in case the volume was unmounted and the file reappears
		return nil
	}
	if err := u.finish(); err != nil {
		return err
	}
	return cmp.Or(f.release(u), object.SyncFolder(filepath.Dir(u.path)))
}

// release closes a file and forgets it.
func (f *folder) release(u *unfinishedFile) error {
	u.timer.Stop()
	delete(f.unfinished, u.key)
	f.byUse, f.recorded = without(f.byUse, u), f.recorded-len(u.recorded)
	return u.close()
}

func (u *unfinishedFile) close() error {
	file := u.file
	if u.file, u.resting = nil, false; file == nil {
		return nil
	}
	return file.Close()
}

func without(files []*unfinishedFile, u *unfinishedFile) []*unfinishedFile {
	return slices.DeleteFunc(files, func(other *unfinishedFile) bool { return other == u })
}
