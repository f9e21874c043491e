package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

// ErrChanged means that the object does not have the ETag that was asked for.
var ErrChanged = errors.New("the object has another ETag")

var errUnbounded = errors.New("the response has no length or end marker, so a truncated object could not be detected")

// A StreamRequest selects an object, and where to start reading it.
type StreamRequest struct {
	Key     string
	Version string // empty for the current one
	ETag    string // with its quotes; empty for any
	Offset  int64
	Length  int64 // how much of it the caller will read; zero for all the rest
}

// A Stream is an object's content from the requested offset on. Its reads fail
// if the server stalls, but the caller may wait as long as it likes between them.
type Stream struct {
	ETag         string
	IgnoredRange bool // the server sent the bytes before the offset too

	remaining int64 // negative if the server does not say
	watchdog  retry.Watchdog
}

// Stream asks for an object, in whichever region the bucket is. The caller closes the result.
func (b *Bucket) Stream(ctx context.Context, request StreamRequest) (*Stream, error) {
	input := &s3.GetObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &request.Key}
	if request.Version != "" {
		input.VersionId = &request.Version
	}
	if request.ETag != "" {
		input.IfMatch = &request.ETag
	}
	if request.Length > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-%d", request.Offset, request.Offset+request.Length-1))
	} else if request.Offset > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-", request.Offset))
	}

	s := new(Stream)
	ctx = s.watchdog.Start(ctx, retry.CallTimeout)
	defer s.watchdog.Pause()
	object, err := followingRegion(b, func(region func(*s3.Options)) (*s3.GetObjectOutput, error) {
		return b.client.GetObject(ctx, input, region)
	})
	switch {
	case err == nil:
		err = s.begin(object, request)
	case awserr.Code(err) == "PreconditionFailed":
		err = ErrChanged
	case awserr.Code(err) == "InvalidRange" && request.ETag != "": // the last download broke after the last byte
		s.ETag, s.watchdog.Body, err = request.ETag, http.NoBody, nil
	default:
		err = awserr.Wrap("", s.watchdog.Cause(err), cmp.Or(awserr.Hint(err), b.streamHint(request, err)))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// begin checks the response, since some servers ignore If-Match or Range, and moves to the offset.
func (s *Stream) begin(object *s3.GetObjectOutput, request StreamRequest) error {
	response := awsmiddleware.GetRawResponse(object.ResultMetadata).(*smithyhttp.Response)
	s.ETag, s.remaining, s.watchdog.Body = aws.ToString(object.ETag), response.ContentLength, object.Body
	switch {
	case s.ETag == "": // many web servers return 200 for any request
		return awserr.ErrWrongServer
	case request.ETag != "" && s.ETag != request.ETag:
		return ErrChanged
	case s.remaining < 0 && len(response.TransferEncoding) == 0 && !response.ProtoAtLeast(2, 0):
		return errUnbounded
	}

	var first, last, size int64
	if object.ContentRange != nil || response.StatusCode == http.StatusPartialContent {
		_, err := fmt.Sscanf(aws.ToString(object.ContentRange), "bytes %d-%d/%d", &first, &last, &size)
		if err != nil || first < 0 || first > request.Offset || size <= first {
			return errors.New("the response has a different range of the object than was requested")
		}
		if request.Length > 0 {
			size = min(size, request.Offset+request.Length)
		}
		s.remaining = size - first
	}
	s.IgnoredRange = first < request.Offset
	if _, err := io.CopyN(io.Discard, s, request.Offset-first); err != nil {
		return fmt.Errorf("skipping to byte %d, as the server ignores Range: %w", request.Offset, err)
	}
	return nil
}

func (b *Bucket) streamHint(request StreamRequest, err error) string {
	permission := "s3:GetObject"
	if request.Version != "" {
		permission = "s3:GetObjectVersion"
	}
	switch {
	case awserr.Denied(err) && !b.isDirectory():
		return "allow " + permission + " on its objects, s3:ListBucket on the bucket (without it, S3 reports a missing object as denied), " +
			"and kms:Decrypt if it has a KMS key"
	case awserr.Code(err) == "NoSuchBucket":
		return "check the endpoint, and the bucket's name in payloadBuckets"
	}
	return b.hint(permission, err)
}

// Read returns io.EOF only at the end of the object, even if the response ends before or after that.
func (s *Stream) Read(p []byte) (int, error) {
	defer s.watchdog.Pause()
	n, err := s.watchdog.Read(p)
	if s.remaining < 0 {
		return n, err
	}
	s.remaining -= int64(n)
	switch {
	case s.remaining == 0 && err != nil:
		err = io.EOF
	case s.remaining > 0 && err == io.EOF: //nolint:errorlint // A wrapped EOF is already an error.
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Remaining is how many bytes are still to be read, or negative if the server does not say.
func (s *Stream) Remaining() int64 { return s.remaining }

// Close ends the download, read or not.
func (s *Stream) Close() { s.watchdog.Close() }
