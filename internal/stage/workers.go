package stage

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

const (
	// These bound the messages of one queue that are with the workers. A message that expands may take
	// minutes, so few of those are taken from the queue, where another replica could have them.
	maxStarted          = 512
	maxStartedExpanding = 64
)

func (s *Stages) newBacklog() *semaphore.Weighted {
	if s.hasParts || len(s.decode) > 0 {
		return semaphore.NewWeighted(maxStartedExpanding)
	}
	return semaphore.NewWeighted(maxStarted)
}

// Workers run the stages of a capture's messages beside its pollers, within limits on connections and memory.
// To avoid deadlock, a lane acquires its slot, then its share of reading, then that of documents, and last the pool.
type Workers struct {
	slotsPerBucket int64
	streamWeight   int64 // how many slots a lane takes that has buffers of its own

	pool               *capacity.Pool
	reading, documents *capacity.Budget
	readerBytes        int // what a stream with large buffers takes of reading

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
	share := int(max(1, limits.ResponseBytes/2))
	w := &Workers{
		streamWeight: int64(max(1, limits.Downloads/max(1, limits.Streams))),
		pool:         r.pool,
		reading:      capacity.NewBudget(share),
		documents:    capacity.NewBudget(share),
		readerBytes:  share / limits.LargeValues,
	}
	w.slotsPerBucket = max(sqsmodel.MaxEntries, 2*w.streamWeight, int64(limits.Downloads/max(1, len(buckets))))
	return w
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
			lanes[name] = w.newLane()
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
