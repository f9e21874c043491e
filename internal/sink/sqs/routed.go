package sqssink

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/document"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Route returns the URL of the queue that a message goes to.
type Route func(context.Context, *document.Message) (queueURL string, err error)

type routed struct {
	destination // without a queue
	route       func(context.Context, *sink.Record) (queueURL string, err error)
}

// NewRouted is like New, but chooses a queue for each message.
func NewRouted(client *sqs.Client, route Route) sink.Destination {
	return routed{destination{client: client}, func(ctx context.Context, r *sink.Record) (string, error) { return route(ctx, r.Message) }}
}

// NewHome sends each message, or else its document, to the queue that has the name of the one that it came from.
// It goes by the name alone, so that what is stored cannot choose the server.
func NewHome(client *sqs.Client, documents bool) sink.Destination {
	var urls sync.Map
	find := func(ctx context.Context, r *sink.Record) (string, error) {
		name := sqsmodel.QueueName(r.QueueURL)
		if url, known := urls.Load(name); known {
			return url.(string), nil
		}
		if r.QueueURL == "" || strings.Contains(name, ":") || sqsmodel.CheckQueue(name) != nil {
			return "", reject.New("its _meta.queueUrl names no queue to send it to")
		}
		url, err := sqsapi.Resolve(ctx, client, name)
		if err == nil {
			urls.Store(name, url)
		}
		return url, err
	}
	return routed{destination{client: client, documents: documents}, func(ctx context.Context, r *sink.Record) (string, error) {
		url, err := find(ctx, r)
		// A binding has a name because another queue has its queue's, and this may be that one.
		if err == nil && r.Name != "" && !sqsmodel.Match(sqsmodel.Identify(url), sqsmodel.Identify(r.QueueURL)) {
			return "", reject.New("its queue is in another account or region than %s: give the sink the URL of the queue that should take it", url)
		}
		return url, err
	}}
}

// Check has nothing to check, since the queues are not known in advance.
func (routed) Check(context.Context) error { return nil }

// Write may make its calls in any order, because a batch has at most one record of each FIFO group.
func (d routed) Write(ctx context.Context, batch *sink.Batch) error {
	byQueue := map[string][]*sink.Record{}
	for _, r := range batch.Records {
		queueURL, err := d.route(ctx, r)
		if _, rejected := errors.AsType[*reject.Error](err); rejected {
			r.Fail(err)
			continue
		} else if err != nil {
			return classify(err)
		}
		byQueue[queueURL] = append(byQueue[queueURL], r)
	}
	for queueURL, records := range byQueue {
		sendAll(ctx, destination{d.client, queueURL, d.documents}, batch.Subset(records))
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
