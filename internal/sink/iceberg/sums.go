package icebergsink

import (
	"context"
	"errors"
	"io/fs"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink/fingerprint"
	"source-sqs/internal/table"
)

// maxCached is how many fingerprints of stored rows are kept in memory.
const maxCached = 1_000_000

// sumsOf returns the fingerprints of a stored file's rows. A file that is damaged or missing counts as holding nothing.
// So does one that we may not read, unless dedupe is required.
func (d *destination) sumsOf(ctx context.Context, m *catalog.Metadata, file iceberg.DataFile) ([]fingerprint.Sum, error) {
	entry := d.cache.Take(file.FilePath())
	if entry == nil {
		sums, err := d.readSums(ctx, m, file)
		if errors.Is(err, datafile.ErrDamaged) || errors.Is(err, fs.ErrNotExist) || storage.IsPermanent(err) && !d.Config.RequiresDedupe() {
			d.Log.WithError(err).Warn("Cannot check a file for duplicates, so its documents may be stored twice")
			sums = nil
		} else if err != nil {
			return nil, err
		}
		entry = &fingerprint.Entry[struct{}]{Name: file.FilePath(), Sums: sums}
	}
	d.cache.Put(entry)
	return entry.Sums, nil
}

// readSums works them out from the standard columns of a file that has none, as when another engine has rewritten it.
func (d *destination) readSums(ctx context.Context, m *catalog.Metadata, file iceberg.DataFile) ([]fingerprint.Sum, error) {
	stored, err := datafile.ReadFingerprints(ctx, d.table.Storage(), file)
	if err != nil {
		return nil, err
	}
	sums := make([]fingerprint.Sum, 0, len(stored))
	for _, sum := range stored {
		sums = append(sums, fingerprint.Sum(sum))
	}
	if len(sums) > 0 {
		return sums, nil
	}
	var hasher fingerprint.Hasher
	err = datafile.ReadRows(ctx, d.table.Storage(), m, file, func(row table.Row) { sums = append(sums, hasher.Row(row)) })
	return sums, err
}
