// Package s3sink stores each partition of a batch as an S3 object of gzipped JSON Lines or Parquet.
package s3sink

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/partition"
)

const (
	// nameTime has a fixed width, so that names sort by time.
	nameTime = "20060102T150405.000000Z"
	// uploadsPerWriter is how many partitions of a batch are uploaded at once.
	uploadsPerWriter = 4
)

type destination struct {
	name        string
	bucket      *object.Bucket
	layout      partition.Layout
	extension   string
	compressors sync.Pool // of *sink.Compressor
}

// New returns the destination for a bucket and a prefix, which is a template.
func New(client *s3.Client, name, prefix string, c config.Sink, log logrus.FieldLogger) (sink.Destination, error) {
	parsed, err := template.ParsePrefix(prefix)
	if err != nil {
		return nil, fmt.Errorf("the sink's prefix %w", err)
	}
	bucket := c.OpenBucket(client, name, func(o *s3.Options) { o.Retryer, o.RetryMaxAttempts = retry.OnlyForClock(), 0 })
	layout, err := partition.NewLayout(bucket, parsed, c)
	if err != nil {
		return nil, err
	}
	d := &destination{
		name:        name,
		bucket:      bucket,
		layout:      layout,
		extension:   ".jsonl.gz",
		compressors: sync.Pool{New: func() any { return new(sink.Compressor) }},
	}
	if layout.Parquet != nil {
		d.extension = parquet.Extension
	}
	if c.Dedupes() {
		format := partition.Format{Raw: layout.Raw, Gzip: true, Parquet: layout.Parquet}
		d.layout.Dedupe = partition.NewDeduper(storedObjects{d}, partition.DedupeOptions{Format: format, Required: c.RequiresDedupe()}, log.WithField("sink", "s3"))
	}
	return d, nil
}

// Traits keep four batches in memory at most: one filling, one waiting, and two
// being written, each of those beside its compressed copy.
func (d *destination) Traits() sink.Traits {
	traits := sink.Traits{Kind: "s3", Target: d.name, FlushBytes: 8 << 20, FlushAge: 5 * time.Second, Writers: 2, Fanout: uploadsPerWriter, UncheckedWrites: true, Forwards: d.layout.Raw}
	if d.layout.Parquet != nil {
		traits.FlushBytes, traits.FlushAge = partition.ParquetFlushBytes, partition.ParquetFlushAge
		traits.Rejects, traits.Spills = d.layout.Rejects, true
	}
	return traits
}

func (d *destination) Check(ctx context.Context) error {
	err := classify(d.bucket.Check(ctx, d.layout.Template.Fixed()))
	if err == nil {
		err = d.layout.RefuseTable(ctx, d.layout.Template.Fixed())
	}
	if err == nil && d.layout.Dedupe != nil {
		err = d.layout.Dedupe.Check(ctx, d.layout.Template.Example())
	}
	return err
}

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	return d.layout.Store(ctx, batch, batch.Fanout(), func(chunk partition.Chunk) error { return d.upload(ctx, chunk) })
}

func (d *destination) upload(ctx context.Context, chunk partition.Chunk) error {
	if d.layout.Parquet != nil {
		data, err := d.layout.EncodeParquet(chunk)
		if err != nil || data == nil {
			return err
		}
		return d.put(ctx, d.keyOf(chunk), parquet.ContentType, data)
	}
	lines, _, err := d.layout.Encode(chunk, nil)
	if err != nil {
		return err
	}
	compressor := d.compressors.Get().(*sink.Compressor)
	// After a failure the compressor is not reused, since the transport may still be reading its buffer.
	packed := bytes.NewReader(compressor.Compress(lines))
	if err := d.put(ctx, d.keyOf(chunk), "application/gzip", io.NewSectionReader(packed, 0, packed.Size())); err != nil {
		return err
	}
	d.compressors.Put(compressor)
	return nil
}

func (d *destination) put(ctx context.Context, key, contentType string, data *io.SectionReader) error {
	err := d.bucket.PutFrom(ctx, key, contentType, data)
	if d.layout.Template.HasFields() && object.RefusedKey(err) {
		return reject.New("the server does not allow the key that the document's fields give")
	}
	return classify(err)
}

// keyOf names a chunk's object. A retry gives the same key, and the keys of a batch's parts sort in their order.
// The key changes if dedupe removes records, so that an object is never replaced by one with fewer.
func (d *destination) keyOf(chunk partition.Chunk) string {
	id := chunk.ID
	offset := uint64(chunk.Records[0].Position())<<24 + uint64(chunk.Skipped)
	binary.BigEndian.PutUint64(id[8:], binary.BigEndian.Uint64(id[8:])+offset)
	return chunk.Path + chunk.Time.UTC().Format(nameTime) + "-" + id.String() + d.extension
}

func (d *destination) Close() error {
	d.layout.Dedupe.Close()
	return nil
}

// classify marks permanent errors.
func classify(err error) error {
	if awserr.Permanent(err) {
		return sink.Permanent(err)
	}
	return err
}
