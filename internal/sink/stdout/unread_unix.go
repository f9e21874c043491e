//go:build unix

package stdout

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// unreadBytes returns at least how much of what was written has not been read, or an error if the reader has gone.
func unreadBytes(out *os.File) (unread int64, err error) {
	conn, err := out.SyscallConn()
	if err != nil {
		return 0, fmt.Errorf("checking stdout: %w", err)
	}
	var events int16
	controlErr := conn.Control(func(fd uintptr) {
		// The reader is looked for last, since a socket is emptied when it is closed.
		if unread, err = queuedBytes(int(fd)); err == nil {
			events, err = pendingEvents(int(fd))
		}
	})
	if err = cmp.Or(controlErr, err); err != nil {
		return 0, fmt.Errorf("checking stdout: %w", err)
	}
	if events&(unix.POLLERR|unix.POLLHUP) != 0 {
		return 0, errReaderGone
	}
	return unread, nil
}

func pendingEvents(fd int) (int16, error) {
	polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
	for {
		if _, err := unix.Poll(polled, 0); !errors.Is(err, unix.EINTR) {
			return polled[0].Revents, err
		}
	}
}
