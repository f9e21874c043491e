package sink

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/capacity"
	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

const (
	// maxWritingBytes bounds the batches that writers hold in memory. A larger one is written alone.
	maxWritingBytes = 24 << 20

	// closeGrace is how long Close waits for writers whose calls it has cancelled.
	closeGrace = 200 * time.Millisecond

	cannotWriteDocuments = "Cannot write documents; retrying"
)

// DeadLetters keep what a destination will not take.
type DeadLetters interface {
	// Write makes one attempt to store the letters durably, all or none.
	Write(ctx context.Context, letters []Letter) error
}

// Options are what all destinations share. The zero value is usable.
type Options struct {
	// Name, if set, is in the sink's dead letters, and replaces its kind in logs.
	Name string
	// DeadLetters stores rejected documents. If it is nil, they are declined and stay in their queue.
	DeadLetters DeadLetters
	// Nulls, if set, is shown the documents, to find a mistyped column.
	Nulls *table.NullWatch
	// MaxRetries is how often a record is written again before it counts as rejected; see [usesRetry]. Nil is no limit.
	MaxRetries *int
	// MaxConsecutiveRejections is how many messages in a row may be rejected before the
	// Batcher ends or, if it has accepted any, counts as failing. Zero is no limit.
	MaxConsecutiveRejections int
	// Attended is for a command that a user waits for. A permanent failure then ends the Batcher, where a capture
	// would wait for an operator to fix it. Close finishes only the writes in progress, so that Ctrl-C stops it promptly.
	Attended bool
	// WriteTimeout is how long one attempt may take. Zero is a minute.
	WriteTimeout time.Duration
	// FlushBytes and FlushAge, where set, replace the destination's own. This FlushAge also holds for FIFO items.
	FlushBytes int
	FlushAge   time.Duration
	// Rate, if set, is the most records to write in a second, retries included.
	Rate float64
	// Concurrency, if set, is the most requests to have open. It must be one that the destination allows.
	Concurrency int
	// Ready, if set, holds back every write until it is closed.
	Ready <-chan struct{}
	// Memory, if set, bounds the batches that are collected and written. FlushBytes is cut to fit it.
	Memory *capacity.Budget
	// LargeDocument, if set, is the size above which Write returns only once a document has been written.
	// The memory that its caller has reserved then covers the sink's copies.
	LargeDocument int

	Streams *dsm.Monitor
	Log     logrus.FieldLogger
}

// A Batcher is the capture.Sink of a Destination.
type Batcher struct {
	destination Destination // nil if every item is a dead letter already
	traits      Traits
	options     Options
	log         *logrus.Entry
	producer    *dsm.Producer // nil unless Data Streams is exported

	rejections  rejectionLimit
	batchLimit  batchLimit
	memory      *capacity.Budget
	documents   health
	stalls      stalls
	slots       *semaphore.Weighted // one for each writer
	lanes       *semaphore.Weighted // as many again, for the lanes of a Single or Unordered destination
	requests    *semaphore.Weighted // one for each call to the destination
	pacer       pacer
	deadLetters *letterStatus
	commits     *commits // nil without a Committer
	stored      atomic.Int64
	skipped     atomic.Int64
	latest      atomic.Pointer[Problem]

	writeSilence, commitSilence silence

	gate    *Gate
	changed Signal // a pending batch may be due sooner

	// Each of these contexts also ends when the next does.
	closing           context.Context // no more is taken
	writing           context.Context // no more goes to the destination
	stopped           context.Context // no more dead letters are written
	refuse            context.CancelFunc
	stopWriting, stop context.CancelCauseFunc
	finished          chan struct{} // nothing more will be written or committed

	mu      sync.Mutex
	pending *collector
}

var _ capture.QueueFlusher = (*Batcher)(nil)

// New starts a Batcher, which closes the destination when it is closed itself.
func New(destination Destination, options Options) *Batcher {
	return start(destination, destination.Traits(), options)
}

// NewRejects starts the Batcher for the items that stages reject, which stores each in options.DeadLetters.
// It has one writer, so that the files are in the order in which a replay must read them.
func NewRejects(options Options) *Batcher {
	return start(nil, Traits{Kind: stagesPlugin, FlushBytes: 4 << 20, FlushAge: 100 * time.Millisecond, Writers: 1}, options)
}

