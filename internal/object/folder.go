package object

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// The permissions of a new file, before the umask.
const (
	SharedFile  fs.FileMode = 0o666
	PrivateFile fs.FileMode = 0o600 // for dead letters and recordings, which no transform has masked
)

// MakeFolder is os.MkdirAll, but also syncs the new folders so that they survive a power failure.
// Whoever may read files with the permissions filePerm may enter them.
func MakeFolder(dir string, filePerm fs.FileMode) error {
	existing := NearestExisting(dir)
	err := os.MkdirAll(dir, filePerm|(filePerm&0o444)>>2)
	for made := dir; err == nil && made != existing; made = filepath.Dir(made) {
		err = SyncFolder(filepath.Dir(made))
	}
	return err
}

// NearestExisting returns a path if it exists, or else the nearest one above it that does.
func NearestExisting(path string) string {
	for filepath.Dir(path) != path {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // NTFS journals names, and syncing a file flushes the journal
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	err = folder.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // some network file systems cannot sync a folder
	}
	return err
}
