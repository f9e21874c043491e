package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"source-sqs/internal/secret"
)

// errTopicUnsettled wraps no Kafka error, so that it is never taken for a missing topic.
var errTopicUnsettled = errors.New("a broker does not know a topic or partition that the cluster lists, as when it has just started or the topic is new")

// A producer sends records, and finds the result of each.
type producer struct {
	clients     *clientPool
	topics      topicCache
	secretFiles *secret.Files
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
	p.secretFiles.Do(ctx, func() (refused bool) {
		latest := p.produceOnce(ctx, records)
		for _, r := range records {
			delete(failed, r)
		}
		maps.Copy(failed, latest)
		records = slices.DeleteFunc(slices.Clone(records), func(r *kgo.Record) bool { return !refusesUser(failed[r]) })
		return len(records) > 0
	})
	return failed
}

func (p *producer) produceOnce(ctx context.Context, records []*kgo.Record) failures {
	clients := p.clients.acquire()
	defer p.clients.release(clients)

	failed := failures{}
	unusable, err := p.topics.lookUpNew(ctx, clients.shared, records)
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

	clients.produce(ctx, records, failed)
	if unknown := slices.DeleteFunc(records, func(r *kgo.Record) bool { return !topicIsMissing(failed[r]) }); len(unknown) > 0 {
		p.recheck(ctx, clients, unknown, failed)
	}
	return failed
}

// recheck updates the failures of records whose topic a broker did not know. Only the metadata says that one is missing.
func (p *producer) recheck(ctx context.Context, clients *clientPair, records []*kgo.Record, failed failures) {
	for _, r := range records {
		p.topics.forget(r.Topic)
	}
	unusable, err := p.topics.lookUpNew(ctx, clients.shared, records)
	err = cmp.Or(p.clients.replace(clients), err)
	for _, r := range records {
		failed[r] = cmp.Or(err, unusable[r.Topic], errTopicUnsettled)
	}
}

// lookUp returns the errors of those topics that cannot be written to.
func (p *producer) lookUp(ctx context.Context, topics []string) (unusable map[string]error, err error) {
	clients := p.clients.acquire()
	defer p.clients.release(clients)
	p.secretFiles.Do(ctx, func() (refused bool) {
		unusable, err = p.topics.lookUp(ctx, clients.shared, topics)
		return refusesUser(err)
	})
	return unusable, err
}

// produce sends the records, and singles out any that a broker refuses.
func (c *clientPair) produce(ctx context.Context, records []*kgo.Record, failed failures) {
	suspects := send(ctx, c.shared, records, failed)
	if len(suspects) == 0 {
		return
	}
	if err := c.exclusiveLock.Acquire(ctx, 1); err != nil {
		failed.setAll(suspects, err)
		return
	}
	defer c.exclusiveLock.Release(1)
	c.bisect(ctx, suspects, failed)
}

// bisect sends ever smaller groups of the records, until each is stored or has been refused alone.
func (c *clientPair) bisect(ctx context.Context, records []*kgo.Record, failed failures) {
	for half := range slices.Chunk(records, (len(records)+1)/2) {
		if suspects := send(ctx, c.exclusive, half, failed); len(suspects) > 0 && len(half) > 1 {
			c.bisect(ctx, suspects, failed)
		}
	}
}

// send updates failed with the results of one attempt. It returns the records that may be the cause of their failure.
func send(ctx context.Context, client *kgo.Client, records []*kgo.Record, failed failures) (suspects []*kgo.Record) {
	for _, result := range client.ProduceSync(ctx, records...) {
		if result.Err == nil {
			delete(failed, result.Record)
		} else {
			failed[result.Record] = result.Err
		}
	}
	for _, r := range records {
		if causedByRecord(failed[r]) {
			suspects = append(suspects, r)
		}
	}
	return suspects
}
