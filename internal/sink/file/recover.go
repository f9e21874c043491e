package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/object"
)

const (
	// sweepInterval is the minimum time between scans of a folder for files left by crashed processes.
	sweepInterval = time.Minute
	// maxSwept bounds the memory for the folders that were scanned in that time.
	maxSwept = 4096
)

// sweepIfDue sweeps every partition on the first call, and after that only dir, unless it was swept recently.
func (f *folder) sweepIfDue(dir string) error {
	if !f.walked && !f.layout.Template.Constant() {
		below, _ := filepath.Rel(f.root, f.layout.Template.Example()) // cannot fail, since both begin alike
		if err := f.sweep(f.root, 1+strings.Count(below, string(filepath.Separator))); err != nil {
			return err
		}
		f.walked = true
	}
	if time.Since(f.sweptAt) >= sweepInterval || len(f.swept) >= maxSwept {
		clear(f.swept)
		f.sweptAt = time.Now()
	}
	if f.swept[dir] {
		return nil
	}
	err := f.sweep(dir, 0)
	f.swept[dir] = err == nil
	return err
}

// sweep finishes the files left by crashed processes, in dir and to the given
// depth beneath it, and makes new names sort after the existing ones.
func (f *folder) sweep(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if depth > 0 && entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
			// The root may have folders that are not ours to read, such as lost+found.
			if err := f.sweep(path, depth-1); err != nil {
				f.log.WithError(f.explain(err)).Debug("Cannot look for unfinished files in a folder")
			}
		}
		created, ours := parseName(entry.Name())
		if !ours || !entry.Type().IsRegular() {
			continue
		}
		f.names.follow(created)
		if strings.HasSuffix(path, unfinishedSuffix) && f.unfinishedAt(path) == nil {
			f.recoverFile(path)
		}
	}
	return nil
}

// recoverFile finishes a file unless another process has locked it. A failure loses no data, so it is only logged.
func (f *folder) recoverFile(path string) (locked bool) {
	s, err := claim(path, existing)
	if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
		return errors.Is(err, errLocked)
	}
	if err == nil {
		err = cmp.Or(f.repair(s), s.file.Close(), object.SyncFolder(filepath.Dir(path)))
	}
	if err != nil {
		f.log.WithField("path", f.shown(path)).WithError(f.explain(err)).Warn("Cannot finish a file that may hold the only copy of some documents")
	}
	return false
}

// repair cuts a file after its last valid line or member, and finishes it. It removes a Parquet file.
func (f *folder) repair(s *segment) error {
	if strings.HasSuffix(s.finalPath(), parquet.Extension) {
		return s.remove() // none of its messages was committed
	}
	if exists(s.finalPath()) {
		return fmt.Errorf("%s is there too, as when a folder is copied while in use: remove the shorter of the two", f.shown(s.finalPath()))
	}
	valid, damaged, err := scannerFor(s.finalPath())(io.NewSectionReader(s.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	s.size, s.dirty = valid, true // even a whole file may not have been synced
	if damaged {
		aside := s.finalPath() + damagedSuffix
		if err := s.copyTail(aside); err != nil {
			return err
		}
		f.log.Warnf("Moved the unreadable end of a file to %s. After a power cut it holds nothing that was committed; otherwise check the disk", f.shown(aside))
	}
	if err := s.finish(); err != nil {
		return err
	}
	if valid > 0 {
		f.log.Infof("Finished %s, which was left unfinished", f.shown(s.finalPath()))
	}
	return nil
}

// copyTail saves the bytes that are about to be truncated, in case a disk error damaged the file and committed
// lines follow the damage.
func (s *segment) copyTail(path string) error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	aside, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(aside, io.NewSectionReader(s.file, s.size, math.MaxInt64-s.size))
	return cmp.Or(err, aside.Sync(), aside.Close(), object.SyncFolder(filepath.Dir(path)))
}
