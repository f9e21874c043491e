package message

import (
	"context"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/bucket"
)

const (
	// MaxObject is the size of the largest object that is read. With each byte escaped
	// to six, and a message's 1 MiB likewise, its document is 54 MiB of Flow's 64.
	MaxObject = 8 << 20

	// freshFor is how long an unread download is trusted. S3 hangs up on an idle one.
	freshFor = 5 * time.Second
)

var errGrew = errors.New("the object was replaced by a larger one while it waited for memory")

// Bucket returns a bucket that pointers may be followed into.
func Bucket(client *s3.Client, name string) *bucket.Bucket {
	return bucket.New(client, name, "", func(o *s3.Options) {
		// A binding has no force_path_style, and every server but AWS's own understands paths.
		o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil
		// The caller retries, and gives up its download while it waits.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	})
}

// A Fetch follows a payload's pointer in two steps, so that memory can be found
// between them: Open learns the object's size, and Read makes it the body.
//
// Either step may find that the pointer has to stand in for the object, which is
// no error. After an error, begin again with Open. The zero Fetch has nothing to do.
type Fetch struct {
	payload  *Payload
	bucket   *bucket.Bucket
	pointer  []byte // the body until Read
	download *bucket.Download
	opened   time.Time
}

// Follow returns the fetch of the payload's object from the bucket that it names.
func (p *Payload) Follow(from *bucket.Bucket) Fetch {
	return Fetch{payload: p, bucket: from, pointer: p.Body}
}

// Needed reports whether there is an object to read.
func (f *Fetch) Needed() bool { return f.payload != nil && f.payload.Pointer.Reason == "" }

// Open asks for the object, unless it has been asked for. ctx governs Read too.
func (f *Fetch) Open(ctx context.Context) (err error) {
	if !f.Needed() || f.download != nil {
		return nil
	}
	f.download, err = f.bucket.Download(ctx, f.payload.Pointer.Key)
	f.opened = time.Now()
	if err == nil && f.download.Size > MaxObject {
		f.giveUp(tooLarge)
	} else if reason := reasonFor(err); reason != "" {
		f.giveUp(reason)
		return nil
	}
	return err
}

// reasonFor picks out the refusals that concern one object. Those that would hit
// every pointer, such as a missing bucket, must stop the capture instead.
func reasonFor(err error) Reason {
	switch awserr.Code(err) {
	case "NoSuchKey":
		return missing
	case "InvalidObjectState":
		return archived
	case "KeyTooLongError", "InvalidURI", "XMinioInvalidObjectName", "XMinioInvalidResourceName":
		return invalidKey
	}
	return ""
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
	defer f.hangUp()
	room := f.Size()
	if f.download != nil && time.Since(f.opened) > freshFor {
		f.hangUp()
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
		f.giveUp(tooLarge)
	case !utf8.Valid(content):
		f.giveUp(notText)
	default:
		f.payload.Body = content
	}
	return nil
}

// Drop lets go of the download, or of what was read. The object can be opened again.
func (f *Fetch) Drop() {
	f.hangUp()
	if f.payload != nil {
		f.payload.Body = f.pointer
	}
}

func (f *Fetch) giveUp(reason Reason) {
	f.hangUp()
	f.payload.Pointer.Reason = reason
}

func (f *Fetch) hangUp() {
	if f.download != nil {
		f.download.Close()
		f.download = nil
	}
}
