package partition

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/sink"
)

func TestOnlyAFileThatIsPackedAsItsNameSaysCounts(t *testing.T) {
	const plain = "{}\n"
	gzipped := string(new(sink.Compressor).Compress([]byte(plain)))
	for _, c := range []struct {
		file         string
		gzip, counts bool
	}{{plain, false, true}, {gzipped, true, true}, {plain, true, false}, {gzipped, false, false}, {gzipped + "\x00" + gzipped, true, false}} {
		err := Format{Gzip: c.gzip}.read(io.NewSectionReader(strings.NewReader(c.file), 0, int64(len(c.file))), new(contents))
		if errors.Is(err, ErrUnreadable) == c.counts {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

type failingDisk struct{}

func (failingDisk) ReadAt([]byte, int64) (int, error) {
	return 0, &fs.PathError{Op: "read", Err: syscall.EIO}
}

func TestAFailedReadIsNotTakenForADamagedFile(t *testing.T) {
	if err := (Format{Gzip: true}).read(io.NewSectionReader(failingDisk{}, 0, 100), new(contents)); err == nil || errors.Is(err, ErrUnreadable) {
		t.Errorf("the error is %v", err)
	}
}
