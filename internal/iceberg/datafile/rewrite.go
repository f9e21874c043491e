package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/capacity"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
)

// CanRewrite reports whether [Rewrite] takes a file. It takes only those that this package wrote.
func CanRewrite(m *catalog.Metadata, f iceberg.DataFile) bool {
	_, ours := OriginOf(f.FilePath())
	spec, known := m.Specs[int(f.SpecID())]
	if !ours || !known || !isPlainParquet(f) || m.FormatVersion != catalog.WrittenFormat {
		return false
	}
	for _, field := range spec.Fields() {
		if _, exists := m.Schema.FindTypeByID(field.SourceID()); !exists { // a manifest could not give the partition its type
			return false
		}
	}
	for i := range m.Schema.NumFields() {
		if _, err := fieldOf(m.Schema.Field(i)); err != nil {
			return false
		}
	}
	return true
}

// Rewrite stores one file, in the table's current schema, with the rows of the inputs for which keep is true, in order.
// A nil keep keeps all. The inputs must be of one partition. It returns nil if no row is left.
func Rewrite(ctx context.Context, files *storage.Storage, m *catalog.Metadata, inputs []iceberg.DataFile, keep func(input, row int) bool) (iceberg.DataFile, error) {
	f, err := newFormat(m)
	if err != nil {
		return nil, storage.Permanent(err)
	}
	r := &rewrite{table: m, files: files}
	defer r.content.Close()
	defer r.fingerprints.Close()
	var bytes, rows int64
	for _, input := range inputs {
		bytes, rows = bytes+input.FileSizeBytes(), rows+input.Count()
	}
	expect(&r.content, bytes)
	expect(&r.fingerprints, rows*parquet.FingerprintBytes)
	r.writer = f.shape.NewWriter(&r.content)
	for i, input := range inputs {
		if !CanRewrite(m, input) || snapshot.PartitionKey(input) != snapshot.PartitionKey(inputs[0]) {
			return nil, errors.New("a data file cannot be rewritten, or not with the others")
		}
		if err := r.add(ctx, input, func(row int) bool { return keep == nil || keep(i, row) }); err != nil {
			return nil, fmt.Errorf("rewriting %s: %w", path.Base(input.FilePath()), err)
		}
	}
	if r.fingerprints.Len() == 0 {
		return nil, nil
	}
	r.writer.Note(jsonNote, formatIDs(r.jsonIDs))
	summary, err := r.writer.Seal(io.NewSectionReader(&r.fingerprints, 0, r.fingerprints.Len()))
	if err != nil {
		return nil, err
	}
	file, err := f.describe(f.newLocation(r.origin), m.Specs[int(inputs[0].SpecID())], inputs[0].Partition(), summary, r.jsonIDs)
	if err != nil {
		return nil, err
	}
	if err := files.Put(ctx, file.FilePath(), io.NewSectionReader(&r.content, 0, r.content.Len())); err != nil {
		return nil, err
	}
	return file, nil
}

// expect moves a buffer to its file at once if it would take a noticeable part of the memory that a capture needs.
func expect(buffer *capacity.SpillBuffer, size int64) {
	if size > int64(min(capacity.SpillBytes, capacity.ProcessMemory().Sink(8))) {
		_ = buffer.Spill() // a write fails later, if it does not fit in memory either
	}
}

// A rewrite is an unfinished file.
type rewrite struct {
	table                 *catalog.Metadata
	files                 *storage.Storage
	writer                *parquet.Writer
	content, fingerprints capacity.SpillBuffer
	origin                Origin
	jsonIDs               []int
}

// add downloads a remote input once, since it is read twice: to check it, and to merge it.
func (r *rewrite) add(ctx context.Context, input iceberg.DataFile, keep func(row int) bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return read(ctx, r.files, input, func(file storage.File) error {
		if !storage.IsRemote(file) {
			return r.merge(input, file, file.Size(), keep)
		}
		var local capacity.SpillBuffer
		defer local.Close()
		expect(&local, file.Size())
		if _, err := io.Copy(&local, io.NewSectionReader(file, 0, file.Size())); err != nil {
			return err
		}
		_ = file.Close() // which frees its blocks
		return r.merge(input, &local, local.Len(), keep)
	})
}

func (r *rewrite) merge(input iceberg.DataFile, content io.ReaderAt, size int64, keep func(row int) bool) error {
	return parquet.ReadInput(content, size, func(in *parquet.Input) error {
		if in.Rows() != input.Count() {
			return fmt.Errorf("it has %d rows, and its manifest says %d", in.Rows(), input.Count())
		}
		if in.LastID() > r.table.LastColumnID { // which would be taken for a dropped one
			return errors.New("it has a column that is newer than the table's schema")
		}
		origin, _ := OriginOf(input.FilePath())
		r.origin = Origin{later(r.origin.Written, origin.Written), later(r.origin.Redelivered, origin.Redelivered)}
		r.jsonIDs = slices.Compact(slices.Sorted(slices.Values(append(r.jsonIDs, parseIDs(in.Note(jsonNote))...))))
		return r.writer.Merge(in, keep, &r.fingerprints)
	})
}
