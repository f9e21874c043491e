package message

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
)

const (
	// MaxObject is the size of the largest object that is read. With each byte escaped
	// to six, and a message's 1 MiB likewise, its document is 54 MiB of Flow's 64.
	MaxObject = 8 << 20

	// maxIdle is how long a download may wait unread, because S3 closes idle connections.
	maxIdle = 5 * time.Second
)

var (
	errGrew     = errors.New("the object was replaced by a larger one while it waited for memory")
	errTooLarge = fmt.Errorf("the payload is larger than the limit of %d MiB", MaxObject>>20)
	errNotText  = errors.New("the payload is not UTF-8 text; compressed and client-encrypted payloads are not supported")
)

// Bucket returns a bucket that pointers may be followed into.
func Bucket(client *s3.Client, name string) *object.Bucket {
	return object.NewBucket(client, name, "", func(o *s3.Options) {
		// A binding has no force_path_style, and every server but AWS's own understands paths.
		o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil
		// The caller retries, so that it can release the download while it waits.
		o.Retryer, o.RetryMaxAttempts = retry.OnlyForClock(), 0
	})
}

// A Fetch reads the object behind a pointer in two steps, so that memory can be reserved
// in between: Open learns the object's size, and Read makes it the body.
//
// If the object cannot be used, that is recorded in the Pointer's Err and no error is returned.
// After an error, start again with Open. The zero Fetch does nothing.
type Fetch struct {
	payload  *Payload
	bucket   *object.Bucket
	pointer  []byte // the body until Read
	download *object.Download
	opened   time.Time
}

// Follow returns the fetch of the payload's object from the bucket that it names.
func (p *Payload) Follow(from *object.Bucket) Fetch {
	return Fetch{payload: p, bucket: from, pointer: p.Body}
}

// Needed reports whether there is an object to read.
func (f *Fetch) Needed() bool { return f.payload != nil && f.payload.Pointer.Err == nil }

// Open requests the object, unless it is already open. ctx also applies to Read.
func (f *Fetch) Open(ctx context.Context) (err error) {
	if !f.Needed() || f.download != nil {
		return nil
	}
	f.download, err = f.bucket.Download(ctx, f.payload.Pointer.Key)
	f.opened = time.Now()
	if err == nil && f.download.Size > MaxObject {
		f.refuse(errTooLarge)
	} else if failure := s3event.Classify(err, object.StreamRequest{}); failure != nil {
		f.refuse(failure)
		return nil
	}
	return err
}

// Size is the memory that Read needs.
func (f *Fetch) Size() int64 {
	switch {
	case f.download == nil:
		return 0
	case f.download.Size < 0:
		return MaxObject
	}
	return f.download.Size
}

// Read reads the object that Open found.
func (f *Fetch) Read(ctx context.Context) error {
	defer f.closeDownload()
	room := f.Size()
	if f.download != nil && time.Since(f.opened) > maxIdle {
		f.closeDownload()
		if err := f.Open(ctx); err != nil {
			return err
		}
	}
	switch {
	case f.download == nil:
		return nil
	case f.Size() > room:
		return errGrew
	}
	content, err := f.download.Read(f.Size() + 1)
	switch {
	case err != nil:
		return err
	case len(content) > MaxObject:
		f.refuse(errTooLarge)
	case !utf8.Valid(content):
		f.refuse(errNotText)
	default:
		f.payload.Body = content
	}
	return nil
}

// Drop releases the download or the content. The object can be opened again.
func (f *Fetch) Drop() {
	f.closeDownload()
	if f.payload != nil {
		f.payload.Body = f.pointer
	}
}

func (f *Fetch) refuse(reason error) {
	f.closeDownload()
	f.payload.Pointer.Err = reason
}

func (f *Fetch) closeDownload() {
	if f.download != nil {
		f.download.Close()
		f.download = nil
	}
}
