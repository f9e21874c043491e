package file

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// The scans read forwards, because a power cut can leave a hole of zeros or
// stale blocks before a part of the last write that did reach the disk.

const scanBuffer = 256 << 10

// scannerFor returns the scan for a file with this final name.
func scannerFor(name string) func(io.Reader) (valid int64, damaged bool, err error) {
	if strings.HasSuffix(name, gzipExtension) {
		return scanMembers
	}
	return scanLines
}

// scanLines returns the length of the whole documents that a file starts with.
// What follows is damaged if it is more than a line that was cut short.
func scanLines(file io.Reader) (valid int64, damaged bool, err error) {
	for lines := bufio.NewReaderSize(file, scanBuffer); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF):
			return valid, false, nil
		case err != nil:
			return 0, false, err
		case line[0] != '{' || !json.Valid(line):
			return valid, true, nil
		}
		valid += int64(len(line))
	}
}

// scanMembers is scanLines for gzip members.
func scanMembers(file io.Reader) (valid int64, damaged bool, err error) {
	source := &countingReader{Reader: file}
	buffered := bufio.NewReaderSize(source, scanBuffer) // from which gzip reads no further than it must
	for member := new(gzip.Reader); ; {
		err := member.Reset(buffered)
		if err == nil {
			member.Multistream(false)
			_, err = io.Copy(io.Discard, member)
		}
		switch {
		case source.failure != nil:
			return 0, false, source.failure
		case err != nil:
			return valid, !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF), nil
		}
		valid = source.count - int64(buffered.Buffered())
	}
}

// A countingReader counts the bytes read and records I/O errors, to tell those from corrupt data.
type countingReader struct {
	io.Reader
	count   int64
	failure error
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}
