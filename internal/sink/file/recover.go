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

	"source-sqs/internal/sink"
)

// sweep finishes the files left by crashed processes, and makes new names sort after the existing ones.
func (f *folder) sweep() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		created, ours := parseName(entry.Name())
		if !ours || !entry.Type().IsRegular() {
			continue
		}
		f.names.follow(created)
		if strings.HasSuffix(entry.Name(), unfinishedSuffix) {
			f.recoverFile(filepath.Join(f.dir, entry.Name()))
		}
	}
	return nil
}

// recoverFile finishes a file unless another process has locked it. A failure loses no data, so it is only logged.
func (f *folder) recoverFile(path string) {
	s, err := claim(path, false)
	if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil {
		err = cmp.Or(f.repair(s), s.file.Close(), sink.SyncFolder(f.dir))
	}
	if err != nil {
		f.log.WithField("path", path).WithError(f.explain(err)).Warn("Cannot finish a file that may hold the only copy of some documents")
	}
}

// repair cuts a file after its last valid line or member, and finishes it.
func (f *folder) repair(s *segment) error {
	if _, err := os.Lstat(s.finalPath()); err == nil {
		return fmt.Errorf("%s is there too, as when a folder is copied while in use: remove the shorter of the two", s.finalPath())
	}
	scan := scanLines
	if strings.HasSuffix(s.finalPath(), gzipExtension) {
		scan = scanMembers
	}
	valid, damaged, err := scan(io.NewSectionReader(s.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	s.size, s.dirty = valid, true // even a whole file may not have been synced
	if damaged {
		aside := s.finalPath() + damagedSuffix
		if err := s.copyTail(aside); err != nil {
			return err
		}
		f.log.Warnf("Moved the unreadable end of a file to %s. After a power cut it holds nothing that was committed; otherwise check the disk", aside)
	}
	if err := s.finish(); err != nil {
		return err
	}
	if valid > 0 {
		f.log.Infof("Finished %s, which was left unfinished", s.finalPath())
	}
	return nil
}

// copyTail saves the bytes that are about to be truncated, in case a disk error damaged the file and committed
// lines follow the damage.
func (s *segment) copyTail(path string) error {
	aside, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(aside, io.NewSectionReader(s.file, s.size, math.MaxInt64-s.size))
	return cmp.Or(err, aside.Sync(), aside.Close(), sink.SyncFolder(filepath.Dir(path)))
}
