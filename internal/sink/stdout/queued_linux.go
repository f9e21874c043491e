package stdout

import (
	"errors"

	"golang.org/x/sys/unix"
)

// queuedBytes asks a socket or a terminal for its output queue, and a pipe, which has only one, for its input queue.
// A Unix socket's count includes overhead. TCP's is what the other host has not acknowledged.
func queuedBytes(fd int) (int64, error) {
	count, err := unix.IoctlGetUint32(fd, unix.TIOCOUTQ)
	if errors.Is(err, unix.ENOTTY) || errors.Is(err, unix.EINVAL) {
		count, err = unix.IoctlGetUint32(fd, unix.TIOCINQ)
	}
	return int64(count), err
}
