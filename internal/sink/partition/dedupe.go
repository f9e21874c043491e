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

// storeUnstored calls store with those of a part's records that its partition does not have, if there are any.
func (l Layout) storeUnstored(ctx context.Context, part Part, store func(Part) error) error {
	if l.Dedupe == nil {
		return store(part)
	}
	records, err := l.Dedupe.Unstored(ctx, part.Path, part.Records)
	if err != nil || len(records) == 0 {
		return err
	}
	return store(Part{Key: part.Key, Batch: part.Subset(records), Skipped: len(part.Records) - len(records)})
}