func start(destination Destination, traits Traits, options Options) *Batcher {
	if options.Log == nil {
		options.Log = &logrus.Logger{Out: io.Discard}
	}
	options.WriteTimeout = cmp.Or(options.WriteTimeout, defaultWriteTimeout)
	options.Memory = cmp.Or(options.Memory, capacity.NewBudget(math.MaxInt))
	log := options.Log.WithField("sink", cmp.Or(options.Name, traits.Kind))
	calls := traits.limitConcurrency(options.Concurrency)
	s := &Batcher{
		log:         log,
		destination: destination,
		traits:      traits,
		options:     options,
		documents:   health{log: log, message: cannotWriteDocuments},
		stalls:      stalls{health: health{log: log, message: cannotWriteDocuments}, queues: map[string]*stall{}},
		slots:       semaphore.NewWeighted(int64(max(1, traits.Writers))),
		lanes:       semaphore.NewWeighted(int64(traits.Writers)),
		requests:    semaphore.NewWeighted(int64(calls)),
		deadLetters: newLetterStatus(log),
		changed:     NewSignal(),
		finished:    make(chan struct{}),
		memory:      options.Memory,

		writeSilence:  silence{log: log, subject: "The sink"},
		commitSilence: silence{log: log, subject: "The sink"},
	}
	s.limitBatches()
	s.traits.FlushAge = cmp.Or(options.FlushAge, s.traits.FlushAge)
	if options.Rate > 0 {
		s.pacer.limit(options.Rate, &s.traits)
	}
	s.pending = newCollector(&s.traits, options)
	if options.Streams != nil && options.Streams.Exporting() && !traits.Stream {
		s.producer = options.Streams.Producer(s.traits.Kind, s.traits.Target)
	}
	s.stopped, s.stop = context.WithCancelCause(context.Background())
	s.writing, s.stopWriting = context.WithCancelCause(s.stopped)
	s.closing, s.refuse = context.WithCancel(s.writing)
	s.rejections = rejectionLimit{health: health{log: log, message: cannotWriteDocuments}, abort: s.stopWriting}
	s.rejections.limit = reject.Limit{Max: options.MaxConsecutiveRejections, Subject: "the sink"}
	s.gate = NewGate(s.closing.Done())
	if traits.Committer != nil {
		s.commits = newCommits(s)
	}
	go s.run()
	return s
}

func (s *Batcher) run() {
	defer close(s.finished)
	allWritten := make(chan struct{})
	var settling sync.WaitGroup
	if settler := s.traits.Settler; settler != nil {
		settling.Go(func() {
			if err := settler.Settle(s.writing, allWritten, func(count int) { s.stored.Add(int64(count)) }); err != nil {
				s.stopWriting(err)
			}
		})
	}
	if s.commits != nil {
		settling.Go(func() { s.commits.run(allWritten) })
	}
	s.dispatch()
	s.mu.Lock()
	s.pending.discard()
	s.mu.Unlock()
	close(allWritten)
	settling.Wait()
}

// Write adds the items to a pending batch, waiting while one is full or their queue is stalled.
func (s *Batcher) Write(ctx context.Context, items []capture.Item) error {
	if len(items) > 0 {
		if err := s.stalls.wait(ctx, s.closing.Done(), items[0].QueueURL); err != nil {
			return err
		}
	}
	for i := 0; s.options.Nulls != nil && i < len(items); i++ {
		if !items[i].Deleted {
			s.options.Nulls.Observe(items[i].Document)
		}
	}
	var err error
	var written <-chan struct{}
	entered := s.gate.Enter(ctx, func() bool {
		if s.isFull() {
			return false
		}
		size := s.traits.memoryOf(items)
		if err = s.takeMemory(ctx, size); err == nil {
			written, err = s.add(items, size)
		}
		return true
	})
	if written != nil {
		s.awaitWritten(ctx, written)
	}
	return cmp.Or(entered, err)
}

func (s *Batcher) isFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending.fullBatch() != nil
}

// add is given the memory that was taken for the items. If one is large, it returns their batch's written channel.
func (s *Batcher) add(items []capture.Item, memory int) (written <-chan struct{}, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		s.memory.Give(memory)
		return nil, ErrClosed
	}
	before := s.pending.next().due()
	now := time.Now()
	batch := s.pending.add(items, now)
	if s.hasLargeDocument(items) {
		batch.written = cmp.Or(batch.written, make(chan struct{}))
		written = batch.written
	}
	if batch.memory += memory; batch.memory > s.memory.Limit() || written != nil {
		s.pending.markFull(now) // other sinks may be waiting for what it has borrowed
	}
	if before.IsZero() || s.pending.next().due().Before(before) {
		s.changed.Notify()
	}
	return written, nil
}

func (s *Batcher) hasPending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending.next().records) > 0
}

// Flush has the pending batches written as soon as a writer is free, and all that is then staged committed.
func (s *Batcher) Flush() { s.flushIf(func(map[string]bool) bool { return true }) }

