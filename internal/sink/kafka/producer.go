package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"
)

// maxRecordBytes is the client's limit on one record, before compression. A topic's own limit is usually lower.
const maxRecordBytes = 16 << 20

// A producer sends records, and finds the result of each.
//
// When a broker refuses a batch because of one record, the client fails all that it holds for that partition,
// whichever write they came from. So those records are sent again through a client that one write has to itself.
type producer struct {
	shared *kgo.Client // its batches fit a broker's default limit
	topics *topicCache

	exclusive     *kgo.Client // it also takes the records that are too large for the shared client
	exclusiveLock *semaphore.Weighted
}

func newProducer(options []kgo.Opt) (*producer, error) {
	shared, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	exclusive, err := kgo.NewClient(append(options, kgo.ProducerBatchMaxBytes(maxRecordBytes))...)
	if err != nil {
		shared.Close()
		return nil, err
	}
	return &producer{shared: shared, topics: &topicCache{client: shared}, exclusive: exclusive, exclusiveLock: semaphore.NewWeighted(1)}, nil
}

// failures are the errors of the records that were not stored.
type failures map[*kgo.Record]error

func (f failures) setAll(records []*kgo.Record, err error) {
	for _, r := range records {
		f[r] = err
	}
}

// produce sends the records. An error for which [causedByRecord] is true is about that very record.
func (p *producer) produce(ctx context.Context, records []*kgo.Record) failures {
	failed := failures{}
	unusable, err := p.topics.lookUpNew(ctx, records)
	if err != nil {
		failed.setAll(records, err)
		return failed
	}
	records = slices.DeleteFunc(slices.Clone(records), func(r *kgo.Record) bool {
		if err := unusable[r.Topic]; err != nil {
			failed[r] = err
		}
		return failed[r] != nil
	})

	suspects := p.send(ctx, p.shared, records, failed)
	if len(suspects) == 0 {
		return failed
	}
	if err := p.exclusiveLock.Acquire(ctx, 1); err != nil {
		failed.setAll(suspects, err)
		return failed
	}
	defer p.exclusiveLock.Release(1)
	p.bisect(ctx, suspects, failed)
	return failed
}

// bisect sends ever smaller groups of the records, until each is stored or has been refused alone.
func (p *producer) bisect(ctx context.Context, records []*kgo.Record, failed failures) {
	for half := range slices.Chunk(records, (len(records)+1)/2) {
		if suspects := p.send(ctx, p.exclusive, half, failed); len(suspects) > 0 && len(half) > 1 {
			p.bisect(ctx, suspects, failed)
		}
	}
}

// send updates failed with the results of one attempt. It returns the records that may be the cause of their failure.
func (p *producer) send(ctx context.Context, client *kgo.Client, records []*kgo.Record, failed failures) (suspects []*kgo.Record) {
	for _, result := range client.ProduceSync(ctx, records...) {
		if result.Err == nil {
			delete(failed, result.Record)
		} else {
			failed[result.Record] = result.Err
		}
	}
	for _, r := range records {
		switch err := failed[r]; {
		case err == nil:
		case causedByRecord(err):
			suspects = append(suspects, r)
		case topicIsMissing(err) && p.topics.forget(r.Topic):
			// If the topic is created again it has a new ID, which a client learns only after a purge.
			p.shared.PurgeTopicsFromProducing(r.Topic)
			p.exclusive.PurgeTopicsFromProducing(r.Topic)
		}
	}
	return suspects
}

func (p *producer) close() {
	p.shared.Close()
	p.exclusive.Close()
}
