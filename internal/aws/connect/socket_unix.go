//go:build unix

package connect

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

const canProbe = true

func readWithoutBlocking(from net.Conn, p []byte) (n int, err error) {
	file, ok := from.(syscall.Conn)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), p) }); closed != nil {
		return 0, closed
	}
	switch {
	case errors.Is(err, syscall.EAGAIN):
		return 0, os.ErrDeadlineExceeded // the one error after which TLS can go on
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}
