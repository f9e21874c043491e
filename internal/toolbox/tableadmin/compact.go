package tableadmin

import (
	"context"
	"fmt"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/upkeep"
	"source-sqs/internal/logging"
)

// A Compaction is what one run of upkeep did.
type Compaction struct {
	FilesCompacted   int64 `json:"filesCompacted"`
	FilesWritten     int64 `json:"filesWritten"` // in their place
	ManifestsMerged  int64 `json:"manifestsMerged"`
	SnapshotsExpired int64 `json:"snapshotsExpired"`
	FilesDeleted     int64 `json:"filesDeleted"`
	FilesUnreadable  int64 `json:"filesUnreadable"` // and so left as they are
}

// Compact runs upkeep to its end. After an error, the result is what it had done until then.
func Compact(ctx context.Context, t *snapshot.Table, log logrus.FieldLogger) (Compaction, error) {
	if err := t.Catalog().Check(ctx); err != nil { // a store that cannot commit safely would lose a running capture's rows
		return Compaction{}, err
	}
	r, err := upkeep.New(t, upkeep.Options{Log: log, AlwaysSweep: true}).Once(ctx)
	if err == nil && r.FilesUnreadable > 0 {
		err = fmt.Errorf("%s could not be read, and so not compacted: see the log", logging.Count(r.FilesUnreadable, "data file"))
	}
	return Compaction{r.FilesRewritten, r.FilesWritten, r.ManifestsMerged, r.SnapshotsExpired, r.FilesDeleted, r.FilesUnreadable}, err
}
