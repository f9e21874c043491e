package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/table"
)

// ReadFingerprints yields the fingerprint of each row, in order, without reading the rest of the file. It then reports
// whether they count: not if the file has none, or they are damaged.
func ReadFingerprints(ctx context.Context, files *storage.Storage, f iceberg.DataFile, yield func(Fingerprint)) (valid bool, err error) {
	if !isPlainParquet(f) {
		return false, nil
	}
	rows, anyKnown := int64(0), false
	err = decode(ctx, files, f, func(file storage.File) (err error) {
		valid, err = parquet.ReadSealed(file, file.Size(), func(fingerprint Fingerprint) {
			rows, anyKnown = rows+1, anyKnown || fingerprint != Fingerprint{}
			yield(fingerprint)
		})
		return err
	})
	return valid && anyKnown && rows == f.Count(), err
}

// ReadRows yields the standard columns of a file by any engine, and nothing unless it is Parquet and has all four. It
// leaves out rows with no _id or no _document. A row is valid only during the call.
func ReadRows(ctx context.Context, files *storage.Storage, m *catalog.Metadata, f iceberg.DataFile, yield func(table.Row)) error {
	found := snapshot.FindColumns(m, table.ID, table.Queue, table.Time, table.Document)
	if !isPlainParquet(f) || slices.Contains(found, 0) {
		return nil
	}
	ids := parquet.StandardIDs{ID: found[0], Queue: found[1], Time: found[2], Document: found[3]}
	return decode(ctx, files, f, func(file storage.File) error { return ids.ReadRows(file, file.Size(), yield) })
}

func read(ctx context.Context, files *storage.Storage, f iceberg.DataFile, use func(storage.File) error) error {
	file, err := files.Open(ctx, f.FilePath(), f.FileSizeBytes())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return use(file)
}

// ErrDamaged marks the failure to decode a file that the store gave without an error.
var ErrDamaged = errors.New("a data file cannot be decoded")

// decode is read for a use that fails only because of the file.
func decode(ctx context.Context, files *storage.Storage, f iceberg.DataFile, use func(storage.File) error) error {
	return read(ctx, files, f, func(file storage.File) error {
		watched := &watchedFile{File: file}
		err := use(watched)
		if failure := watched.failure.Load(); failure != nil {
			return *failure
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return nil
	})
}

// A watchedFile remembers a failure of the store.
type watchedFile struct {
	storage.File
	failure atomic.Pointer[error]
}

func (f *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		f.failure.Store(&err)
	}
	return n, err
}

func isPlainParquet(f iceberg.DataFile) bool {
	return f.ContentType() == iceberg.EntryContentData && f.FileFormat() == iceberg.ParquetFile && len(f.KeyMetadata()) == 0
}
