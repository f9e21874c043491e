package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/storage"
)

// A Change is what one commit does.
type Change struct {
	// Add is new data files.
	Add []iceberg.DataFile
	// Remove is data files, as [Table.Files] returned them, whose rows Add holds. Each of Add takes their highest
	// sequence number in its partition. The plan must check that no delete file applies to them.
	Remove []File
	// MergeManifests merges small manifests, if [NeedsMerge].
	MergeManifests bool
	// Summary is more entries for the summary of its snapshot.
	Summary map[string]string
	// Update is any other changes. Its Snapshot is filled in.
	catalog.Update
}

func (c Change) changesFiles() bool { return len(c.Add)+len(c.Remove) > 0 }

func (c Change) changesMetadata() bool {
	return c.Schema != nil || len(c.Properties)+len(c.RemoveSnapshots) > 0
}

// A fileID tells a file from one that was added at the same path after it was removed.
type fileID struct {
	path           string
	sequenceNumber int64
}

func (f File) id() fileID { return fileID{f.FilePath(), f.SequenceNumber} }

// fileIDs lists the files that are added, and then those that are removed.
func (c Change) fileIDs() []fileID {
	ids := make([]fileID, 0, len(c.Add)+len(c.Remove))
	for _, f := range c.Add {
		ids = append(ids, fileID{f.FilePath(), unassigned})
	}
	for _, f := range c.Remove {
		ids = append(ids, f.id())
	}
	return ids
}

func (c Change) check() error {
	seen := map[string]bool{}
	for _, id := range c.fileIDs() {
		path := storage.Canonical(id.path)
		if seen[path] {
			return storage.Permanent(errors.New("a commit names the same data file twice"))
		}
		seen[path] = true
	}
	return nil
}

// A draft is the manifests that were written for a change. They name their snapshot's ID, which is the same in every
// attempt, and inherit its sequence number, so any attempt can use them.
type draft struct {
	files    []fileID
	changed  []iceberg.ManifestFile // of the added and the removed files
	removals []rewrite
	searched map[string]bool // manifests that hold none of the removed files
	merges   []rewrite
	merged   bool // merges were written, though they may since have become useless
}

// A rewrite is manifests that can take the place of others, for as long as all of those are in the table.
type rewrite struct {
	inputs  []string
	outputs []iceberg.ManifestFile
	removed []fileID
}

// rebase drops the rewrites that no longer fit the table's manifests, and returns the manifests that it leaves as they are.
func (d *draft) rebase(manifests []iceberg.ManifestFile) []iceberg.ManifestFile {
	carried := make(map[string]bool, len(manifests))
	for _, m := range manifests {
		carried[m.FilePath()] = hasLiveFiles(m)
	}
	fitting := func(rewrites []rewrite) (kept []rewrite) {
		for _, r := range rewrites {
			if slices.ContainsFunc(r.inputs, func(input string) bool { return !carried[input] }) {
				continue
			}
			for _, input := range r.inputs {
				carried[input] = false
			}
			kept = append(kept, r)
		}
		return kept
	}
	d.removals = fitting(d.removals)
	d.merges = fitting(d.merges)
	return slices.DeleteFunc(slices.Clone(manifests), func(m iceberg.ManifestFile) bool { return !carried[m.FilePath()] })
}

func (d *draft) manifests() []iceberg.ManifestFile {
	var manifests []iceberg.ManifestFile
	for _, r := range slices.Concat(d.removals, d.merges) {
		manifests = append(manifests, r.outputs...)
	}
	return append(manifests, d.changed...)
}

// writeChanged stores the entries of the added and the removed files, unless an earlier attempt did.
func (c *commit) writeChanged(ctx context.Context, base *catalog.Metadata, change Change) error {
	if c.draft.changed != nil {
		return nil
	}
	writers := map[int32]*manifestWriter{}
	write := func(as entryStatus, file File) (err error) {
		spec := file.SpecID()
		if writers[spec] == nil {
			if writers[spec], err = c.newManifestWriter(base, spec); err != nil {
				return err
			}
		}
		return writers[spec].write(ctx, as, file)
	}

	highest, inPartition := int64(unassigned), map[string]int64{}
	for _, file := range change.Remove {
		key := PartitionKey(file.DataFile)
		highest, inPartition[key] = max(highest, file.SequenceNumber), max(inPartition[key], file.SequenceNumber)
		if err := write((*iceberg.ManifestWriter).Delete, file); err != nil {
			return fmt.Errorf("removing a file: %w", err)
		}
	}
	for _, file := range change.Add {
		// Another partition's number would move the file past later files of its own.
		sequenceNumber, replaces := inPartition[PartitionKey(file)]
		if !replaces {
			sequenceNumber = highest
		}
		if err := write((*iceberg.ManifestWriter).Add, File{DataFile: file, SequenceNumber: sequenceNumber}); err != nil {
			return fmt.Errorf("adding a file: %w", err)
		}
	}

	var changed []iceberg.ManifestFile
	for _, spec := range slices.Sorted(maps.Keys(writers)) {
		if err := writers[spec].flush(ctx); err != nil {
			return err
		}
		changed = append(changed, writers[spec].stored...)
	}
	c.draft.changed = changed
	return nil
}
