package s3event

import (
	"io"

	"source-sqs/internal/capacity"
)

// maxSkip is the longest gap that is read through, since that is quicker than a new request.
const maxSkip = 1 << 20

// ReadAt reads from the same version as Read, with the same retries, and moves the position of Read.
// Each request is for the rest of the object, so reads in ascending order share one.
// Unlike most of its kind, it is not safe for concurrent use.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	if r.local == nil {
		if err := r.moveTo(offset); err != nil {
			return 0, err
		}
	}
	if r.local != nil {
		return r.local.ReadAt(p, offset)
	}
	n, err := io.ReadFull(r, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}

func (r *Reader) moveTo(offset int64) error {
	if r.err != nil && r.err != io.EOF { //nolint:errorlint // Read never wraps it.
		return r.err
	}
	if gap := offset - r.next.Offset; gap >= 0 && gap <= maxSkip {
		_, err := io.CopyN(io.Discard, r, gap)
		return err
	}
	if err := r.restartAt(offset); err != nil || !r.stream.IgnoredRange {
		return err
	}
	// Such a server sends the object from its start each time, so it is asked only once more.
	if err := r.restartAt(0); err != nil {
		return err
	}
	r.local = new(capacity.SpillBuffer)
	if _, r.err = io.Copy(r.local, r); r.err != nil {
		r.discardLocal()
	}
	return r.err
}

func (r *Reader) restartAt(offset int64) error {
	r.disconnect()
	r.next.Offset = offset
	r.err = r.withRetries(r.connect)
	return r.err
}

func (r *Reader) discardLocal() {
	if r.local != nil {
		r.local.Close()
		r.local = nil
	}
}
