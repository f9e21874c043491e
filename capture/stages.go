package capture

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/message"
	"source-sqs/internal/message/streak"
	"source-sqs/internal/object"
)

// The size of a chunk of parts, where a message can have any number. A FIFO group
// waits for each chunk to commit before it writes the next, so its chunks are larger.
const (
	standardChunk = 256 << 10
	fifoChunk     = 1 << 20
)

// A lane is messages whose stages run one after another: those of a FIFO group,
// or those that need no download, or a single message that announces objects.
type lane struct {
	bucket string // the first from which it streams an object
	jobs   []laneJob
}

type laneJob struct {
	source
	job message.Job
}

// runStages runs the stages on messages whose payloads are in memory. Lanes run concurrently, so objects are read side by side.
func (q *queue) runStages(ctx context.Context, ready []*pendingFetch) error {
	lanes := map[string]*lane{}
	for _, p := range ready {
		job := q.stages.NewJob(q.url, p.message, &p.payload)
		name := p.lease.groupID()
		if !q.fifo && job.Bucket() != "" {
			name = p.message.ID
		} else if !q.stages.Expands() {
			name = "" // one Write takes them all
		}
		if lanes[name] == nil {
			lanes[name] = new(lane)
		}
		l := lanes[name]
		if l.jobs = append(l.jobs, laneJob{p.source, job}); l.bucket == "" {
			l.bucket = job.Bucket()
		}
	}
	var running sync.WaitGroup
	failures := make(chan error, len(lanes))
	for _, l := range lanes {
		if len(lanes) == 1 {
			return q.runLane(ctx, l)
		}
		running.Go(func() { failures <- q.runLane(ctx, l) })
	}
	running.Wait()
	close(failures)
	for err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) runLane(ctx context.Context, l *lane) error {
	host := &stageHost{q: q, parts: partWriter{q: q, chunkBytes: message.MaxObject}}
	if q.stages.Expands() {
		if host.parts.chunkBytes = standardChunk; q.fifo {
			host.parts.chunkBytes = fifoChunk
		}
		slots := q.shared.downloads.streamSlots(q.engine.options.S3, l.bucket)
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		defer slots.Release(1)
	}
	for i := range l.jobs {
		if host.from = l.jobs[i].source; !host.from.lease.aborted.Load() {
			host.dropped = false
			if err := l.jobs[i].job.Run(ctx, host); err != nil && !errors.Is(err, errAborted) {
				return err
			}
			q.drops.review(host.from.lease, host.dropped)
		}
		host.parts.finish(host.from)
	}
	return host.parts.flush(ctx)
}

// A stageHost is the message.Host of one lane.
type stageHost struct {
	q            *queue
	parts        partWriter
	from         source // the message that is being processed
	dropped      bool   // some document of it
	reservations int    // nested calls of Reserve
}

// Emit implements message.Host.
func (h *stageHost) Emit(ctx context.Context, part *message.Part) error {
	if h.from.lease.aborted.Load() {
		return errAborted
	}
	item := h.q.newItem(h.from.message, h.from.checkpoint, h.from.lease)
	item.Document, item.UserKey, item.Time = part.Document, part.Key, part.Time
	item.Part, item.HasPart, item.Delivery = part.Number, h.q.binding.HasParts(), h.from.delivery
	if part.Rejection != nil {
		item.Rejection = (*Rejection)(part.Rejection)
		return h.reject(ctx, item)
	}
	h.q.rejections.Accept()
	return h.parts.add(ctx, item)
}

// reject has a document dead-lettered or, without Options.Rejects, returns its message to the queue.
func (h *stageHost) reject(ctx context.Context, item Item) error {
	rejects, l := h.q.engine.options.Rejects, h.from.lease
	if err := h.q.countRejection(ctx, l.id, item.Rejection); err != nil {
		return err
	}
	h.q.stageCounts.rejected.Add(1)
	if rejects == nil {
		l.fail(item.Rejection)
		return nil
	}
	l.openParts.Add(1)
	item.Receipt, item.Group = &part{lease: l}, "" // the message is still deleted in order
	return h.q.write(rejects, []Item{item})
}

// countRejection applies MaxConsecutiveRejections. It blocks while rejections are being slowed down.
func (q *queue) countRejection(ctx context.Context, messageID string, reason error) error {
	for {
		stands, state := q.rejections.Reject(streak.ID{MessageID: messageID})
		switch state {
		case streak.NoneAccepted:
			q.giveUp(fmt.Errorf("the stages of %s rejected %d messages in a row and accepted none (%w), so the rest stay in the queue: "+
				"fix the stage or, if the messages are at fault, raise max_consecutive_rejections", q.url, q.rejections.Limit, reason))
		case streak.Failing:
			q.log.stagesFailing(q.rejections.Limit, reason)
		case streak.BelowLimit:
		}
		if stands {
			return nil
		}
		if !retry.Sleep(ctx, streak.Interval) {
			return ctx.Err()
		}
	}
}

// Count implements message.Host.
func (h *stageHost) Count(counts message.Counts) {
	if counts.Filtered > 0 {
		h.dropped = true
		h.q.rejections.Accept()
	}
	if counts.Bucket != "" {
		h.payloadBucket(counts.Bucket).readable.Store(true)
		h.q.health.succeeded(actionGetObject)
	}
	h.q.stageCounts.add(counts)
}

// Bucket implements message.Host.
func (h *stageHost) Bucket(name string) *object.Bucket { return h.payloadBucket(name).Bucket }

func (h *stageHost) payloadBucket(name string) *payloadBucket {
	return h.q.shared.downloads.bucket(h.q.engine.options.S3, name)
}

// Retry implements message.Host.
func (h *stageHost) Retry(ctx context.Context, attempt int, err error) bool {
	return h.q.shouldRetry(ctx, actionGetObject, attempt, fmt.Errorf("reading an object of message %s of %s failed: %w", h.from.message.ID, h.q.url, err))
}

// Denied implements message.Host. Until some object of the bucket has been read, the policy is the
// likely cause. Then the message goes back to its queue, and does not become a dead letter.
func (h *stageHost) Denied(ctx context.Context, bucket string, err error) error {
	if h.payloadBucket(bucket).readable.Load() {
		return nil
	}
	if err := h.q.countRejection(ctx, h.from.lease.id, err); err != nil {
		return err
	}
	h.from.lease.fail(err)
	return errAborted
}

// Reserve implements message.Host. A lane needs only one slot, however often it asks, so lanes cannot deadlock.
func (h *stageHost) Reserve(ctx context.Context) (release func(), err error) {
	slots := h.q.shared.downloads.largeValues
	if h.reservations == 0 {
		if err := slots.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	h.reservations++
	return func() {
		if h.reservations--; h.reservations == 0 {
			slots.Release(1)
		}
	}, nil
}

// IsOutput implements message.Host.
func (h *stageHost) IsOutput(bucket, key string) bool {
	isOutput := h.q.engine.options.IsOutput
	return isOutput != nil && isOutput(h.q.url, bucket, key)
}
