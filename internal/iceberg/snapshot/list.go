package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

type manifestList struct {
	location  string
	manifests []iceberg.ManifestFile
}

// Manifests lists the manifests of a snapshot, which may be nil. The current snapshot's are read only once.
func (t *Table) Manifests(ctx context.Context, s *catalog.Snapshot) ([]iceberg.ManifestFile, error) {
	if s == nil {
		return nil, nil
	}
	if s.ManifestList == "" {
		return nil, storage.Permanent(errors.New("a snapshot has no manifest list, as in early tables of format version 1; commit to the table with another engine, and expire its old snapshots"))
	}
	t.mu.Lock()
	head := t.head
	t.mu.Unlock()
	if head.location == s.ManifestList {
		return slices.Clone(head.manifests), nil
	}

	content, err := t.files.ReadAll(ctx, s.ManifestList)
	if err != nil {
		return nil, fmt.Errorf("reading a manifest list: %w", err)
	}
	manifests, err := iceberg.ReadManifestList(bytes.NewReader(content))
	if err != nil {
		return nil, unreadable(s.ManifestList, err)
	}
	for i, m := range manifests {
		if manifests[i], err = t.withCounts(ctx, m); err != nil {
			return nil, err
		}
	}
	t.keepIfCurrent(manifestList{s.ManifestList, slices.Clone(manifests)})
	return manifests, nil
}

func (t *Table) keepIfCurrent(list manifestList) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest != nil && t.latest.Current != nil && t.latest.Current.ManifestList == list.location {
		t.head = list
	}
}

// withCounts supplies the counts that format version 1 may leave out and version 2 requires.
func (t *Table) withCounts(ctx context.Context, m iceberg.ManifestFile) (iceberg.ManifestFile, error) {
	if min(m.AddedDataFiles(), m.ExistingDataFiles(), m.DeletedDataFiles()) >= 0 && min(m.AddedRows(), m.ExistingRows(), m.DeletedRows()) >= 0 {
		return m, nil
	}
	files, rows := map[iceberg.ManifestEntryStatus]int32{}, map[iceberg.ManifestEntryStatus]int64{}
	err := t.readManifest(ctx, m, iceberg.NewManifestReader, func(e iceberg.ManifestEntry) bool {
		files[e.Status()]++
		rows[e.Status()] += e.DataFile().Count()
		return true
	})
	if err != nil {
		return nil, err
	}
	return copyOf(m).
		AddedFiles(files[iceberg.EntryStatusADDED]).AddedRows(rows[iceberg.EntryStatusADDED]).
		ExistingFiles(files[iceberg.EntryStatusEXISTING]).ExistingRows(rows[iceberg.EntryStatusEXISTING]).
		DeletedFiles(files[iceberg.EntryStatusDELETED]).DeletedRows(rows[iceberg.EntryStatusDELETED]).
		Build(), nil
}

func copyOf(m iceberg.ManifestFile) *iceberg.ManifestBuilder {
	return iceberg.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).
		AddedFiles(m.AddedDataFiles()).AddedRows(m.AddedRows()).
		ExistingFiles(m.ExistingDataFiles()).ExistingRows(m.ExistingRows()).
		DeletedFiles(m.DeletedDataFiles()).DeletedRows(m.DeletedRows()).
		Partitions(m.Partitions()).KeyMetadata(m.KeyMetadata())
}

// listOf gives new manifests their snapshot's sequence number, and lists them with those that it carries over.
// The oldest rows come first, since simple readers return rows in the order of the list.
func listOf(carried, created []iceberg.ManifestFile, sequenceNumber int64) []iceberg.ManifestFile {
	list := slices.Clone(carried)
	for _, m := range created {
		oldest := m.MinSequenceNum()
		if oldest == unassigned {
			oldest = sequenceNumber
		}
		list = append(list, copyOf(m).SequenceNum(sequenceNumber, oldest).Build())
	}
	slices.SortStableFunc(list, byOldestRows)
	return list
}

func byOldestRows(a, b iceberg.ManifestFile) int {
	return cmp.Compare(a.MinSequenceNum(), b.MinSequenceNum())
}

func (c *commit) writeList(ctx context.Context, s *catalog.Snapshot, manifests []iceberg.ManifestFile) error {
	var content bytes.Buffer
	if err := iceberg.WriteManifestList(catalog.WrittenFormat, &content, s.ID, s.ParentID, &s.SequenceNumber, 0, manifests); err != nil {
		return storage.Permanent(fmt.Errorf("encoding a manifest list: %w", err))
	}
	return c.put(ctx, s.ManifestList, content.Bytes())
}
