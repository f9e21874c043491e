package datafile

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"time"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/table"
)

// A Fingerprint stands for the content of a row. Zero means that it is unknown.
type Fingerprint = [parquet.FingerprintBytes]byte

// RowInfo is what is known of a row, besides its values.
type RowInfo struct {
	Index         int
	Fingerprint   Fingerprint
	Redelivered   bool
	FirstReceived time.Time // by SQS's clock; a file's origin is never earlier, even if our clock is slow
}

// Written is a stored file.
type Written struct {
	iceberg.DataFile
	Rows []int // the Index of each row
}

// A Batch gathers rows, and stores a file for each of their partitions.
type Batch struct {
	layout  *Layout
	builder *parquet.Builder
	files   []*pendingFile // in order of first row
	byKey   map[string]*pendingFile

	partition []partitionValue // of the last row
	key       []byte
}

// A pendingFile is the rows of one partition.
type pendingFile struct {
	partition     map[int]any
	rows          []parquet.Row
	indexes       []int
	fingerprints  []byte
	redelivered   bool
	firstReceived time.Time // the latest
}

// NewBatch returns an empty batch.
func (l *Layout) NewBatch() *Batch {
	return &Batch{layout: l, builder: l.shape.NewBuilder(), byKey: map[string]*pendingFile{}, partition: make([]partitionValue, len(l.partitions))}
}

// Add adds a row, or rejects it as [Layout.Check] does. The caller may reuse values, but the batch keeps their Bytes.
func (b *Batch) Add(values []table.Value, row RowInfo) error {
	if err := b.layout.convert(values, b.builder, b.partition); err != nil {
		b.builder.Discard()
		return err
	}
	b.key = appendKey(b.key[:0], b.partition)
	f := b.byKey[string(b.key)]
	if f == nil {
		f = &pendingFile{partition: b.layout.partitionData(b.partition)}
		b.byKey[string(b.key)], b.files = f, append(b.files, f)
	}
	f.rows = append(f.rows, b.builder.Row())
	f.indexes = append(f.indexes, row.Index)
	f.fingerprints = append(f.fingerprints, row.Fingerprint[:]...)
	f.redelivered = f.redelivered || row.Redelivered
	f.firstReceived = later(f.firstReceived, row.FirstReceived)
	return nil
}

// Store writes one file for each partition, up to uploads at once. If it fails, it tries to remove them, and may be called again.
func (b *Batch) Store(ctx context.Context, files *storage.Storage, uploads int) ([]Written, error) {
	if len(b.files) == 0 {
		return nil, nil
	}
	group, uploading := errgroup.WithContext(ctx)
	group.SetLimit(uploads)
	writer := b.layout.shape.NewWriter(io.Discard)
	writer.Note(jsonNote, formatIDs(b.layout.jsonIDs))
	var written []Written
	var err error
	for _, f := range b.files {
		if err = uploading.Err(); err != nil {
			break
		}
		var content bytes.Buffer
		var file iceberg.DataFile
		if file, err = b.encode(writer, f, &content); err != nil {
			break
		}
		written = append(written, Written{file, f.indexes})
		group.Go(func() error { return files.PutBytes(uploading, file.FilePath(), content.Bytes()) })
	}
	if err = cmp.Or(group.Wait(), err); err != nil {
		for _, file := range written {
			if files.Remove(ctx, file.FilePath()) != nil {
				break // no snapshot names the rest, so they do no harm
			}
		}
		return nil, err
	}
	return written, nil
}

func (b *Batch) encode(writer *parquet.Writer, f *pendingFile, content *bytes.Buffer) (iceberg.DataFile, error) {
	writer.Reset(content)
	if err := writer.WriteRows(f.rows); err != nil {
		return nil, err
	}
	content.Grow(writer.FinalSize() + len(f.fingerprints))
	summary, err := writer.Seal(bytes.NewReader(f.fingerprints))
	if err != nil {
		return nil, err
	}
	origin := Origin{Written: later(time.Now(), f.firstReceived)}
	if f.redelivered {
		origin.Redelivered = origin.Written
	}
	l := b.layout
	return l.describe(l.newLocation(origin), l.table.Spec, f.partition, summary, l.jsonIDs)
}
