package partition

import (
	"context"

	"source-sqs/internal/sink"
)

// afterFirstReceives returns the batch with a time that is not before any record's first receive,
// even if our clock is behind that of SQS. Objects are named after that time, and found by it.
func afterFirstReceives(batch *sink.Batch) *sink.Batch {
	batch = batch.Subset(batch.Records)
	for _, r := range batch.Records {
		if r.FirstReceivedAt.After(batch.Time) {
			batch.Time = r.FirstReceivedAt
		}
	}
	return batch
}

// storeUnstored calls store with those of a chunk's records that its partition does not have, if there are any.
func (l Layout) storeUnstored(ctx context.Context, chunk Chunk, store func(Chunk) error) error {
	if err := l.refuseTableAround(ctx, chunk); err != nil {
		return err
	}
	if l.Dedupe == nil {
		return store(chunk)
	}
	records, err := l.Dedupe.Unstored(ctx, chunk.Path, chunk.Records)
	if err != nil || len(records) == 0 {
		return err
	}
	return store(Chunk{Key: chunk.Key, Batch: chunk.Subset(records), Skipped: len(chunk.Records) - len(records)})
}
