// Package s3sink stores each batch of documents as an S3 object of gzipped JSON Lines.
package s3sink

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/bucket"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/keyprefix"
)

// nameTime has a fixed width, so that names sort by time.
const nameTime = "20060102T150405.000000Z"

type destination struct {
	name        string
	bucket      *bucket.Bucket
	prefix      keyprefix.Prefix
	compressors sync.Pool // of *sink.Compressor
}

// New returns the destination for a bucket and a prefix, which may hold time patterns.
func New(client *s3.Client, name, prefix string, c config.Sink) (sink.Destination, error) {
	parsed, err := keyprefix.Parse(prefix)
	if err != nil {
		return nil, fmt.Errorf("the sink's prefix %w", err)
	}
	return &destination{
		name:        name,
		bucket:      c.OpenBucket(client, name, func(o *s3.Options) { o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 }),
		prefix:      parsed,
		compressors: sync.Pool{New: func() any { return new(sink.Compressor) }},
	}, nil
}

// Traits keep four batches in memory at most: one filling, one waiting, and two
// being written, each of those beside its compressed copy.
func (d *destination) Traits() sink.Traits {
	return sink.Traits{Kind: "s3", Target: d.name, FlushBytes: 8 << 20, FlushAge: 5 * time.Second, Writers: 2, UncheckedWrites: true}
}

func (d *destination) Check(ctx context.Context) error {
	return classify(d.bucket.Check(ctx, d.prefix.Fixed()))
}

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	compressor := d.compressors.Get().(*sink.Compressor)
	content := compressor.Compress(batch.Lines())
	key := d.prefix.At(batch.Time) + batch.Time.UTC().Format(nameTime) + "-" + batch.ID.String() + ".jsonl.gz"
	if err := d.bucket.Put(ctx, key, "application/gzip", content); err != nil {
		return classify(err) // the compressor is not reused, since the transport may still be reading its buffer
	}
	d.compressors.Put(compressor)
	return nil
}

func (d *destination) Close() error { return nil }

// classify marks permanent errors. It never returns a Rejection, since S3 does not inspect an object's content.
func classify(err error) error {
	if awserr.Permanent(err) {
		return sink.Permanent(err)
	}
	return err
}
