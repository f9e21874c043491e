package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

// unassigned stands for a sequence number or a count that is not recorded.
const unassigned = -1

// A File is a data file or a delete file, and when it joined the table.
type File struct {
	iceberg.DataFile
	SequenceNumber     int64 // of its rows, which decides the deletes that apply to them
	FileSequenceNumber int64 // of the commit that added it, or -1 if an early writer did not record that
	SnapshotID         int64 // of the commit that added it
}

// A Filter selects files. Its zero value selects every data file.
type Filter struct {
	After   int64 // if positive, only files that were added after this sequence number
	Deletes bool  // delete files instead of data files
}

func (f Filter) selectsManifest(m iceberg.ManifestFile) bool {
	return hasLiveFiles(m) &&
		f.Deletes == (m.ManifestContent() == iceberg.ManifestContentDeletes) &&
		(f.After <= 0 || m.SequenceNum() > f.After)
}

func (f Filter) selectsFile(file File) bool {
	return f.After <= 0 || file.FileSequenceNumber > f.After || file.FileSequenceNumber == unassigned
}

// Files streams the live files of a snapshot, which may be nil. An error ends the sequence.
func (t *Table) Files(ctx context.Context, s *catalog.Snapshot, filter Filter) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		manifests, err := t.Manifests(ctx, s)
		if err != nil {
			yield(File{}, err)
			return
		}
		for _, m := range manifests {
			if !filter.selectsManifest(m) {
				continue
			}
			for file, err := range t.Entries(ctx, m) {
				if err != nil {
					yield(File{}, err)
					return
				}
				if filter.selectsFile(file) && !yield(file, nil) {
					return
				}
			}
		}
	}
}

// Entries streams the live files of a manifest. An error ends the sequence.
func (t *Table) Entries(ctx context.Context, m iceberg.ManifestFile) iter.Seq2[File, error] {
	return t.liveFiles(ctx, m, iceberg.NewManifestReader)
}

type openManifest func(iceberg.ManifestFile, io.Reader) (*iceberg.ManifestReader, error)

// withoutStatistics is much faster for a wide table, but its files cannot be written to another manifest.
func withoutStatistics(m iceberg.ManifestFile, r io.Reader) (*iceberg.ManifestReader, error) {
	return iceberg.NewManifestReaderWithProjection(m, r, iceberg.ManifestEntryProjection{})
}

func (t *Table) liveFiles(ctx context.Context, m iceberg.ManifestFile, open openManifest) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		err := t.readManifest(ctx, m, open, func(e iceberg.ManifestEntry) bool {
			return e.Status() == iceberg.EntryStatusDELETED || yield(fileOf(e), nil)
		})
		if err != nil {
			yield(File{}, err)
		}
	}
}

// readManifest passes every entry to visit, until that returns false.
func (t *Table) readManifest(ctx context.Context, m iceberg.ManifestFile, open openManifest, visit func(iceberg.ManifestEntry) bool) error {
	content, err := t.files.ReadAll(ctx, m.FilePath())
	if err != nil {
		return fmt.Errorf("reading a manifest: %w", err)
	}
	reader, err := open(m, bytes.NewReader(content))
	if err != nil {
		return unreadable(m.FilePath(), err)
	}
	defer func() { _ = reader.Close() }()

	for live := 0; ctx.Err() == nil; {
		entry, err := reader.ReadEntry()
		switch {
		case errors.Is(err, io.EOF) && live < liveCount(m):
			// Avro has no end marker, and a rewrite would drop the missing files from the table.
			return unreadable(m.FilePath(), fmt.Errorf("it has %d of its %d files", live, liveCount(m)))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return unreadable(m.FilePath(), err)
		}
		if entry.Status() != iceberg.EntryStatusDELETED {
			live++
		}
		if !visit(entry) {
			return nil
		}
	}
	return ctx.Err()
}

func unreadable(location string, err error) error {
	return storage.Permanent(fmt.Errorf("%q is damaged or is not Iceberg metadata; restore it, or roll the table back: %w", location, err))
}

func fileOf(e iceberg.ManifestEntry) File {
	file := File{DataFile: e.DataFile(), SequenceNumber: e.SequenceNum(), FileSequenceNumber: unassigned, SnapshotID: e.SnapshotID()}
	if n := e.FileSequenceNum(); n != nil {
		file.FileSequenceNumber = *n
	}
	return file
}

// entry spells out what the file may have inherited from its manifest. The writer sets the status.
func (f File) entry() iceberg.ManifestEntry {
	b := iceberg.NewManifestEntryBuilder(iceberg.EntryStatusEXISTING, &f.SnapshotID, f.DataFile).SequenceNum(f.SequenceNumber)
	if f.FileSequenceNumber != unassigned {
		b.FileSequenceNum(f.FileSequenceNumber)
	}
	return b.Build()
}

func hasLiveFiles(m iceberg.ManifestFile) bool { return m.HasAddedFiles() || m.HasExistingFiles() }

func liveCount(m iceberg.ManifestFile) int {
	return int(max(m.AddedDataFiles(), 0)) + int(max(m.ExistingDataFiles(), 0))
}
