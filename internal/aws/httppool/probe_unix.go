//go:build unix

package httppool

import (
	"errors"
	"net"
	"syscall"
)

const canProbe = true

// isSilent reports whether an idle socket is still open and has nothing to read.
// Anything that a server sends between calls means that it is hanging up.
func isSilent(socket net.Conn) bool {
	file, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	var readErr error
	err = raw.Read(func(fd uintptr) (done bool) {
		_, readErr = syscall.Read(int(fd), make([]byte, 1))
		return true
	})
	return err == nil && errors.Is(readErr, syscall.EAGAIN)
}
