package capture

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/dsm"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

var errStopping = errors.New("the capture is stopping")

// Options say what to capture, and for how long.
type Options struct {
	// Bindings are the queues to start with.
	Bindings []spec.Binding
	// ClientFor, if set, takes the place of the one client. It returns the client for a binding's region
	// and role, and the same one for bindings that share them. The limits are divided among the regions.
	ClientFor func(spec.Binding) *sqs.Client
	// Pending are queues that join the capture once they are found.
	Pending []Pending
	// ExpectedPools keeps memory for queues that are added later. It is how many combinations of a region
	// and a set of sinks there may come to be. Queues that differ in those do not hold each other up.
	ExpectedPools int
	// S3 reads the bindings' PayloadBuckets. It may be nil if they have none.
	S3 *s3.Client
	// Runner, if set, takes the place of the one that is made from S3. It has what several sinks, dead letters and masks need.
	Runner *stage.Runner

	// Drain ends the capture once its queues have nothing left for it.
	Drain bool
	// MaxMessages ends the capture once exactly so many messages are deleted. Zero means no limit.
	// The capture fails if, with no commit in between, the sink declines that many messages
	// (at least ten), or the same message twice.
	MaxMessages int
	// Selection, if set, makes a drain take only some of the messages. It needs Drain.
	Selection *Selection
	// IsolateQueues keeps the capture running when one queue has a permanent error, such as being
	// deleted or denied. The error is logged and shown in [QueueStats], and the call is retried.
	// A drain gives up on that queue, and returns its error once the others are done.
	IsolateQueues bool
	// Watched keeps one request for counts going every few seconds even when all queues are idle, so that
	// [Engine.Stats] shows promptly that SQS has stopped answering.
	Watched bool
	// Limits, if set, replace those that suit the memory and open files of the process.
	Limits *capacity.Limits
	// VectorMD5 checks large bodies with vector instructions. Leave it unset in a testing/synctest
	// bubble, since the library that does so shares channels across the whole process.
	VectorMD5 bool

	// Log receives warnings about errors that are being retried. Nil logs nothing.
	Log logrus.FieldLogger
	// Streams receives a checkpoint for each message, and Run calls its Export. Nil exports nothing.
	Streams *dsm.Monitor
}

// An Engine is one run of a capture.
type Engine struct {
	sdk     *sqs.Client
	sink    Sink
	options Options

	log       *engineLog
	quota     *quota
	undeleted undeleted
	vector    *sqswire.VectorMD5 // nil unless the options ask for it
	failures  chan error         // holds the first
	drained   chan struct{}      // closed when a drain has no queue left to poll

	pending []pendingQueues
	limits  capacity.Limits // Run sets them before it starts any queue

	mu       sync.Mutex
	queues   []*queue
	bindings int // how many were ever added
	polling  int // how many queues are still being polled
	pools    []*resources
	maxPools int
	regions  map[string]*region
	wires    map[*sqs.Client]*sqswire.Client
	tasks    *tasks // nil before Run

	allowances map[int]*allowance // by route
}

// New prepares a capture. It uses the client's credentials, endpoint and
// transport, but not its middleware or its retryer.
func New(client *sqs.Client, sink Sink, options Options) *Engine {
	if options.Streams == nil {
		options.Streams = dsm.New(dsm.Options{})
	}
	if options.Runner == nil {
		options.Runner, _ = stage.NewRunner(stage.Options{S3: options.S3, Log: options.Log}) // only a sink's stages can be wrong
	}
	e := &Engine{
		sdk:      client,
		sink:     sink,
		options:  options,
		log:      newEngineLog(options.Log),
		quota:    newQuota(options.MaxMessages),
		failures: make(chan error, 1),
		drained:  make(chan struct{}),
		wires:    map[*sqs.Client]*sqswire.Client{},

		allowances: map[int]*allowance{},
	}
	if options.Selection != nil && !options.Drain {
		e.fail(errors.New("a Selection needs Drain, since it hides the other messages until the capture ends"))
	}
	for _, binding := range options.Bindings {
		if err := e.Add(binding); err != nil {
			e.fail(err) // Run returns it
		}
	}
	for _, pending := range options.Pending {
		if err := e.addPending(pending); err != nil {
			e.fail(err)
		}
	}
	return e
}

