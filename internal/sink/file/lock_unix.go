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
	flags := os.O_RDWR | os.O_APPEND | unix.O_NOFOLLOW
	if perm != existing {
		flags |= os.O_CREATE | os.O_EXCL
	}
	file, err := os.OpenFile(path, flags, perm)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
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
