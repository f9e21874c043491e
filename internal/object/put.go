package object

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/awserr"
)

// A checksum puts a digest of the content in a request, for the server to verify.
type checksum func(input *s3.PutObjectInput, content *io.SectionReader) error

func withMD5(input *s3.PutObjectInput, content *io.SectionReader) (err error) {
	input.ContentMD5, err = digest(md5.New(), content)
	return err
}

func withCRC32(input *s3.PutObjectInput, content *io.SectionReader) (err error) {
	input.ChecksumCRC32, err = digest(crc32.NewIEEE(), content)
	return err
}

func digest(sum hash.Hash, content *io.SectionReader) (*string, error) {
	_, err := io.CopyN(sum, fromStart(content), content.Size())
	return aws.String(base64.StdEncoding.EncodeToString(sum.Sum(nil))), err
}

// Put stores an object, with an MD5 or, where the server does not support that, a CRC32.
// After an error, the transport may still be reading content.
func (b *Bucket) Put(ctx context.Context, key, contentType string, content []byte) error {
	return b.PutFrom(ctx, key, contentType, sectionOf(content))
}

// PutFrom is like Put, for content that need not be in memory.
func (b *Bucket) PutFrom(ctx context.Context, key, contentType string, content *io.SectionReader) error {
	return b.putChecked(ctx, s3.PutObjectInput{Key: &key, ContentType: &contentType}, content)
}

// Create is like Put, but returns [fs.ErrExist] if there is such an object.
// That may be the caller's own, if the client retried after an answer was lost.
func (b *Bucket) Create(ctx context.Context, key, contentType string, content []byte) error {
	err := b.putChecked(ctx, s3.PutObjectInput{Key: &key, ContentType: &contentType, IfNoneMatch: aws.String("*")}, sectionOf(content))
	if awserr.Code(err) == "PreconditionFailed" {
		return fs.ErrExist
	}
	return err
}

func (b *Bucket) putChecked(ctx context.Context, input s3.PutObjectInput, content *io.SectionReader) error {
	if !b.refusesMD5.Load() {
		if err := b.put(ctx, input, content, withMD5); !awserr.Unsupported(err) {
			return err
		}
	}
	err := b.put(ctx, input, content, withCRC32)
	if err == nil {
		b.refusesMD5.Store(true)
	}
	return err
}

func (b *Bucket) put(ctx context.Context, input s3.PutObjectInput, content *io.SectionReader, addChecksum checksum) error {
	input.Bucket, input.ExpectedBucketOwner = &b.name, b.owner
	b.putOptions.apply(&input)
	if err := addChecksum(&input, content); err != nil {
		return err
	}
	stored, err := inRegion(b, func(region func(*s3.Options)) (*s3.PutObjectOutput, error) {
		attempt := input
		attempt.Body = fromStart(content)
		return b.client.PutObject(ctx, &attempt, region)
	})
	if err == nil && aws.ToString(stored.ETag) == "" { // many web servers return 200 for any request
		err = awserr.ErrWrongServer
	}
	return b.explain("writing to "+b.URL("")+": ", b.putOptions.permissions(), err)
}
