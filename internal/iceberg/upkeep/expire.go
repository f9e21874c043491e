package upkeep

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// In the background, snapshots expire once there are this many, or they have waited this long.
const (
	expiryBatch   = 50
	expiryMaxWait = time.Hour
)

// An expirer removes snapshots from the metadata. It deletes no file.
type expirer struct {
	table *snapshot.Table
	now   func() time.Time

	mu   sync.Mutex
	last time.Time
}

// isDue makes no call.
func (e *expirer) isDue(m *catalog.Metadata) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.now()
	planned := planExpiry(m, now)
	return planned.count() >= expiryBatch || len(planned.aged) > 0 && now.Sub(e.last) >= expiryMaxWait
}

func (e *expirer) expire(ctx context.Context) (expiry, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var planned expiry
	_, err := commit(ctx, e.table, uuid.New(), func(_ context.Context, base *catalog.Metadata) (snapshot.Change, error) {
		planned = planExpiry(base, e.now())
		var change snapshot.Change
		for _, s := range slices.Concat(planned.aged, planned.thinned) {
			change.RemoveSnapshots = append(change.RemoveSnapshots, s.ID)
		}
		return change, nil
	})
	if err != nil {
		return expiry{}, err
	}
	e.last = e.now()
	return planned, nil
}
