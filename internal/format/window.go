package format

import (
	"bytes"
	"io"

	"source-sqs/internal/capacity"
)

const (
	smallBuffer = 128 << 10
	lookahead   = 32 << 10 // how much of a line decides what kind it is
	readSize    = 32 << 10
)

// A window is the part of the input that is in memory: from the start of the current piece to the last
// byte read. Positions are offsets in the input, so they stay valid when the buffer moves.
type window struct {
	r       io.Reader
	err     error // why there is no more input: io.EOF, or an error of r or reserve
	reserve Reserve
	newline byte                 // what ends a line
	room    capacity.Reservation // for buf, while that is larger than small

	buf, small []byte
	base       int64 // of buf[0]
	start, pos int64 // of the current piece, and of the next byte to scan

	head  []byte // all that is kept of the current piece, once it is over the limit
	depth int    // the deepest nesting seen in the current piece
}

func (w *window) end() int64                  { return w.base + int64(len(w.buf)) }
func (w *window) slice(from, to int64) []byte { return w.buf[from-w.base : to-w.base] }
func (w *window) unread() []byte              { return w.buf[w.pos-w.base:] }
func (w *window) tooLong() bool               { return w.pos-w.start > maxPiece }

// readError returns the error that ended the input, unless that is io.EOF.
func (w *window) readError() error {
	if w.err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return nil
	}
	return w.err
}

// piece returns the current piece, or only its start if it is too long.
func (w *window) piece() []byte {
	if w.head != nil {
		return w.head
	}
	return w.slice(w.start, w.pos)
}

// begin starts a piece at pos, and gives up what came before it.
func (w *window) begin() {
	w.start, w.head, w.depth = w.pos, nil, 0
	w.shrink()
}

// shrink goes back to the small buffer if the unread input fits there.
func (w *window) shrink() {
	if w.room.Size() > 0 && len(w.unread()) <= smallBuffer/2 {
		w.moveTo(w.small, w.pos)
		w.close()
	}
}

// moveTo makes buf the buffer, and keeps the input that starts at from.
func (w *window) moveTo(buf []byte, from int64) {
	buf = append(buf[:0], w.slice(from, w.end())...)
	w.buf, w.base = buf, from
}

func (w *window) close() { w.room.Release() }

// more reads more input, and reports whether there was any.
func (w *window) more() bool {
	if w.err == nil && len(w.buf) == cap(w.buf) {
		w.err = w.makeRoom()
	}
	size, n := len(w.buf), 0
	for n == 0 && w.err == nil {
		n, w.err = w.r.Read(w.buf[size:min(size+readSize, cap(w.buf))])
	}
	w.buf = w.buf[:size+n]
	return n > 0
}

func (w *window) makeRoom() error {
	from := w.start
	if w.tooLong() {
		if w.head == nil {
			w.head = bytes.Clone(w.piece()[:maxRejected])
		}
		from = w.pos
		w.shrink()
	}
	kept, buf := int(w.end()-from), w.buf
	if kept > cap(buf)-readSize {
		size := max(min(4*cap(buf), maxPiece+smallBuffer), kept+readSize)
		if err := w.room.Grow(cap(buf) + size); err != nil {
			return err
		}
		defer w.room.Shrink(size)
		buf = make([]byte, 0, size)
	}
	w.moveTo(buf, from)
	return nil
}

// peek returns the next n bytes, or fewer at the end of the input.
func (w *window) peek(n int) []byte {
	for len(w.unread()) < n {
		if !w.more() {
			return w.unread()
		}
	}
	return w.unread()[:n]
}

// peekLine returns the rest of the line with its newline, up to lookahead bytes.
func (w *window) peekLine() []byte {
	for searched := 0; ; {
		line := w.unread()
		line = line[:min(len(line), lookahead)]
		if i := bytes.IndexByte(line[searched:], w.newline); i >= 0 {
			return line[:searched+i+1]
		}
		if searched = len(line); searched == lookahead || !w.more() {
			return w.unread()[:searched]
		}
	}
}

// skipPrefix passes over prefix if it comes next.
func (w *window) skipPrefix(prefix string) bool {
	found := string(w.peek(len(prefix))) == prefix
	if found {
		w.pos += int64(len(prefix))
	}
	return found
}

// skipToNewline moves to the next newline, or else to the end of the input and returns false.
func (w *window) skipToNewline() bool {
	for {
		if i := bytes.IndexByte(w.unread(), w.newline); i >= 0 {
			w.pos += int64(i)
			return true
		}
		if w.pos = w.end(); !w.more() {
			return false
		}
	}
}

func (w *window) skipToEnd() {
	for w.pos = w.end(); w.more(); {
		w.pos = w.end()
	}
}
