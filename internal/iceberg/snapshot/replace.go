package snapshot

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
)

// ErrGone means that a file to remove is no longer in the table.
var ErrGone = errors.New("a file to replace is no longer in the table")

// unremoved is the files that no rewrite of the draft leaves out yet.
func (d *draft) unremoved(remove []File) map[fileID]File {
	files := make(map[fileID]File, len(remove))
	for _, f := range remove {
		files[f.id()] = f
	}
	for _, r := range d.removals {
		for _, id := range r.removed {
			delete(files, id)
		}
	}
	return files
}

// writeRemovals rewrites the manifests that hold files to remove, without them.
func (c *commit) writeRemovals(ctx context.Context, base *catalog.Metadata, manifests []iceberg.ManifestFile, remove []File) error {
	wanted := c.draft.unremoved(remove)
	for _, m := range slices.Backward(manifests) { // small files are mostly recent
		if c.draft.searched[m.FilePath()] || !mayHold(m, wanted) {
			continue
		}
		found, others, err := c.table.take(ctx, m, wanted)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			c.draft.searched[m.FilePath()] = true
			continue
		}
		r := rewrite{inputs: []string{m.FilePath()}, removed: found}
		if others {
			if r.outputs, err = c.writeWithout(ctx, base, m, found); err != nil {
				return err
			}
		}
		c.draft.removals = append(c.draft.removals, r)
	}
	if len(wanted) > 0 {
		return ErrGone
	}
	return nil
}

func mayHold(m iceberg.ManifestFile, files map[fileID]File) bool {
	if m.ManifestContent() != iceberg.ManifestContentData || !hasLiveFiles(m) {
		return false
	}
	for _, f := range files {
		if f.SpecID() == m.PartitionSpecID() && m.MinSequenceNum() <= f.SequenceNumber && f.FileSequenceNumber <= m.SequenceNum() {
			return true
		}
	}
	return false
}

// take moves the files that a manifest holds from wanted to found, and reports whether it holds others.
func (t *Table) take(ctx context.Context, m iceberg.ManifestFile, wanted map[fileID]File) (found []fileID, others bool, err error) {
	for file, err := range t.liveFiles(ctx, m, withoutStatistics) {
		if err != nil {
			return nil, false, err
		}
		if _, ok := wanted[file.id()]; ok {
			delete(wanted, file.id())
			found = append(found, file.id())
		} else {
			others = true
		}
	}
	return found, others, nil
}

func (c *commit) writeWithout(ctx context.Context, base *catalog.Metadata, m iceberg.ManifestFile, removed []fileID) ([]iceberg.ManifestFile, error) {
	return c.writeExisting(ctx, base, m.PartitionSpecID(), func(yield func(File, error) bool) {
		for file, err := range c.table.Entries(ctx, m) {
			if err == nil && len(removed) > 0 && file.id() == removed[0] { // they are in the manifest's order
				removed = removed[1:]
			} else if !yield(file, err) {
				return
			}
		}
	})
}
