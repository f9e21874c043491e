//go:build unix && !linux

package stdout

import "golang.org/x/sys/unix"

// queuedBytes returns a pipe's size, which on macOS is what it holds. Where the system gives none, it returns zero.
func queuedBytes(fd int) (int64, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return 0, err
	}
	return stat.Size, nil
}
