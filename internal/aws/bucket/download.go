package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

// leastProgress is what a download must bring in each retry.CallTimeout.
const leastProgress = 64 << 10

var (
	errStalled   = errors.New("S3 stopped answering")
	errUnbounded = errors.New("the server's answer does not say where it ends, so a part could pass for the whole")
)

// A Download is an object that has been asked for, and not yet read.
type Download struct {
	Size int64 // negative if the server does not say

	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer // runs only while the server is waited for
}

// Download asks for an object on behalf of a queue, whose region and credentials
// are the client's. The caller closes the result.
func (b *Bucket) Download(ctx context.Context, key string) (*Download, error) {
	d := new(Download)
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.watchdog = time.AfterFunc(retry.CallTimeout, func() { d.cancel(errStalled) })
	defer d.watchdog.Stop()

	object, err := b.client.GetObject(d.ctx, &s3.GetObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &key})
	if err != nil {
		defer d.cancel(nil)
		return nil, awserr.Wrap("", d.cause(err), cmp.Or(awserr.Hint(err), b.downloadCure(err)))
	}
	response := awsmiddleware.GetRawResponse(object.ResultMetadata).(*smithyhttp.Response)
	d.Size, d.body = response.ContentLength, object.Body
	if d.Size < 0 && len(response.TransferEncoding) == 0 {
		d.Close()
		return nil, errUnbounded
	}
	return d, nil
}

func (b *Bucket) downloadCure(err error) string {
	switch {
	case awserr.Denied(err):
		return "allow s3:GetObject on its objects, s3:ListBucket on the bucket (without it, S3 reports a missing object as denied), " +
			"and kms:Decrypt if it has a KMS key"
	case awserr.Code(err) == "NoSuchBucket":
		return "check the endpoint, or take the bucket off payloadBuckets to capture its pointers as they are"
	case inOtherRegion(err):
		return "a payload bucket must be in the queues' region, " + b.region() + ", not " + cmp.Or(regionIn(err), "another")
	}
	return b.cure("s3:GetObject", err)
}

// Read returns the whole object, or its first limit bytes if it has that many.
func (d *Download) Read(limit int64) ([]byte, error) {
	defer d.watchdog.Stop()
	content := make([]byte, 0, limit)
	for due := 0; len(content) < cap(content); {
		if len(content) >= due {
			due = len(content) + leastProgress
			d.watchdog.Reset(retry.CallTimeout)
		}
		// Not io.ReadFull, to which a short object and a broken connection are the same error.
		n, err := d.body.Read(content[len(content):cap(content)])
		content = content[:len(content)+n]
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, fmt.Errorf("the download broke off after %d bytes: %w", len(content), d.cause(err))
		}
	}
	return content, nil
}

// cause tells a stall from the cancellation that it ends in.
func (d *Download) cause(err error) error {
	if errors.Is(context.Cause(d.ctx), errStalled) {
		return errStalled
	}
	return err
}

// Close ends the download, read or not.
func (d *Download) Close() {
	d.body.Close()
	d.cancel(nil)
}
