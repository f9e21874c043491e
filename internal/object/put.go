package object

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/awserr"
)

// A checksum puts a digest of the content in a request, for the server to verify.
type checksum func(input *s3.PutObjectInput, content []byte)

func withMD5(input *s3.PutObjectInput, content []byte) {
	sum := md5.Sum(content)
	input.ContentMD5 = aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func withCRC32(input *s3.PutObjectInput, content []byte) {
	sum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(content))
	input.ChecksumCRC32 = aws.String(base64.StdEncoding.EncodeToString(sum))
}

// Put stores an object, with an MD5 or, where the server does not support that, a CRC32.
// After an error, the transport may still be reading content.
func (b *Bucket) Put(ctx context.Context, key, contentType string, content []byte) error {
	if !b.refusesMD5.Load() {
		if err := b.put(ctx, key, contentType, content, withMD5); !awserr.Unsupported(err) {
			return err
		}
	}
	err := b.put(ctx, key, contentType, content, withCRC32)
	if err == nil {
		b.refusesMD5.Store(true)
	}
	return err
}

func (b *Bucket) put(ctx context.Context, key, contentType string, content []byte, addChecksum checksum) error {
	stored, err := inRegion(b, func(region func(*s3.Options)) (*s3.PutObjectOutput, error) {
		input := &s3.PutObjectInput{Bucket: &b.name, ExpectedBucketOwner: b.owner, Key: &key, Body: bytes.NewReader(content), ContentType: &contentType}
		addChecksum(input, content)
		b.putOptions.apply(input)
		return b.client.PutObject(ctx, input, region)
	})
	if err == nil && aws.ToString(stored.ETag) == "" { // many web servers return 200 for any request
		err = awserr.ErrWrongServer
	}
	return b.explain("writing to "+b.URL("")+": ", b.putOptions.permissions(), err)
}
