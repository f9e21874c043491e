package httpsink

import (
	"errors"
	"io"
	"sync"
)

var errRevoked = errors.New("the call is over")

// A requestBody is a request body that can be closed to its readers. The transport may keep reading a request after the
// response arrives, when the caller is already reusing the buffer.
type requestBody struct {
	bytes []byte

	mu        sync.Mutex
	maxOffset int // the furthest offset that any reader has reached
	revoked   bool
}

func (b *requestBody) reader() io.ReadCloser { return io.NopCloser(&bodyReader{requestBody: b}) }

// revoke ends all reading, and reports whether every byte was read.
func (b *requestBody) revoke() (whole bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.revoked = true
	return b.maxOffset == len(b.bytes)
}

type bodyReader struct {
	*requestBody
	offset int
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.offset == len(r.bytes):
		return 0, io.EOF
	case r.revoked:
		return 0, errRevoked
	}
	n := copy(p, r.bytes[r.offset:])
	r.offset += n
	r.maxOffset = max(r.maxOffset, r.offset)
	return n, nil
}
