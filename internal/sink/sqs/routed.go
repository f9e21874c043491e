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
	destination // without a client or a queue
	route       func(context.Context, *sink.Record) (address, error)
}

// NewRouted is like New, but chooses a queue for each message.
func NewRouted(client *sqs.Client, route Route) sink.Destination {
	sender := sqsapi.NewSender(client)
	return routed{route: func(ctx context.Context, r *sink.Record) (address, error) {
		queueURL, err := route(ctx, r.Message)
		return address{client, sender, queueURL}, err
	}}
}

// A Home returns the client for the queue that a record came from, and that queue's name, URL or ARN.
// It must not return the stored URL, so that what is stored cannot choose the server.
type Home func(*sink.Record) (client *sqs.Client, queue string, err error)

// NewHome sends each message, or else its document, to the queue that it came from.
func NewHome(home Home, documents bool) sink.Destination {
	type origin struct{ queueURL, name string }
	var addresses sync.Map // by origin
	return routed{destination{documents: documents}, func(ctx context.Context, r *sink.Record) (address, error) {
		from := origin{r.QueueURL, r.Name}
		if to, known := addresses.Load(from); known {
			return to.(address), nil
		}
		name := sqsmodel.QueueName(r.QueueURL)
		if r.QueueURL == "" || strings.Contains(name, ":") || sqsmodel.CheckQueue(name) != nil {
			return address{}, reject.New("its _meta.queueUrl names no queue to send it to")
		}
		client, queue, err := home(r)
		if err != nil {
			return address{}, reject.New("%v", err)
		}
		url, err := sqsapi.ResolveTarget(ctx, client, queue)
		if err != nil {
			return address{}, err
		}
		// A binding has a name because another queue has its queue's, and this may be that one.
		if r.Name != "" && !sqsmodel.Match(sqsmodel.Identify(url), sqsmodel.Identify(r.QueueURL)) {
			return address{}, reject.New("its queue is in another account or region than %s: give --config with its binding, or give the sink the URL of the queue that should take it", url)
		}
		to, _ := addresses.LoadOrStore(from, address{client, sqsapi.NewSender(client), url})
		return to.(address), nil
	}}
}

// Check has nothing to check, since the queues are not known in advance.
func (routed) Check(context.Context) error { return nil }

// Write may make its calls in any order, because a batch has at most one record of each FIFO group.
func (d routed) Write(ctx context.Context, batch *sink.Batch) error {
	byQueue := map[address][]*sink.Record{}
	for _, r := range batch.Records {
		to, err := d.route(ctx, r)
		if _, rejected := errors.AsType[*reject.Error](err); rejected {
			r.Fail(err)
			continue
		} else if err != nil {
			return classify(err)
		}
		byQueue[to] = append(byQueue[to], r)
	}
	for to, records := range byQueue {
		sendAll(ctx, destination{to, d.documents}, batch.Subset(records))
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
