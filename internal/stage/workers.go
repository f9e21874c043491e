package stage

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/internal/format"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

const (
	// These bound the messages of one queue that are with the workers. A message that expands may take
	// minutes, so few of those are taken from the queue, where another replica could have them.
	maxStarted          = 512
	maxStartedExpanding = 64

	// copiesOfPayload allows for a payload that is read whole, its document with some escapes, and the writer's copy.
	copiesOfPayload = 4
)

// A backlog bounds the messages of one queue that the workers have.
type backlog struct{ *semaphore.Weighted }

func newBacklog(s *Stages) backlog {
	if s.Binding.HasParts() || len(s.decode) > 0 {
		return backlog{semaphore.NewWeighted(maxStartedExpanding)}
	}
	return backlog{semaphore.NewWeighted(maxStarted)}
}

// Workers run the stages of a capture's messages beside its pollers, within limits on connections and memory.
// To avoid deadlock, a lane acquires its slot before its memory, and holds one of each at most.
type Workers struct {
	slotsPerBucket int64
	streamWeight   int64 // how many slots a lane takes that has buffers of its own
	memory         *capacity.Budget
	largeBytes     int // what a lane reserves for a large value, or a large window of zstd

	documents *capacity.Budget // for the copies of large ones

	slots sync.Map // a *semaphore.Weighted for each bucket, so that one that hangs cannot hold up the others
}

// NewWorkers shares the limits among the buckets of the bindings.
func (r *Runner) NewWorkers(limits capacity.Limits, bindings []spec.Binding) *Workers {
	buckets := map[string]bool{}
	for _, binding := range bindings {
		for _, name := range binding.PayloadBuckets {
			buckets[name] = true
		}
	}
	w := &Workers{
		streamWeight: int64(max(1, limits.Downloads/max(1, limits.Streams))),
		memory:       capacity.NewShare(int(limits.ResponseBytes), r.budgets.largeValues),
		documents:    capacity.NewShare(int(limits.ResponseBytes), r.budgets.largeDocuments),
		largeBytes:   max(r.budgets.largeValue, int(limits.ResponseBytes)/limits.LargeValues),
	}
	w.slotsPerBucket = max(sqsmodel.MaxEntries, 2*w.streamWeight, int64(limits.Downloads/max(1, len(buckets))))
	return w
}

// A Lane is messages whose stages run one after another: those of a FIFO group,
// or those that need no download, or a single message that refers to objects.
type Lane struct {
	Jobs []Job

	workers    *Workers
	slots      *semaphore.Weighted // of which it holds weight; nil if it holds none
	weight     int64
	memory     int
	largeHolds int // nested reservations of a large value
}

// Start divides the messages of one receive into lanes, and calls consume with each on its own goroutine. It waits while
// the workers have many of the queue's messages. A nil message is passed over. It calls done after the last lane, or if ctx
// is cancelled while it waits.
func (w *Workers) Start(ctx context.Context, s *Stages, messages []*document.Message, consume func(*Lane), done func()) {
	lanes, count := w.divide(s, messages)
	if s.backlog.Acquire(ctx, count) != nil {
		done()
		return
	}
	var running atomic.Int32
	running.Store(int32(len(lanes)))
	for _, lane := range lanes {
		go func() {
			consume(lane)
			lane.release()
			s.backlog.Release(int64(len(lane.Jobs)))
			if running.Add(-1) == 0 {
				done()
			}
		}()
	}
}

func (w *Workers) divide(s *Stages, messages []*document.Message) (lanes map[string]*Lane, count int64) {
	lanes = map[string]*Lane{}
	fifo := sqsmodel.IsFIFO(s.Binding.QueueURL)
	for i, m := range messages {
		if m == nil {
			continue
		}
		job, name := s.newJob(m), ""
		if fifo && s.Expands() {
			name = m.GroupID
		} else if job.refersToS3() || s.objects != nil { // whose expression runs in the lane
			name = m.ID
		}
		if lanes[name] == nil {
			lanes[name] = &Lane{workers: w, weight: w.streamWeight}
			if !fifo && job.payload.pointer != nil && !s.decodesOrSplits() {
				lanes[name].weight = 1
			}
		}
		job.Index, job.lane = i, lanes[name]
		job.lane.Jobs = append(job.lane.Jobs, job)
		count++
	}
	return lanes, count
}

// holdSlot waits until the lane may read from a bucket, or with an empty name from a body. It keeps the slot
// until it needs another or ends, since its consumer's buffers are then still in use.
func (l *Lane) holdSlot(ctx context.Context, bucket string) error {
	if l == nil {
		return nil
	}
	known, ok := l.workers.slots.Load(bucket)
	if !ok {
		known, _ = l.workers.slots.LoadOrStore(bucket, semaphore.NewWeighted(l.workers.slotsPerBucket))
	}
	slots := known.(*semaphore.Weighted)
	if l.releaseMemory(); slots == l.slots {
		return nil
	}
	l.release()
	if err := slots.Acquire(ctx, l.weight); err != nil {
		return err
	}
	l.slots = slots
	return nil
}

// holdMemory waits for memory, which replaces any that the lane holds.
func (l *Lane) holdMemory(ctx context.Context, bytes int) error {
	if l == nil {
		return nil
	}
	l.releaseMemory()
	if err := l.workers.memory.Take(ctx, bytes); err != nil {
		return err
	}
	l.memory = bytes
	return nil
}

// reserveLarge lets a decoder wait for room for a large value. Nested reservations share one.
func (l *Lane) reserveLarge(ctx context.Context) format.Reserve {
	if l == nil {
		return nil
	}
	return func() (func(), error) {
		if l.largeHolds == 0 {
			if err := l.holdMemory(ctx, l.workers.largeBytes); err != nil {
				return nil, err
			}
		}
		l.largeHolds++
		return func() {
			if l.largeHolds--; l.largeHolds == 0 {
				l.releaseMemory()
			}
		}, nil
	}
}

func (l *Lane) releaseMemory() {
	if l.memory > 0 {
		l.workers.memory.Give(l.memory)
		l.memory = 0
	}
}

func (l *Lane) release() {
	if l == nil {
		return
	}
	if l.releaseMemory(); l.slots != nil {
		l.slots.Release(l.weight)
		l.slots = nil
	}
}
