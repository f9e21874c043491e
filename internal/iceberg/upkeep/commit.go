package upkeep

import (
	"context"
	"time"

	"github.com/google/uuid"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/snapshot"
)

// commitTimeout ends a commit that keeps losing to other writers.
const commitTimeout = 5 * time.Minute

func commit(ctx context.Context, table *snapshot.Table, id uuid.UUID, plan snapshot.Plan) (*catalog.Metadata, error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	return table.Commit(ctx, id, plan)
}
