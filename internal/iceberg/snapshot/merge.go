package snapshot

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
)

const (
	// tierWidth is how many manifests of about the same number of files are worth merging. Each merge moves a file up
	// a tier, so it is rewritten a logarithmic number of times.
	tierWidth = 16
	// maxMergeInputs bounds the manifests that are open at once.
	maxMergeInputs = 128
)

// NeedsMerge reports whether [Change.MergeManifests] would shorten a list. It reads nothing.
func NeedsMerge(manifests []iceberg.ManifestFile) bool {
	return len(mergeGroups(manifests, manifestBytes)) > 0
}

// mergeGroups picks the sets of manifests that should each become one, of at most about fullBytes.
func mergeGroups(manifests []iceberg.ManifestFile, fullBytes int64) (groups [][]iceberg.ManifestFile) {
	type tier struct {
		spec  int32
		level int
	}
	tiers := map[tier][]iceberg.ManifestFile{}
	for _, m := range manifests {
		if m.ManifestContent() != iceberg.ManifestContentData || !hasLiveFiles(m) || m.Length() > fullBytes/2 || len(m.KeyMetadata()) > 0 {
			continue
		}
		key := tier{spec: m.PartitionSpecID()}
		for n := liveCount(m); n >= tierWidth; n /= tierWidth {
			key.level++
		}
		tiers[key] = append(tiers[key], m)
	}

	for _, members := range tiers {
		if len(members) < tierWidth {
			continue
		}
		slices.SortStableFunc(members, byOldestRows)
		for len(members) > 1 {
			n, size := 0, int64(0)
			for n < min(len(members), maxMergeInputs) && size+members[n].Length() <= fullBytes {
				size += members[n].Length()
				n++
			}
			groups = append(groups, members[:n])
			members = members[n:]
		}
	}
	return groups
}

// mergesDue is the groups that the draft should merge before its next attempt. It is content with any merge that still
// fits, since on a busy table there is always more to merge. A change of files waits for one merge at most.
func (c *commit) mergesDue(base *catalog.Metadata, carried []iceberg.ManifestFile, change Change) [][]iceberg.ManifestFile {
	if !change.MergeManifests || len(c.draft.merges) > 0 || c.draft.merged && change.changesFiles() {
		return nil
	}
	groups := slices.DeleteFunc(mergeGroups(carried, c.table.manifestBytes), func(group []iceberg.ManifestFile) bool {
		_, _, writable := specAndSchema(base, group[0].PartitionSpecID())
		return !writable
	})
	if change.changesFiles() {
		return groups[:min(len(groups), 1)]
	}
	return groups
}

func (c *commit) writeMerges(ctx context.Context, base *catalog.Metadata, groups [][]iceberg.ManifestFile) error {
	for _, group := range groups {
		outputs, err := c.writeExisting(ctx, base, group[0].PartitionSpecID(), c.table.inSequence(ctx, group))
		if err != nil {
			return err
		}
		c.draft.merges = append(c.draft.merges, rewrite{inputs: locations(group), outputs: outputs})
		c.draft.merged = true
	}
	return nil
}

func locations(manifests []iceberg.ManifestFile) []string {
	paths := make([]string, len(manifests))
	for i, m := range manifests {
		paths[i] = m.FilePath()
	}
	return paths
}

// A cursor is an open manifest, and its next file.
type cursor struct {
	file File
	next func() (File, error, bool)
}

// inSequence interleaves the files of manifests, which are sorted [byOldestRows], by sequence number.
// It opens each manifest only when its first file may be next.
func (t *Table) inSequence(ctx context.Context, manifests []iceberg.ManifestFile) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		var open []cursor // by the sequence number of their next file
		for unopened := manifests; len(open)+len(unopened) > 0; {
			var c cursor
			if len(unopened) > 0 && (len(open) == 0 || unopened[0].MinSequenceNum() < open[0].file.SequenceNumber) {
				next, stop := iter.Pull2(t.Entries(ctx, unopened[0]))
				defer stop()
				c.next, unopened = next, unopened[1:]
			} else {
				c, open = open[0], open[1:]
				if !yield(c.file, nil) {
					return
				}
			}

			file, err, ok := c.next()
			if err != nil {
				yield(File{}, err)
				return
			}
			if ok {
				at := 0
				for at < len(open) && open[at].file.SequenceNumber < file.SequenceNumber {
					at++
				}
				open = slices.Insert(open, at, cursor{file, c.next})
			}
		}
	}
}
