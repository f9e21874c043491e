package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/capacity"
	"source-sqs/internal/format"
	"source-sqs/internal/object"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage/s3event"
)

// MaxPayload is the size of the largest object behind a pointer that is read whole. With each byte
// escaped to six, and a message's 1 MiB likewise, its document is 54 MiB of Flow's 64.
const MaxPayload = 8 << 20

var (
	errTooLarge = fmt.Errorf("the payload is larger than the limit of %d MiB: set split, if it holds several records", MaxPayload>>20)
	errNotText  = errors.New("the payload is not UTF-8 text: set encoding to its character set, or decode if it is compressed")
)

// A payloadBucket is one that the bindings may read.
type payloadBucket struct {
	*object.Bucket
	readable atomic.Bool // some object of it has been opened
}

// A bucketKey has the client, since one role may be able to read a bucket that another cannot.
type bucketKey struct {
	client *s3.Client
	name   string
}

func (s *Stages) bucket(name string) *payloadBucket {
	key := bucketKey{s.payloads, name}
	known, ok := s.runner.buckets.Load(key)
	if !ok {
		known, _ = s.runner.buckets.LoadOrStore(key, &payloadBucket{Bucket: object.NewBucket(s.payloads, name, "", func(o *s3.Options) {
			// A binding has no force_path_style, and every server but AWS's own understands paths.
			o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil
			o.Retryer, o.RetryMaxAttempts = retry.OnlyForClock(), 0 // see open
		})})
	}
	return known.(*payloadBucket)
}

// readObject reads an object that a notification announces.
func (r *run) readObject(ctx context.Context, o s3event.Object) error {
	if isOutput := r.stages.runner.options.IsOutput; isOutput != nil && isOutput(r.stages.Binding.QueueName(), o.Bucket, o.Key) {
		r.ownOutput = true
		return nil
	}
	return r.download(ctx, o, func(stored *download) error { return r.splitObject(ctx, r.stages.objectSplit, stored) })
}

// readPointer reads the payload that an Extended Client stored.
func (r *run) readPointer(ctx context.Context, p *Pointer) error {
	if p.err != nil {
		r.setMeta(nil)
		return r.rejectPiece(ctx, Unwrap, p.err, r.payload.body)
	}
	return r.download(ctx, s3event.Object{Bucket: p.Bucket, Key: p.Key}, func(stored *download) error {
		if r.stages.decodesOrSplits() {
			return r.splitObject(ctx, r.stages.bodySplit, stored)
		}
		return r.readWhole(ctx, stored)
	})
}

func (r *run) splitObject(ctx context.Context, mode format.Mode, stored *download) error {
	in := format.Input{Name: stored.Key, Stream: stored, Ranges: stored.ranges(), Reserve: r.lane.reserve(ctx)}
	return r.splitter.Object(mode, in, r.stages.decode, r.pieces(ctx))
}

// readWhole makes one document of an object. It reserves only the memory that its size calls for, so that many are read at once.
func (r *run) readWhole(ctx context.Context, stored *download) error {
	size := stored.Size()
	if size > MaxPayload {
		return r.rejectPiece(ctx, Unwrap, errTooLarge, r.payload.body)
	} else if size < 0 {
		size = MaxPayload
	}
	if err := r.lane.holdPayload(ctx, int(size)); err != nil {
		return err
	}
	content := make([]byte, size+1)
	n, err := io.ReadFull(stored, content)
	switch {
	case err == nil:
		return r.rejectPiece(ctx, Unwrap, errTooLarge, r.payload.body)
	case err != io.EOF && err != io.ErrUnexpectedEOF: // which are the end of the object
		return err
	case !utf8.Valid(content[:n]):
		return r.rejectPiece(ctx, Unwrap, errNotText, r.payload.body)
	}
	return r.addPiece(ctx, &format.Piece{Data: content[:n]})
}

// A download counts the bytes of an object as they are read.
type download struct {
	*s3event.Reader
	bytes *atomic.Int64
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	d.bytes.Add(int64(n))
	return n, err
}

func (d *download) ReadAt(p []byte, offset int64) (int, error) {
	n, err := d.Reader.ReadAt(p, offset)
	d.bytes.Add(int64(n))
	return n, err
}

// ranges is nil for a small object, since the first request brings it sooner than further ones would. Call it before Read.
func (d *download) ranges() func() (*io.SectionReader, error) {
	const small = 8 << 20
	size := d.Size()
	if size <= small {
		return nil
	}
	return func() (*io.SectionReader, error) { return io.NewSectionReader(d, 0, size), nil }
}

// download opens an object for read, and rejects it if it is at fault.
func (r *run) download(ctx context.Context, o s3event.Object, read func(*download) error) error {
	r.setMeta(&Pointer{Bucket: o.Bucket, Key: o.Key})
	if err := o.Err(); err != nil {
		return r.rejectPiece(ctx, Unwrap, err, r.payload.body)
	}
	if !slices.Contains(r.stages.Binding.PayloadBuckets, o.Bucket) {
		reason := fmt.Errorf("the bucket %.100q is not among payloadBuckets: add it, if its objects may be captured", o.Bucket)
		return r.rejectPiece(ctx, Unwrap, reason, r.payload.body)
	}
	stored, err := r.open(ctx, o)
	if err == nil {
		defer func() { _ = stored.Close() }() // it is only read
		r.stages.bucket(o.Bucket).readable.Store(true)
		r.stages.counts.objects.Add(1)
		if stored.Key != o.Key {
			r.setMeta(&Pointer{Bucket: o.Bucket, Key: stored.Key})
		}
		err = read(&download{stored, &r.stages.counts.objectBytes})
	}
	return r.rejectIfContentFailed(ctx, o.Bucket, err)
}

// open holds no slot between its attempts, so that an outage of some objects does not hold up the others.
func (r *run) open(ctx context.Context, o s3event.Object) (*s3event.Reader, error) {
	shouldRetry := func(attempt int, err error) bool {
		return r.stages.Retry(ctx, attempt, fmt.Errorf("reading an object of message %s of %s failed: %w", r.message.ID, r.stages.Binding.QueueURL, err))
	}
	for attempt := range retry.Attempts(ctx) {
		if err := r.lane.holdSlot(ctx, o.Bucket); err != nil {
			return nil, err
		}
		stored, err := s3event.Open(ctx, r.stages.bucket(o.Bucket).Bucket, o, shouldRetry)
		if _, final := errors.AsType[*s3event.ObjectError](err); err == nil || final {
			return stored, err
		}
		if r.lane.release(); ctx.Err() == nil && !shouldRetry(attempt.Number, err) {
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

// rejectIfContentFailed turns an error that is the content's own into a rejection, and returns any other.
func (r *run) rejectIfContentFailed(ctx context.Context, bucket string, err error) error {
	if failure, ok := errors.AsType[*s3event.ObjectError](err); ok {
		if failure.Denied && !r.stages.bucket(bucket).readable.Load() {
			// The policy or the bucket's key is the likelier cause, so the message must not become a dead letter.
			r.begin(&format.Piece{Data: r.payload.body})
			return r.fail(ctx, &reject.Error{Stage: Unwrap, Reason: failure.Error()})
		}
		return r.rejectPiece(ctx, Unwrap, failure, r.payload.body)
	}
	if shortage, ok := errors.AsType[*capacity.ShortageError](err); ok {
		return r.rejectPiece(ctx, Split, fmt.Errorf("reading it %w", shortage), r.payload.body)
	}
	if failure, ok := errors.AsType[*format.DecodeError](err); ok {
		return r.rejectPiece(ctx, Decode, failure, r.payload.body)
	}
	return err
}
