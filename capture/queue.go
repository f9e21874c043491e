package capture

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/dsm"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

const (
	// shortestLease leaves time for an extension on a queue whose own visibility timeout is shorter.
	shortestLease = 2 * time.Second
	// fallbackVisibility is the visibility timeout to ask for when it cannot be extended later.
	// A crash leaves messages hidden for just as long.
	fallbackVisibility = 5 * time.Minute
)

// A queue is everything that the engine keeps for one binding.
type queue struct {
	engine  *Engine
	number  int // see Item.Binding
	binding spec.Binding
	url     string
	name    string // what stands for it in IDs, logs and metrics
	fifo    bool
	filter  sqsmodel.RoutingFilter
	stages  *stage.Stages
	streams *dsm.Consumer
	log     *queueLog

	firstReceive sync.Once

	sdk         *sqs.Client
	regionName  string
	placeholder bool // see Pending

	inFlight *inFlightSet
	health   queueHealth
	working  sync.WaitGroup // counts the receives that are with the stages' workers
	drops    heldDrops
	pacing   pacing
	removed  context.Context
	remove   context.CancelFunc

	// These are set when the queue starts, before it has other goroutines.
	wire          *sqswire.Client
	region        *region
	shared        *resources
	scaler        pollScaler
	writing       context.Context // cancelled by stopReceiving, but not by a removal
	stopReceiving context.CancelFunc
	visibility    time.Duration // the queue's own timeout

	cannotExtend   atomic.Bool  // sqs:ChangeMessageVisibility is denied
	probingDeletes atomic.Bool  // one batch is retrying a delete that failed permanently
	failedChanges  atomic.Int64 // consecutive calls that failed
	responseSize   atomic.Int64 // that a response with messages is expected to have
	messageSize    atomic.Int64 // the mean in the latest such response
	awaited        awaitedCalls
	documents      documentCounts
	requests       requestCounts
}

func newQueue(e *Engine, number int, binding spec.Binding) (*queue, error) {
	stages, err := e.options.Runner.Bind(binding)
	if err != nil {
		return nil, err
	}
	sdk, err := e.clientOf(binding)
	if err != nil {
		return nil, err
	}
	q := &queue{
		engine:  e,
		number:  number,
		binding: binding,
		url:     binding.QueueURL,
		name:    binding.QueueName(),
		stages:  stages,
		fifo:    sqsmodel.IsFIFO(binding.QueueURL),
		filter:  sqsmodel.NewRoutingFilter(binding.RoutingKeys),
		streams: e.options.Streams.Consumer(binding.QueueURL),
		log:     e.log.forQueue(binding.QueueName()),
	}
	if q.sdk = sdk; sdk != nil { // only Run needs a client
		q.regionName = sdk.Options().Region
	}
	stages.Retry = func(ctx context.Context, attempt int, err error) bool {
		return q.shouldRetry(ctx, actionGetObject, attempt, err)
	}
	q.drops.q = q
	q.inFlight = newInFlightSet(q)
	q.removed, q.remove = context.WithCancel(context.Background())
	return q, nil
}

// run is the whole life of a queue. It polls until the capture stops or the queue is drained or removed,
// and then calls pollingEnded. It goes on extending and deleting until no more messages can commit.
func (q *queue) run(t *tasks, pollingEnded func()) {
	q.writing, q.stopReceiving = context.WithCancel(t.receiving)
	defer q.stopReceiving()
	receiving, endReceiving := context.WithCancel(q.writing)
	defer context.AfterFunc(q.removed, endReceiving)()
	polls, cancelPolls := retry.WithGrace(receiving, stopPollsBy)
	defer cancelPolls()
	calls, cancelCalls := context.WithCancel(t.calls)
	defer cancelCalls()
	q.scaler.shared = q.shared

	var background sync.WaitGroup
	if err := q.checkNamesakes(); err != nil {
		q.giveUp(err)
	} else if q.open(receiving) {
		background.Go(func() { q.deleteCommitted(calls) })
		background.Go(func() { q.manageVisibility(calls) })
		q.poll(receiving, polls)
		q.working.Wait()
	}
	if polls.Err() != nil {
		t.pollsCancelled.Store(true)
	}
	q.drops.close()
	q.pacing.leave()
	pollingEnded()

	select {
	case <-t.sinkClosed.Done():
	case <-q.removed.Done():
		if q.health.final.Load() == nil { // a queue that failed stays in the figures
			defer q.engine.forget(q)
		}
		for retry.Sleep(t.sinkClosed, pollCancelGrace) && q.inFlight.anyAwaitingCommit() {
			q.flushSink()
		}
		defer q.inFlight.discard()
		defer time.AfterFunc(stopCallsBy, cancelCalls).Stop()
	}
	q.inFlight.close() // the background goroutines delete what committed, release the rest, and return
	background.Wait()
	if count := q.inFlight.abandonDeletes(); count > 0 {
		q.log.abandonedDeletes(count)
	}
}

// open reads the queue's visibility timeout, and reports whether it succeeded.
func (q *queue) open(ctx context.Context) bool {
	for attempt := range retry.Attempts(ctx) {
		attributes, err := q.readAttributes(ctx)
		if err == nil {
			q.visibility = max(attributes.Visibility(), shortestLease)
			return true
		}
		if !q.shouldRetry(ctx, actionAttributes, attempt.Number, err) {
			break
		}
	}
	return false
}

// readAttributes reads the queue's attributes, and records its counts.
func (q *queue) readAttributes(ctx context.Context) (sqswire.Attributes, error) {
	q.awaited.attributes.expect(0)
	if err := q.region.other.Acquire(ctx, 1); err != nil {
		return sqswire.Attributes{}, err
	}
	defer q.region.other.Release(1)
	q.requests.attributes.Add(1)
	attributes, err := q.wire.Attributes(ctx, q.url)
	if err == nil {
		q.inFlight.recordReading(attributes)
		q.awaited.attributes.ended(nil)
		q.health.succeeded(actionAttributes)
	}
	return attributes, err
}

// receiveVisibility is the visibility timeout to ask for in a receive.
func (q *queue) receiveVisibility() time.Duration {
	if q.cannotExtend.Load() {
		return max(q.visibility, fallbackVisibility)
	}
	return q.visibility
}
