package icebergsink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/capacity"
	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink/fingerprint"
	"source-sqs/internal/table"
)

// cachedSums is how many fingerprints of stored rows are kept in memory: a quarter of what the sinks' documents may take.
func cachedSums() int {
	return min(1_000_000, capacity.ProcessMemory().Sink(4)/len(fingerprint.Sum{}))
}

// sumsOf returns the fingerprints of a stored file's rows. Of a file that has too many to hold, it returns only those
// that are wanted.
func (d *destination) sumsOf(ctx context.Context, m *catalog.Metadata, file iceberg.DataFile, wanted func(fingerprint.Sum) bool) ([]fingerprint.Sum, error) {
	if file.Count() > int64(d.maxCached) {
		return d.readSums(ctx, m, file, nil, wanted)
	}
	entry := d.cache.Take(file.FilePath())
	if entry == nil {
		sums, err := d.readSums(ctx, m, file, make([]fingerprint.Sum, 0, max(file.Count(), 0)), func(fingerprint.Sum) bool { return true })
		if err != nil {
			return nil, err
		}
		entry = &fingerprint.Entry[struct{}]{Name: file.FilePath(), Sums: sums}
	}
	d.cache.Put(entry)
	return entry.Sums, nil
}

// readSums fills a buffer. If a file has no fingerprints, as when another engine has rewritten it, they are worked out
// from the standard columns. A file that is damaged or missing holds nothing, since no query could read it either.
func (d *destination) readSums(ctx context.Context, m *catalog.Metadata, file iceberg.DataFile, sums []fingerprint.Sum, wanted func(fingerprint.Sum) bool) ([]fingerprint.Sum, error) {
	add := func(sum datafile.Fingerprint) {
		if wanted(sum) {
			sums = append(sums, sum)
		}
	}
	valid, err := datafile.ReadFingerprints(ctx, d.table.Storage(), file, add)
	if err == nil && !valid {
		var hasher fingerprint.Hasher
		sums = sums[:0]
		err = datafile.ReadRows(ctx, d.table.Storage(), m, file, func(row table.Row) { add(hasher.Row(row)) })
	}
	switch {
	case errors.Is(err, datafile.ErrDamaged), errors.Is(err, fs.ErrNotExist):
		d.Log.WithError(err).Warn("A file of the table is damaged or missing, so its redelivered documents are stored again")
		return nil, nil
	case storage.IsPermanent(err):
		return nil, cannotDedupe(err)
	}
	return sums, err
}

// checkReadable refuses a sink that may not read the table's newest files, which would stop it after a crash. Other
// failures are left to the commit that meets them, if any does.
func (d *destination) checkReadable(ctx context.Context, m *catalog.Metadata) error {
	if !d.Config.Dedupes() {
		return nil
	}
	if err := d.readNewest(ctx, m); awserr.Denied(err) || errors.Is(err, fs.ErrPermission) {
		return cannotDedupe(err)
	}
	return nil
}

func (d *destination) readNewest(ctx context.Context, m *catalog.Metadata) error {
	manifests, err := d.table.Manifests(ctx, m.Current)
	for _, manifest := range slices.Backward(manifests) {
		for file, err := range d.table.Entries(ctx, manifest) {
			if err == nil {
				_, err = d.table.Storage().ReadStart(ctx, file.FilePath(), 1)
			}
			return err
		}
	}
	return err
}

func cannotDedupe(err error) error {
	return storage.Permanent(fmt.Errorf("cannot read the table's files, and so cannot leave out the documents that it has: "+
		"let the sink read them, or set dedupe to false to allow duplicates: %w", err))
}
