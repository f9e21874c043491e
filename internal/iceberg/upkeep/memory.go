package upkeep

import (
	"context"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/iceberg/catalog"
)

// A rewrite holds a row group and, for each column, the buffers of a page. These figures are measured.
const (
	rewriteBytes       = 12 << 20
	rewriteColumnBytes = 32 << 10
)

// needsRoom reports whether a rewrite takes over a quarter of the memory, and so does not fit beside a capture's batches.
func needsRoom(m *catalog.Metadata, memory capacity.Memory) bool {
	return rewriteBytes+int64(m.LastColumnID)*rewriteColumnBytes > int64(memory)/4
}

// AwaitRoom is for a writer that is about to encode a batch. It waits for a rewrite that needs the memory, but for no
// more than half of the time that ctx has left, so that a slow one makes no write fail.
func (k *Keeper) AwaitRoom(ctx context.Context) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	if k.compactor.room.Acquire(ctx, 1) == nil {
		k.compactor.room.Release(1)
	}
}
