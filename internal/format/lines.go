package format

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
)

// Lines reads the lines of a stored file. It never gives one that a failed read has cut short.
type Lines struct {
	Number     int  // of the line that Next last read, or failed to
	Unfinished bool // the file is still being written, so a last line with no ending is left out

	scanner  *bufio.Scanner
	searched int // bytes of the next line that have no line break
}

// NewLines returns a reader of lines of up to maxBytes. At a longer one it ends with [bufio.ErrTooLong].
func NewLines(text io.Reader, maxBytes int) *Lines {
	l := &Lines{scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(make([]byte, 64<<10), maxBytes+len("\r\n"))
	l.scanner.Split(l.split)
	return l
}

// split calls [bufio.ScanLines] only once a line is whole, since that searches from the start after each read.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if !atEOF && bytes.IndexByte(data[l.searched:], '\n') < 0 {
		l.searched = len(data)
		return 0, nil, nil
	}
	l.searched = 0
	return bufio.ScanLines(data, atEOF && !l.Unfinished && l.scanner.Err() == nil)
}

// Next returns the next line that is not blank, or [io.EOF]. The line is valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	for l.Number++; l.scanner.Scan(); l.Number++ {
		if line := l.scanner.Bytes(); len(bytes.TrimSpace(line)) > 0 {
			return line, nil
		}
	}
	return nil, cmp.Or(l.scanner.Err(), io.EOF)
}
