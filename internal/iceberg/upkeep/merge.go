package upkeep

import (
	"context"
	"strconv"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

const (
	maxManifests = 24
	// mergeCheckInterval is the number of snapshots between two counts of the manifests.
	mergeCheckInterval = 5
)

// A merger keeps the manifest list short, since every commit writes it and every query reads it.
type merger struct {
	table *snapshot.Table

	mu      sync.Mutex
	checked int64 // the sequence number at the last count
}

// isDue makes no call.
func (m *merger) isDue(current *catalog.Metadata) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return current.LastSequenceNumber >= m.checked+mergeCheckInterval
}

// merge goes on while it shortens the list, since merged manifests may in turn be enough to merge.
func (m *merger) merge(ctx context.Context) (Report, error) {
	var report Report
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		current := m.table.Latest()
		manifests, err := m.table.Manifests(ctx, current.Current)
		if err != nil {
			return report, err
		}
		if m.checked = current.LastSequenceNumber; !isLong(manifests) {
			return report, nil
		}
		id := uuid.New()
		result, err := commit(ctx, m.table, id, func(ctx context.Context, base *catalog.Metadata) (snapshot.Change, error) {
			manifests, err := m.table.Manifests(ctx, base.Current) // a replica may have merged them
			return snapshot.Change{MergeManifests: isLong(manifests)}, err
		})
		if err != nil || result.Current == nil || result.Current.ID != snapshot.IDOf(id) {
			return report, err
		}
		merged, _ := strconv.ParseInt(result.Current.Summary[snapshot.ManifestsMergedKey], 10, 64)
		if report.ManifestsMerged += merged; result.LastSequenceNumber > current.LastSequenceNumber+1 {
			return report, nil // with others committing, there would always be more
		}
	}
}

func isLong(manifests []iceberg.ManifestFile) bool {
	return len(manifests) > maxManifests && snapshot.NeedsMerge(manifests)
}
