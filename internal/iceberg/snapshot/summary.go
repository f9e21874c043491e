package snapshot

import (
	"maps"
	"strconv"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
)

// ManifestsMergedKey is the entry of a snapshot's summary that counts the manifests that it merged into others.
const ManifestsMergedKey = "manifests-replaced"

type tally struct{ files, records, bytes int64 }

func (t *tally) add(f iceberg.DataFile) {
	t.files++
	t.records += f.Count()
	t.bytes += f.FileSizeBytes()
}

// summarize describes a snapshot with the keys of the Iceberg specification.
func summarize(parent *catalog.Snapshot, change Change, merges []rewrite) map[string]string {
	var added, removed tally
	partitions := map[string]bool{}
	for _, f := range change.Add {
		added.add(f)
		partitions[PartitionKey(f)] = true
	}
	for _, f := range change.Remove {
		removed.add(f)
		partitions[PartitionKey(f)] = true
	}
	var merged int64
	for _, r := range merges {
		merged += int64(len(r.inputs))
	}

	summary := map[string]string{"operation": "replace"}
	maps.Copy(summary, change.Summary)
	if added.files > 0 && removed.files == 0 {
		summary["operation"] = "append"
	}
	for key, n := range map[string]int64{
		"added-data-files":        added.files,
		"added-records":           added.records,
		"added-files-size":        added.bytes,
		"deleted-data-files":      removed.files,
		"deleted-records":         removed.records,
		"removed-files-size":      removed.bytes,
		"changed-partition-count": int64(len(partitions)),
		ManifestsMergedKey:        merged,
	} {
		if n > 0 {
			summary[key] = strconv.FormatInt(n, 10)
		}
	}
	for key, growth := range map[string]int64{
		"total-data-files":       added.files - removed.files,
		"total-records":          added.records - removed.records,
		"total-files-size":       added.bytes - removed.bytes,
		"total-delete-files":     0,
		"total-position-deletes": 0,
		"total-equality-deletes": 0,
	} {
		if before, known := total(parent, key); known && before+growth >= 0 {
			summary[key] = strconv.FormatInt(before+growth, 10)
		}
	}
	return summary
}

func total(s *catalog.Snapshot, key string) (n int64, known bool) {
	if s == nil {
		return 0, true
	}
	n, err := strconv.ParseInt(s.Summary[key], 10, 64)
	return n, err == nil
}
