package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/capture"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/status"
	"source-sqs/spec"
)

const (
	firstCountAfter = time.Second // sinks that work are open by then, and the engine reads the counts
	countInterval   = 5 * time.Second
)

// countWhileWaiting keeps the queues' counts up to date while the sinks are being opened, until stop is called.
func (p *Pipeline) countWhileWaiting(ctx context.Context, queues []spec.Binding, startup *status.Startup) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var counting sync.WaitGroup
	counting.Go(func() {
		for wait := firstCountAfter; retry.Sleep(ctx, wait); wait = countInterval {
			var lookups errgroup.Group
			lookups.SetLimit(concurrentLookups)
			for _, b := range queues {
				lookups.Go(func() error { return countOnce(ctx, p.clients.queues(b), b.QueueURL, startup) })
			}
			_ = lookups.Wait() // a count that could not be read is shown as unknown or stale
		}
	})
	return func() { cancel(); counting.Wait() }
}

func countOnce(ctx context.Context, client *sqs.Client, url string, startup *status.Startup) error {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	q, err := sqsapi.ReadQueue(ctx, client, url)
	if d := q.Depth(); d != nil {
		startup.SetReading(url, capture.Reading{At: time.Now(), Visible: int64(d.Backlog), InFlight: int64(d.InFlight), Delayed: int64(d.Delayed)})
	}
	return err
}
