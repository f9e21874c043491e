// Package object reads, writes and lists the files of a folder or a bucket.
package object

import (
	"context"
	"io"
	"iter"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"

	"source-sqs/internal/aws/awserr"
)

// A Bucket is one S3 bucket. Its errors are one line, with a hint if one is
// known, and [awserr.Permanent] classifies them.
type Bucket struct {
	client     *s3.Client
	name       string
	owner      *string
	putOptions PutOptions

	refusesMD5 atomic.Bool

	followsRegion bool
	foundRegion   atomic.Pointer[string] // nil until S3 names another than the client's
}

// An Info is what a listing says of a file.
type Info struct {
	Key      string
	Size     int64
	Modified time.Time
	ETag     string // empty on a disk
}

// NewBucket returns a bucket that, if owner is set, must belong to that account.
func NewBucket(client *s3.Client, name, owner string, options ...func(*s3.Options)) *Bucket {
	b := &Bucket{name: name, client: s3.New(client.Options(), append(options, withoutNewChecksums, withUnsignedAcceptEncoding)...)}
	b.refusesMD5.Store(b.isDirectory())
	if owner != "" {
		b.owner = &owner
	}
	return b
}

// withoutNewChecksums suits S3-compatible servers, many of which refuse the SDK's
// trailing checksums or store them as content. Put sends its own in a header.
func withoutNewChecksums(o *s3.Options) {
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
}

// withUnsignedAcceptEncoding has the SDK set that header after signing, since proxies rewrite it.
func withUnsignedAcceptEncoding(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		setHeader, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
		if err != nil {
			return err
		}
		return stack.Finalize.Add(setHeader, middleware.After)
	})
}

// Check detects a missing bucket, wrong keys or a wrong region, and stores nothing. S3 checks
// those before permissions, so a denied or unsupported listing counts as success. HeadBucket is not used,
// because its response has no body to distinguish wrong keys from a missing permission.
func (b *Bucket) Check(ctx context.Context, prefix string) error {
	if b.isDirectory() {
		prefix = folderOf(prefix)
	}
	_, err := inRegion(b, func(region func(*s3.Options)) (*s3.ListObjectsV2Output, error) {
		return b.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &b.name, ExpectedBucketOwner: b.owner, Prefix: &prefix, MaxKeys: aws.Int32(1),
		}, region)
	})
	if (awserr.Denied(err) || awserr.Code(err) == "NotImplemented") && !awserr.FromSTS(err) {
		return nil
	}
	return b.explain("", "s3:PutObject", err)
}

// List yields the objects whose keys begin with prefix. An error is the last thing yielded.
func (b *Bucket) List(ctx context.Context, prefix string) iter.Seq2[Info, error] {
	return b.list(ctx, s3.ListObjectsV2Input{Prefix: &prefix}, b.URL(prefix))
}

// ListFrom is like List, but yields only the keys that sort after start, and copes with keys that XML cannot hold.
func (b *Bucket) ListFrom(ctx context.Context, prefix, start string) iter.Seq2[Info, error] {
	input := s3.ListObjectsV2Input{Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if start != "" {
		input.StartAfter = &start
	}
	return b.list(ctx, input, b.URL(prefix))
}

// ListAfter is like List, but yields only the keys that sort after start and have no slash after
// the prefix. Its errors omit the prefix, which may have a document's values in it.
func (b *Bucket) ListAfter(ctx context.Context, prefix, start string) iter.Seq2[Info, error] {
	return b.list(ctx, s3.ListObjectsV2Input{Prefix: &prefix, StartAfter: &start, Delimiter: aws.String("/")}, b.URL(""))
}

func (b *Bucket) list(ctx context.Context, input s3.ListObjectsV2Input, nameInErrors string) iter.Seq2[Info, error] {
	if b.isDirectory() {
		return b.listDirectory(ctx, input, nameInErrors)
	}
	return b.listPages(ctx, input, nameInErrors)
}

func (b *Bucket) listPages(ctx context.Context, input s3.ListObjectsV2Input, nameInErrors string) iter.Seq2[Info, error] {
	input.Bucket, input.ExpectedBucketOwner = &b.name, b.owner
	return func(yield func(Info, error) bool) {
		pages := s3.NewListObjectsV2Paginator(b.client, &input, func(o *s3.ListObjectsV2PaginatorOptions) { o.StopOnDuplicateToken = true })
		for pages.HasMorePages() {
			call, cancel := context.WithTimeout(ctx, time.Minute)
			page, err := inRegion(b, func(region func(*s3.Options)) (*s3.ListObjectsV2Output, error) {
				return pages.NextPage(call, region)
			})
			cancel()
			if err != nil {
				yield(Info{}, b.explain("listing "+nameInErrors+": ", "s3:ListBucket", err))
				return
			}
			for _, o := range page.Contents {
				key := aws.ToString(o.Key)
				if decoded, err := url.QueryUnescape(key); err == nil && page.EncodingType == types.EncodingTypeUrl {
					key = decoded
				}
				if !yield(Info{key, aws.ToInt64(o.Size), aws.ToTime(o.LastModified), aws.ToString(o.ETag)}, nil) {
					return
				}
			}
		}
	}
}

// Open returns an object's content.
func (b *Bucket) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	object, err := inRegion(b, func(region func(*s3.Options)) (*s3.GetObjectOutput, error) {
		return b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &key}, region)
	})
	if err != nil {
		return nil, b.explain("", "s3:GetObject", err)
	}
	return object.Body, nil
}

// Remove deletes an object.
func (b *Bucket) Remove(ctx context.Context, key string) error {
	_, err := inRegion(b, func(region func(*s3.Options)) (*s3.DeleteObjectOutput, error) {
		return b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &key}, region)
	})
	return b.explain("", "s3:DeleteObject", err)
}

// Name is the bucket's own.
func (b *Bucket) Name() string { return b.name }

// URL names a key, or a prefix.
func (b *Bucket) URL(key string) string { return "s3://" + b.name + "/" + key }
