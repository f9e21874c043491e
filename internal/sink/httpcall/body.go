package httpcall

import (
	"errors"
	"io"
	"sync"
)

var errRecalled = errors.New("the call is over")

// A loan lends bytes to the transport, which may go on reading a request after
// the answer has come, when their owner is already filling them anew.
type loan struct {
	bytes []byte

	mu       sync.Mutex
	lent     int // how far any reader has come
	recalled bool
}

func (l *loan) reader() io.ReadCloser { return io.NopCloser(&loanReader{loan: l}) }

// recall ends all reading, and reports whether every byte was read.
func (l *loan) recall() (whole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recalled = true
	return l.lent == len(l.bytes)
}

type loanReader struct {
	*loan
	offset int
}

func (r *loanReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.offset == len(r.bytes):
		return 0, io.EOF
	case r.recalled:
		return 0, errRecalled
	}
	n := copy(p, r.bytes[r.offset:])
	r.offset += n
	r.lent = max(r.lent, r.offset)
	return n, nil
}
