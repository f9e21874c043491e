package sink

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeSize is the most that Linux grants an unprivileged process by default.
const pipeSize = 1 << 20

// EnlargePipe asks for a larger kernel buffer if out is a pipe. With the usual
// 64 KiB, writer and reader must wake each other every few dozen documents.
func EnlargePipe(out io.Writer) {
	file, ok := out.(syscall.Conn)
	if !ok {
		return
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	// If this fails, writes are only slower.
	_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) })
}
