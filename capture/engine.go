package capture

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/dsm"
	"source-sqs/internal/sqs/capacity"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

// Options say what to capture, and for how long.
type Options struct {
	// Bindings are the queues, which must all be within the client's reach.
	Bindings []spec.Binding
	// S3 reads the bindings' PayloadBuckets. It may be nil if they have none.
	S3 *s3.Client

	// Drain ends the capture once its queues have nothing left for it.
	Drain bool
	// MaxMessages ends it once exactly so many are deleted. Zero is no limit. The capture fails
	// if, with no commit between them, the sink declines as many (at least ten) or one of them twice.
	MaxMessages int

	// Log takes warnings of faults that are being waited out. Nil logs nothing.
	Log logrus.FieldLogger
	// Streams takes a checkpoint for each document, and Run calls its Export. Nil exports nothing.
	Streams *dsm.Monitor
}

// An Engine is one run of a capture.
type Engine struct {
	sdk     *sqs.Client
	wire    *sqswire.Client
	sink    Sink
	options Options
	limits  capacity.Limits
	queues  []*queue

	budget       *budget
	workspaces   workspaces
	objects      *objects
	quota        *quota
	undeleted    undeleted
	held         atomic.Int64 // messages in all ledgers
	busyQueues   atomic.Int64 // queues with more than one poller
	spooled      atomic.Int64 // responses that wait in the spool
	idlePolls    *semaphore.Weighted
	backlogPolls *semaphore.Weighted
	deleteCalls  *semaphore.Weighted
	otherCalls   *semaphore.Weighted
	warnings     *warnings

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
	if limits.Spool == nil {
		limits.Spool = new(fileSpool)
	}
	e := &Engine{
		sdk:          client,
		sink:         sink,
		options:      options,
		limits:       limits,
		budget:       newBudget(limits.ResponseBytes),
		quota:        newQuota(options.MaxMessages),
		idlePolls:    semaphore.NewWeighted(int64(limits.IdlePolls)),
		backlogPolls: semaphore.NewWeighted(int64(limits.BacklogPolls)),
		deleteCalls:  semaphore.NewWeighted(int64(limits.Deletes)),
		otherCalls:   semaphore.NewWeighted(int64(limits.OtherCalls)),
		warnings:     newWarnings(options.Log),
		failures:     make(chan error, 1),
	}
	for i := range options.Bindings {
		e.queues = append(e.queues, newQueue(e, i))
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
	if e.objects, err = newObjects(e.options, e.limits); err != nil {
		return errors.Join(err, e.sink.Close(ctx))
	}
	if len(e.queues) > e.limits.IdlePolls {
		e.options.Log.Warnf("The limit of %d open files allows long polls of only %d of the %d queues at once, so a message can wait %v: raise it (ulimit -n) to %d",
			capacity.OpenFiles(), e.limits.IdlePolls, len(e.queues), longPoll, 4*len(e.queues))
	}
	t := newTasks(ctx)
	defer t.cancel()

	t.keepers.Go(func() { e.options.Streams.Export(t.exporting) })
	for _, q := range e.queues {
		t.pollers.Go(func() {
			if q.open(t.receiving) {
				t.keepers.Go(func() { q.deleteCommitted(t.calls) })
				t.keepers.Go(func() { q.keepHidden(t.calls) })
				q.receive(t.receiving, t.polls)
			}
		})
	}
	failure := e.awaitEnd(ctx, &t.pollers)
	sinkFailure := e.stop(t)
	return e.verdict(failure, sinkFailure)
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
