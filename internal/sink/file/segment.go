package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"source-sqs/internal/object"
)

var (
	errLocked  = errors.New("another process has the file")
	errNoLocks = errors.New("the file cannot be locked")
)

// handle is the part of *os.File that a segment uses.
type handle interface {
	io.WriteCloser
	io.ReaderAt
	Fd() uintptr
	Stat() (fs.FileInfo, error)
	Sync() error
	Truncate(size int64) error
}

// A segment is an unfinished file, locked until it is closed.
type segment struct {
	path   string
	file   handle
	size   int64 // of what is committed
	dirty  bool  // more than that may have been written
	sealed bool  // nothing more may be appended
}

// existing, in place of a new file's permissions, opens a file without making it.
const existing fs.FileMode = 0

// claim opens and locks a file, which it makes unless perm is [existing].
func claim(path string, perm fs.FileMode) (*segment, error) {
	file, err := openLocked(path, perm)
	if err != nil {
		return nil, err
	}
	return segmentOf(path, file)
}

// claimResting opens a file under a shared lock, which keeps its writer from writing to it.
func claimResting(path string) (*segment, error) {
	file, err := openShared(path)
	if err != nil {
		return nil, err
	}
	return segmentOf(path, file)
}

func segmentOf(path string, file *os.File) (*segment, error) {
	s := &segment{path: path, file: file}
	// Between the open and the lock, another process may have finished or removed it.
	if _, inPlace := s.length(); !inPlace {
		_ = file.Close()
		return nil, errLocked
	}
	return s, nil
}

func createSegment(dir string, names *namer, perm fs.FileMode) (*segment, error) {
	s, err := claim(filepath.Join(dir, names.next()), perm)
	// Until it is locked, a new file looks abandoned, and another process may remove it.
	for tries := 1; errors.Is(err, errLocked) && tries < 10; tries++ {
		s, err = claim(filepath.Join(dir, names.next()), perm)
	}
	if err != nil {
		return nil, err
	}
	if err := object.SyncFolder(dir); err != nil {
		_ = s.remove()
		_ = s.file.Close()
		return nil, err
	}
	return s, nil
}

// length returns the size of the open file, and whether its path still leads to it.
func (s *segment) length() (size int64, inPlace bool) {
	opened, err := s.file.Stat()
	if err != nil {
		return 0, false
	}
	named, err := os.Lstat(s.path)
	return opened.Size(), err == nil && os.SameFile(opened, named)
}

// intact reports whether the file is where and as we left it.
func (s *segment) intact() bool {
	size, inPlace := s.length()
	return inPlace && (size == s.size || s.dirty && size > s.size)
}

// append commits data. A failure seals the segment, so that nothing follows a partial write.
func (s *segment) append(data []byte) error { return s.appendFrom(bytes.NewReader(data)) }

func (s *segment) appendFrom(data io.Reader) error {
	s.dirty, s.sealed = true, true
	added, err := io.Copy(s.file, data)
	if err != nil {
		return err
	}
	if err := s.file.Sync(); err != nil {
		return err
	}
	size, inPlace := s.length()
	if !inPlace || size != s.size+added {
		return fmt.Errorf("%s was moved, removed or changed during a write", filepath.Base(s.path))
	}
	s.size, s.dirty, s.sealed = size, false, false
	return nil
}

// rollBack truncates the file to its committed size, and syncs it.
func (s *segment) rollBack() error {
	if !s.dirty {
		return nil
	}
	info, err := s.file.Stat()
	if err == nil && info.Size() > s.size {
		err = s.file.Truncate(s.size)
	}
	if err == nil {
		err = s.file.Sync()
	}
	s.dirty = err != nil
	return err
}

// finish renames the file to its final name, keeping only committed data. The lock is held throughout, and every
// step is safe to repeat after a crash.
func (s *segment) finish() error {
	if s.size == 0 {
		return s.remove()
	}
	if err := s.rollBack(); err != nil {
		return err
	}
	return os.Rename(s.path, s.finalPath())
}

func (s *segment) finalPath() string { return strings.TrimSuffix(s.path, unfinishedSuffix) }

func (s *segment) remove() error { return os.Remove(s.path) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
