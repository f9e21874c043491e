//go:build unix

package file

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openLocked opens a file under a lock that ends with the file's closing or the process's death.
func openLocked(path string, perm os.FileMode) (*os.File, error) {
	return open(path, perm, unix.LOCK_EX)
}

// openShared is like openLocked, but also succeeds after the file's holder has called shareLock.
func openShared(path string) (*os.File, error) { return open(path, existing, unix.LOCK_SH) }

// shareLock and unshareLock change the lock of an open file. If they report false, it may have none left.
func shareLock(file handle) bool   { return lock(file, unix.LOCK_SH) == nil }
func unshareLock(file handle) bool { return lock(file, unix.LOCK_EX) == nil }

func lock(file handle, kind int) error { return unix.Flock(int(file.Fd()), kind|unix.LOCK_NB) }

func open(path string, perm os.FileMode, lockKind int) (*os.File, error) {
	flags := os.O_RDWR | os.O_APPEND | unix.O_NOFOLLOW
	if perm != existing {
		flags |= os.O_CREATE | os.O_EXCL
	}
	file, err := os.OpenFile(path, flags, perm)
	if err != nil {
		return nil, err
	}
	if err = lock(file, lockKind); err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errLocked
	}
	if perm != existing {
		_ = os.Remove(path)
	}
	return nil, fmt.Errorf("%s: %w: %w", path, errNoLocks, err)
}
