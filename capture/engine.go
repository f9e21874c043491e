// Package capture moves messages from SQS queues into a [Sink], and deletes each
// only once the sink says that its document is durable.
//
// A message is received by a poller (poll.go), entered in its queue's ledger
// (ledger.go), perhaps unwrapped (unwrap.go), and written to the sink (deliver.go).
// It is kept hidden (visibility.go) until it is settled (lease.go) and deleted (delete.go).
package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/dsm"
	"source-sqs/internal/fault"
	"source-sqs/internal/sqswire"
	"source-sqs/spec"
)

// A stop has ten seconds. These are its deadlines, each counted from its start.
const (
	stopPollsBy = 1 * time.Second // a cancelled poll can still take messages, so those under way may finish
	stopSinkBy  = 5 * time.Second
	stopCallsBy = 9 * time.Second
)

// abandonedPollLife is how long a server gets to notice that a poll was cancelled.
// Until it does, that poll would take the very messages that a stop releases.
const abandonedPollLife = 300 * time.Millisecond

// Options say what to capture, and for how long.
type Options struct {
	Bindings []spec.Binding
	// S3 reads the bindings' PayloadBuckets. It may be nil if they have none.
	S3 *s3.Client

	// Drain ends the capture once its queues have nothing left for it.
	Drain bool
	// MaxMessages ends it once exactly so many are deleted. Zero is no limit.
	MaxMessages int

	Log     logrus.FieldLogger // nil logs nothing
	Streams *dsm.Monitor       // exported from while Run lasts; nil measures for nobody
}

// An Engine is one run of a capture.
type Engine struct {
	sdk     *sqs.Client
	wire    *sqswire.Client
	sink    Sink
	options Options
	limits  sqswire.Limits
	queues  []*queue

	budget          *budget
	workspaces      workspaces
	objects         *objects
	quota           *quota
	undeleted       undeleted
	held            atomic.Int64 // messages in all ledgers
	busyQueues      atomic.Int64 // queues with more than one poller
	deleteCalls     *semaphore.Weighted
	visibilityCalls *semaphore.Weighted
	warnings        *warnings

	failures chan error // holds the first
}

// New prepares a capture. It uses the client's credentials, endpoint and
// transport, but not its middleware or its retryer.
func New(client *sqs.Client, sink Sink, options Options) *Engine {
	if options.Log == nil {
		options.Log = &logrus.Logger{Out: io.Discard}
	}
	if options.Streams == nil {
		options.Streams = dsm.New(dsm.Options{})
	}
	limits := limitsFor(sink)
	e := &Engine{
		sdk:             client,
		sink:            sink,
		options:         options,
		limits:          limits,
		budget:          newBudget(limits.ResponseBytes),
		quota:           newQuota(options.MaxMessages),
		deleteCalls:     semaphore.NewWeighted(maxDeleteCalls),
		visibilityCalls: semaphore.NewWeighted(maxVisibilityCalls),
		warnings:        newWarnings(options.Log),
		failures:        make(chan error, 1),
	}
	for i, binding := range options.Bindings {
		e.queues = append(e.queues, newQueue(e, i, binding))
	}
	return e
}

// Run captures until ctx ends, the sink is done, a lasting fault occurs, or Drain
// or MaxMessages is satisfied. Passing faults are waited out. It then stops within
// ten seconds and closes the sink. The end of ctx is no error. Call it once.
func (e *Engine) Run(ctx context.Context) (err error) {
	if e.wire, err = sqswire.New(ctx, e.sdk); err != nil {
		return errors.Join(err, e.sink.Close(ctx))
	}
	if e.objects, err = newObjects(e.options, e.budget); err != nil {
		return errors.Join(err, e.sink.Close(ctx))
	}
	receiving, stopReceiving := context.WithCancel(ctx)
	polls, cancelPolls := fault.Outlive(receiving, stopPollsBy)
	defer cancelPolls()
	closing, cancelClosing := fault.Outlive(receiving, stopSinkBy)
	defer cancelClosing()
	calls, cancelCalls := fault.Outlive(receiving, stopCallsBy)
	defer cancelCalls()

	exporting, stopExporting := context.WithCancel(calls)
	defer stopExporting()

	var pollers, keepers sync.WaitGroup
	keepers.Go(func() { e.options.Streams.Export(exporting) })
	for _, q := range e.queues {
		pollers.Go(func() {
			if q.open(receiving) {
				keepers.Go(func() { q.deleteCommitted(calls) })
				keepers.Go(func() { q.keepHidden(calls) })
				q.receive(receiving, polls)
			}
		})
	}
	failure := e.awaitEnd(ctx, &pollers)

	stopReceiving()
	pollers.Wait()
	pollsForgotten := time.After(0)
	if polls.Err() != nil {
		pollsForgotten = time.After(abandonedPollLife)
	}
	sinkFailure := e.sink.Close(closing) // commits what it can
	stopExporting()
	<-pollsForgotten
	for _, q := range e.queues {
		q.ledger.close() // the keepers delete what committed, release the rest, and return
	}
	keepers.Wait()

	return e.verdict(sinkFailure, failure)
}

// awaitEnd returns when the capture should stop, with the failure if that is why.
func (e *Engine) awaitEnd(ctx context.Context, pollers *sync.WaitGroup) error {
	drained := make(chan struct{})
	if e.options.Drain {
		go func() { pollers.Wait(); close(drained) }()
	}
	select {
	case failure := <-e.failures:
		return failure
	case <-ctx.Done():
	case <-e.sink.Done():
	case <-e.quota.met:
	case <-drained:
	}
	return nil
}

// fail ends the capture. The first failure is the one reported.
func (e *Engine) fail(err error) {
	select {
	case e.failures <- err:
	default:
	}
}

// verdict picks the one error that says best why the capture did not go well.
func (e *Engine) verdict(sinkFailure, failure error) error {
	if failure == nil && len(e.failures) > 0 {
		failure = <-e.failures
	}
	switch held := e.held.Load(); {
	case failure != nil:
		return failure
	case sinkFailure != nil:
		return sinkFailure
	case held > 0:
		e.options.Log.Warnf("SQS did not answer in time: %d messages were neither deleted nor released, and will be delivered again", held)
	}
	for _, q := range e.queues {
		if count, reason := q.ledger.failed(); count > 0 {
			return fmt.Errorf("%d of the messages in %s could not be captured, and are still there: %w", count, q.url, reason)
		}
	}
	return nil
}
