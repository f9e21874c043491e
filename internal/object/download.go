package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

var errUnbounded = errors.New("the response has no length or end marker, so a truncated object could not be detected")

// A Download is an object that has been asked for, and not yet read.
type Download struct {
	Size int64 // negative if the server does not say

	watchdog retry.Watchdog
}

// Download asks for an object on behalf of a queue, whose region and credentials
// are the client's. The caller closes the result.
func (b *Bucket) Download(ctx context.Context, key string) (*Download, error) {
	d := new(Download)
	ctx = d.watchdog.Start(ctx, retry.CallTimeout)
	defer d.watchdog.Pause()

	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &key})
	if err != nil {
		defer d.Close()
		return nil, awserr.Wrap("", d.watchdog.Cause(err), cmp.Or(awserr.Hint(err), b.downloadHint(err)))
	}
	response := awsmiddleware.GetRawResponse(object.ResultMetadata).(*smithyhttp.Response)
	d.Size, d.watchdog.Body = response.ContentLength, object.Body
	if d.Size < 0 && len(response.TransferEncoding) == 0 {
		d.Close()
		return nil, errUnbounded
	}
	return d, nil
}

func (b *Bucket) downloadHint(err error) string {
	switch {
	case awserr.Denied(err) && !b.isDirectory():
		return deniedReadHint("s3:GetObject")
	case awserr.Code(err) == "NoSuchBucket":
		return "check the endpoint, or take the bucket off payloadBuckets to capture its pointers as they are"
	case inOtherRegion(err):
		return "a payload bucket must be in the queues' region, " + b.region() + ", not " + cmp.Or(regionIn(err), "another")
	}
	return b.hint("s3:GetObject", err)
}

// Read returns the whole object, or its first limit bytes if it has that many.
func (d *Download) Read(limit int64) ([]byte, error) {
	defer d.watchdog.Pause()
	content := make([]byte, 0, limit)
	for len(content) < cap(content) {
		// Not io.ReadFull, to which a short object and a broken connection are the same error.
		n, err := d.watchdog.Read(content[len(content):cap(content)])
		content = content[:len(content)+n]
		if err == io.EOF { //nolint:errorlint // A wrapped EOF would be a broken connection.
			break
		} else if err != nil {
			return nil, fmt.Errorf("the download was interrupted after %d bytes: %w", len(content), err)
		}
	}
	return content, nil
}

// Close ends the download, read or not.
func (d *Download) Close() { d.watchdog.Close() }
