package sink

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEnlargePipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = r.Close(), w.Close() }()

	EnlargePipe(w)
	if size, err := unix.FcntlInt(r.Fd(), unix.F_GETPIPE_SZ, 0); size != pipeSize {
		t.Errorf("the pipe holds %d bytes (%v), want %d", size, err, pipeSize)
	}
}
