// Package kafka produces documents, or the bodies of messages, to Kafka topics.
package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"source-sqs/internal/object/template"
	"source-sqs/internal/reject"
	"source-sqs/internal/secret"
	"source-sqs/internal/sink"
)

// Options are a Destination's settings other than its URL.
type Options struct {
	Username, Password string
	// SecretFiles, if set, may have newer ones.
	SecretFiles *secret.Files
	// Raw sends each message's body in place of its document.
	Raw bool
	// Queues are the names of the sources. Check looks for the topic of each.
	Queues []string
}

// A Destination is a topic, or the topics of a template.
type Destination struct {
	url      URL
	options  Options
	producer *producer
}

var _ sink.Destination = (*Destination)(nil)

// New returns a Destination. It connects when it is first used.
func New(u URL, options Options) (*Destination, error) {
	settings, err := clientOptions(u, options)
	if err != nil {
		return nil, err
	}
	clients, err := newClientPool(settings)
	if err != nil {
		return nil, err
	}
	return &Destination{url: u, options: options, producer: &producer{clients: clients, secretFiles: options.SecretFiles}}, nil
}

// Traits implements [sink.Destination].
func (d *Destination) Traits() sink.Traits {
	return sink.Traits{
		Kind: "kafka", Target: d.url.Topic,
		FlushBytes: 1 << 20, FlushAge: 50 * time.Millisecond, MaxBytes: 4 << 20, Writers: 4,
		Partial: true, Forwards: d.options.Raw, NeedsMessage: !d.options.Raw,
		UncheckedWrites: true, // not every broker says what a user may do
	}
}

// Check signs in, and looks up the topics that can be named without a message.
func (d *Destination) Check(ctx context.Context) error {
	var topics []string
	switch names := d.url.topics; {
	case names.Constant():
		topics = append(topics, d.url.Topic)
	case !names.HasFields():
		for _, queue := range d.options.Queues {
			topics = append(topics, names.Fill(template.Values{Queue: queue, Time: time.Now()}))
		}
	}
	unusable, err := d.producer.lookUp(ctx, topics)
	if err != nil {
		return explainConnection(err)
	}
	for _, topic := range topics {
		if err := unusable[topic]; err != nil {
			return explain(err, topic)
		}
	}
	return nil
}

// Write implements [sink.Destination].
func (d *Destination) Write(ctx context.Context, batch *sink.Batch) error {
	// The client does not interrupt a request that is in flight. So it gets copies, and may finish after Write returns.
	records := d.encode(batch)
	done := make(chan failures, 1)
	go func() { done <- d.producer.produce(ctx, records) }()

	select {
	case <-ctx.Done():
		return ctx.Err()
	case failed := <-done:
		for i, record := range records {
			if err := failed[record]; err != nil {
				batch.Records[i].Fail(d.classify(err, record.Topic))
			}
		}
		return failureOfAll(batch.Records)
	}
}

// failureOfAll returns the first record's failure if the destination neither stored nor rejected any record.
func failureOfAll(records []*sink.Record) error {
	if slices.ContainsFunc(records, func(r *sink.Record) bool {
		_, rejected := errors.AsType[*reject.Error](r.Failure())
		return rejected || r.Failure() == nil
	}) {
		return nil
	}
	return records[0].Failure()
}

// Close implements [sink.Destination].
func (d *Destination) Close() error {
	d.producer.clients.close()
	return nil
}