// FlushQueue is like Flush, but only for a batch that has records of the queue.
func (s *Batcher) FlushQueue(queueURL string) {
	s.flushIf(func(queues map[string]bool) bool { return queues[queueURL] })
}

func (s *Batcher) flushIf(wanted func(queues map[string]bool) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, batch := range s.pending.batches() {
		if wanted(batch.queues) {
			batch.flushBy(now)
			s.changed.Notify()
		}
	}
	if s.commits != nil {
		s.commits.queue.flushIf(wanted, now)
		s.commits.queueChanged.Notify()
	}
}

// dispatch hands each batch that is due to a writer. While none is free the pending
// batches keep filling, so they grow under load, and a full one blocks Write.
func (s *Batcher) dispatch() {
	var writers sync.WaitGroup
	defer writers.Wait()

	writing := capacity.NewBudget(maxWritingBytes)
	for s.awaitDue() && s.slots.Acquire(s.writing, 1) == nil && (s.commits == nil || s.commits.awaitRoom()) {
		l, from := s.take()
		s.gate.MadeRoom()

		held := l.bytes - l.spill.size
		if writing.Take(s.writing, held) != nil {
			l.spill.discard()
			return
		}
		writers.Go(func() {
			release := func() {
				writing.Give(held)
				s.memory.Give(l.memory)
				s.slots.Release(1)
				if l.written != nil {
					close(l.written)
				}
				if from != nil {
					s.commits.change(func() { s.commits.queue.end(from) })
				}
			}
			if reusable := s.deliver(s.writing, l, from, release); reusable && l.written == nil {
				s.pending.recycle(l)
			}
		})
	}
}

// take removes the pending batch that is due first. With a Committer it stays within the reach of a flush, as an origin.
func (s *Batcher) take() (*pendingBatch, *origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := s.pending.take()
	if s.commits == nil {
		return batch, nil
	}
	return batch, s.commits.queue.begin(batch)
}

// awaitDue waits until a pending batch is to be written, and reports false if none ever will be.
func (s *Batcher) awaitDue() bool {
	for {
		closing := s.closing.Err() != nil // read first: nothing is added after it
		s.mu.Lock()
		due := s.pending.next().due()
		s.mu.Unlock()

		var timer <-chan time.Time
		switch {
		case closing:
			return !due.IsZero()
		case due.IsZero():
		case time.Until(due) <= 0:
			return true
		default:
			timer = time.After(time.Until(due))
		}
		select {
		case <-timer:
		case <-s.changed:
		case <-s.closing.Done():
		}
	}
}

// Done is closed once the Batcher is closed, or its destination has failed permanently
// or reached the limit of rejections without ever accepting a document.
func (s *Batcher) Done() <-chan struct{} { return s.writing.Done() }

// Close writes and commits what it can before ctx ends, and then closes the destination.
func (s *Batcher) Close(ctx context.Context) error {
	s.refuse()
	if s.options.Nulls != nil {
		s.options.Nulls.End()
	}
	select {
	case <-s.finished:
	case <-ctx.Done():
	}
	s.stop(ErrClosed)
	failure := context.Cause(s.writing)
	if errors.Is(failure, ErrClosed) {
		failure = nil
	}
	select {
	case <-s.finished:
		if s.destination != nil {
			return errors.Join(failure, s.destination.Close())
		}
	case <-time.After(closeGrace):
		// A write hangs. What it leaves is no worse than after a crash.
	}
	return failure
}

// Finish does the destination's [Traits.Finish], if it has one. Call it once Close has succeeded.
// A failure is only logged, since every document is stored.
func (s *Batcher) Finish(ctx context.Context) {
	select {
	case <-s.finished:
	default:
		return // Close gave up on a call that hangs
	}
	if s.traits.Finish == nil || ctx.Err() != nil {
		return
	}
	if err := s.traits.Finish(ctx); err != nil && ctx.Err() == nil {
		s.log.WithError(err).Warn("The documents are stored, but the sink's final maintenance failed")
	}
}

// acknowledge counts a durable document, and commits its receipt.
func (s *Batcher) acknowledge(receipt capture.Receipt, duplicate bool) {
	if duplicate {
		s.skipped.Add(1)
		capture.CommitAs(receipt, capture.Duplicate)
	} else {
		s.stored.Add(1)
		receipt.Commit()
	}
}

// Stored counts the documents that the destination has stored.
func (s *Batcher) Stored() int64 { return s.stored.Load() }

// DeadLetteredBy counts the dead letters whose [reject.Error] names a sink. The empty name counts the rest.
func (s *Batcher) DeadLetteredBy(sink string) int64 { return s.deadLetters.countBy(sink) }