// Add captures one more queue. It may be called before or during Run. The queue's
// items have the next [Item.Binding] number, which is never used for another queue.
func (e *Engine) Add(binding spec.Binding) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tasks != nil && (e.tasks.receiving.Err() != nil || e.options.Drain && e.polling == 0) {
		return errStopping
	}
	q, err := newQueue(e, e.bindings, binding)
	if err != nil {
		return err
	}
	e.bindings++
	e.joinAllowances(q)
	e.queues = append(e.queues, q)
	if e.tasks != nil {
		e.start(q)
	}
	return nil
}

// Remove stops capturing the queue with this URL, and returns at once. Messages that the sink
// has, or is being given, are still deleted when they commit, and the rest are released.
// After that, the queue no longer appears in [Engine.Stats].
func (e *Engine) Remove(queueURL string) {
	for _, q := range e.currentQueues() {
		if q.url == queueURL {
			q.remove()
		}
	}
}

// Run captures until ctx is cancelled, the sink is done, a permanent error occurs, or Drain
// or MaxMessages is satisfied. It retries transient errors. It then stops within ten seconds
// and closes the sink. Cancelling ctx is not an error. Call Run only once.
func (e *Engine) Run(ctx context.Context) (err error) {
	if err = e.connectAll(ctx); err == nil && len(e.failures) > 0 {
		err = <-e.failures
	}
	if err != nil {
		return errors.Join(err, e.sink.Close(ctx))
	}
	e.limits = *cmp.Or(e.options.Limits, new(capacity.Default()))
	if e.options.VectorMD5 {
		e.vector = new(sqswire.VectorMD5)
		defer e.vector.Close()
	}

	if !e.options.Drain {
		e.options.Runner.WarnOfMasksEarly()
	}

	t := newTasks(ctx)
	defer t.cancel()
	t.background.Go(func() { e.options.Streams.Export(t.exporting) })
	e.startAll(t)

	var failure error
	select {
	case failure = <-e.failures:
	case <-ctx.Done():
	case <-e.sink.Done():
	case <-e.quota.met:
	case <-e.drained:
	}
	sinkFailure := e.stop(t)
	e.options.Runner.WarnOfMasks()
	return e.result(failure, sinkFailure)
}

func (e *Engine) startAll(t *tasks) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tasks = t
	e.createRegions()
	e.maxPools = e.countPools()
	for _, q := range e.queues {
		e.start(q)
	}
	for _, p := range e.pending {
		e.goPoll(func(pollingEnded func()) {
			defer pollingEnded()
			e.await(t.receiving, p)
		})
	}
	e.checkDrained()
}

// start runs a queue. The caller holds the mutex.
func (e *Engine) start(q *queue) {
	t := e.tasks
	q.region, q.shared = e.regionOf(q), e.poolOf(q)
	if err := e.connect(t.calls, q); err != nil {
		e.fail(err)
	} else if !q.placeholder {
		e.goPoll(func(pollingEnded func()) { q.run(t, pollingEnded) })
	}
}

// goPoll runs a task that a drain and a stop wait for, until it calls pollingEnded. The caller holds the mutex.
func (e *Engine) goPoll(run func(pollingEnded func())) {
	t := e.tasks
	e.polling++
	t.pollers.Add(1)
	t.background.Go(func() {
		run(func() {
			defer t.pollers.Done()
			e.mu.Lock()
			defer e.mu.Unlock()
			e.polling--
			e.checkDrained()
		})
	})
}

// checkDrained ends a drain once no queue is being polled. The caller holds the mutex.
func (e *Engine) checkDrained() {
	if e.options.Drain && e.polling == 0 {
		close(e.drained)
	}
}

func (e *Engine) currentQueues() []*queue {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.queues)
}

func (e *Engine) forget(removed *queue) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queues = slices.DeleteFunc(e.queues, func(q *queue) bool { return q == removed })
}

// fail ends the capture. Only the first failure is reported.
func (e *Engine) fail(err error) {
	select {
	case e.failures <- err:
	default:
	}
}
