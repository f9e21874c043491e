package s3event

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/capacity"
	"source-sqs/internal/object"
)

// A Reader streams one object, and resumes where a download broke. It is not safe for concurrent use.
type Reader struct {
	Key string // the spelling under which the object was found

	ctx         context.Context
	from        *object.Bucket
	shouldRetry func(attempt int, err error) bool
	next        object.StreamRequest // for the bytes that have not been read
	stream      *object.Stream
	broken      error // why stream cannot be read any further
	err         error // returned by every later Read

	local *capacity.SpillBuffer // the whole object, for ReadAt, if the server ignores Range
}

// Open asks for an object, once. During Read, shouldRetry is called with each error that is not an
// *ObjectError. Attempts are counted from 1 again whenever bytes arrive. The caller closes the result.
func Open(ctx context.Context, from *object.Bucket, o Object, shouldRetry func(attempt int, err error) bool) (*Reader, error) {
	if err := o.Err(); err != nil {
		return nil, err
	}
	failure, denied := errUnsafeKey, false
	for _, request := range o.requests() {
		r := &Reader{Key: request.Key, ctx: ctx, from: from, shouldRetry: shouldRetry, next: request}
		err := r.connect()
		if err == nil {
			return r, nil
		}
		objectErr, ok := errors.AsType[*ObjectError](err)
		if !ok || !objectErr.notFound {
			return nil, err
		}
		if !denied { // a denial may hide the object, so it matters more than a missing key
			failure, denied = objectErr, objectErr.Denied
		}
	}
	return nil, failure
}

// requests lists the ways to ask for the object, best first. Without a version,
// only the announced ETag tells the announced content from what has replaced it.
func (o Object) requests() (requests []object.StreamRequest) {
	var etag string
	if o.etag != "" && o.version == "" && isETag(o.etag) {
		etag = `"` + o.etag + `"`
	}
	for _, key := range []string{o.Key, o.literalKey} {
		if object.SafeKey(key) {
			requests = append(requests, object.StreamRequest{Key: key, Version: o.version, ETag: etag})
		}
	}
	return requests
}

// isETag reports whether text can be sent in If-Match.
func isETag(text string) bool {
	const maxBytes = 128
	return len(text) <= maxBytes && !slices.ContainsFunc([]byte(text), func(c byte) bool { return c <= '"' || c > '~' })
}

func (r *Reader) connect() error {
	stream, err := r.from.Stream(r.ctx, r.next)
	if failure := classify(err, r.next); failure != nil {
		return failure
	} else if err != nil {
		return err
	}
	r.stream, r.broken, r.next.ETag = stream, nil, stream.ETag
	return nil
}

// withRetries repeats call until it succeeds, fails because of the object, or is not to be retried.
func (r *Reader) withRetries(call func() error) error {
	for attempt := range retry.Attempts(r.ctx) {
		err := call()
		if err != nil && r.ctx.Err() != nil {
			break
		}
		if _, final := errors.AsType[*ObjectError](err); err == nil || final || !r.shouldRetry(attempt.Number, err) {
			return err
		}
	}
	return context.Cause(r.ctx)
}

// Read returns each byte of the object once, and io.EOF only after the last.
func (r *Reader) Read(p []byte) (n int, err error) {
	if r.err != nil || len(p) == 0 {
		return 0, r.err
	}
	err = r.withRetries(func() (err error) {
		n, err = r.readOnce(p)
		return err
	})
	if err != nil {
		r.err = err
	}
	return n, r.err
}

// readOnce returns bytes or an error, but not both. It sets r.err at the end of the object.
func (r *Reader) readOnce(p []byte) (n int, err error) {
	if r.stream == nil {
		if err := r.connect(); err != nil {
			return 0, err
		}
	}
	if r.broken == nil {
		n, r.broken = r.stream.Read(p)
		r.next.Offset += int64(n)
	}
	if r.broken == io.EOF { //nolint:errorlint // A wrapped EOF would be a broken connection.
		r.err = io.EOF
	} else if r.broken != nil && n == 0 {
		r.disconnect()
		//nolint:errorlint // Not wrapped, or a decompressor would take io.ErrUnexpectedEOF for a truncated object.
		return 0, fmt.Errorf("the download was interrupted after %d bytes: %v", r.next.Offset, r.broken)
	}
	return n, nil
}

func (r *Reader) disconnect() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}

// Size is the object's, or negative if the server does not say. Call it before Read.
func (r *Reader) Size() int64 { return r.stream.Remaining() }

// Close ends the download, read or not. It always returns nil.
func (r *Reader) Close() error {
	r.disconnect()
	r.discardLocal()
	r.err = fs.ErrClosed
	return nil
}
