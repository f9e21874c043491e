package sqssink

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/document"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// A Route returns the URL of the queue that a message goes to.
type Route func(context.Context, *document.Message) (queueURL string, err error)

type routed struct {
	destination // without a queue
	route       Route
}

// NewRouted is like New, but chooses a queue for each message.
func NewRouted(client *sqs.Client, route Route) sink.Destination {
	return routed{destination{client: client}, route}
}

// Check has nothing to check, since the queues are not known in advance.
func (routed) Check(context.Context) error { return nil }

// Write may make its calls in any order, because a batch has at most one record of each FIFO group.
func (d routed) Write(ctx context.Context, batch *sink.Batch) error {
	byQueue := map[string][]*sink.Record{}
	for _, r := range batch.Records {
		queueURL, err := d.route(ctx, r.Message)
		if err != nil {
			return classify(err)
		}
		byQueue[queueURL] = append(byQueue[queueURL], r)
	}
	for queueURL, records := range byQueue {
		sendAll(ctx, New(d.client, queueURL), batch.Subset(records))
	}
	return nil
}

// sendAll reports failures on the records, since other queues may have stored theirs.
func sendAll(ctx context.Context, queue sink.Destination, batch *sink.Batch) {
	err := queue.Write(ctx, batch)
	if err == nil {
		return
	}
	_, rejected := errors.AsType[*reject.Error](err)
	for _, r := range batch.Records {
		if rejected && len(batch.Records) > 1 { // the rejection does not say which record is the cause
			sendAll(ctx, queue, batch.Subset([]*sink.Record{r}))
		} else {
			r.Fail(err)
		}
	}
}
