package capture

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"source-sqs/dsm"
	"source-sqs/internal/fault"
	"source-sqs/internal/sqswire"
	"source-sqs/internal/unwrap"
)

// A parcel is an admitted message on its way to the sink, on a queue that unwraps.
type parcel struct {
	item       Item // without its document
	checkpoint dsm.Checkpoint
	payload    unwrap.Payload
	fetch      unwrap.Fetch
	err        error // of the fetch's latest step
}

// deliverUnwrapped is the rest of deliver, for a binding that unwraps.
func (q *queue) deliverUnwrapped(ctx context.Context, work *workspace, deliveries []sqswire.Delivery, admitted [sqswire.MaxBatch]*lease, granted term) {
	var parcels []*parcel
	var fetches int64
	for i, lease := range admitted {
		if lease == nil {
			continue
		}
		message := &deliveries[i].Message
		p := &parcel{checkpoint: q.streams.Arrive(message, granted.from), payload: unwrap.Peel(message, q.binding)}
		p.item = q.item(message, p.checkpoint, lease)
		if pointer := p.payload.Pointer; pointer != nil && pointer.Reason == "" {
			p.fetch = p.payload.Follow(q.engine.objects.buckets[pointer.Bucket])
			fetches++
		}
		parcels = append(parcels, p)
	}

	if fetches == 0 {
		work.buffer, _ = q.writeParcels(ctx, work, work.buffer[:0], parcels)
	} else if q.engine.objects.downloads.Acquire(ctx, fetches) == nil {
		defer q.engine.objects.downloads.Release(fetches)
		q.deliverInTurns(ctx, work, parcels)
	}
}

// deliverInTurns fetches objects and writes their documents, in order, as many at a
// time as a turn has room for. It holds no memory between turns, or through an outage.
func (q *queue) deliverInTurns(ctx context.Context, work *workspace, parcels []*parcel) {
	defer hangUp(parcels)
	for delays := fault.Backoff(); len(parcels) > 0; {
		step(ctx, parcels, (*unwrap.Fetch).Open)
		written, ok := q.takeTurn(ctx, work, parcels)
		if !ok {
			return
		}
		if q.fifo {
			parcels = q.awaitPredecessors(ctx, parcels[:written], parcels[written:])
		} else {
			parcels = parcels[written:]
		}
		if i := slices.IndexFunc(parcels, failed); i >= 0 && (!q.fetchMayPass(ctx, parcels[i]) || !fault.Sleep(ctx, delays.NextBackOff())) {
			return
		}
	}
}

// takeTurn reads and writes the first few parcels, up to one that fails. It reports
// how many it wrote, and false if the capture is ending.
func (q *queue) takeTurn(ctx context.Context, work *workspace, parcels []*parcel) (written int, ok bool) {
	turn, size := nextTurn(beforeFailure(parcels))
	if len(turn) == 0 {
		return 0, true
	}
	if q.engine.objects.contents.take(ctx, size) != nil {
		return 0, false
	}
	defer q.engine.objects.contents.give(size)
	defer hangUp(turn)
	step(ctx, turn, (*unwrap.Fetch).Read)
	ready := beforeFailure(turn)

	text, scratch := encodingCost(ready)
	if q.engine.objects.documents.take(ctx, text+scratch) != nil {
		return 0, false
	}
	defer q.engine.objects.documents.give(text + scratch)
	if q.fifo {
		watchReceipts(ready)
	}
	_, ok = q.writeParcels(ctx, work, make([]byte, 0, text), ready)
	return len(ready), ok
}

// writeParcels makes one Write, whose documents it appends to buffer. It reports whether the sink took them.
func (q *queue) writeParcels(ctx context.Context, work *workspace, buffer []byte, parcels []*parcel) ([]byte, bool) {
	items, checkpoints := work.items[:0], work.checkpoints[:0]
	for _, p := range parcels {
		item, start := p.item, len(buffer)
		buffer = p.payload.AppendDocument(buffer, &work.encoder, q.url, item.Message)
		item.Document = buffer[start:len(buffer):len(buffer)]
		items, checkpoints = append(items, item), append(checkpoints, p.checkpoint)

		if pointer := p.payload.Pointer; pointer != nil && pointer.Reason != "" {
			q.engine.objects.unfollowed.Do(func() {
				q.engine.options.Log.Warnf("Message %s of %s is captured as its S3 pointer, without the object: %s", item.Message.ID, q.url, pointer.Reason)
			})
		}
	}
	return buffer, q.write(ctx, items, checkpoints)
}

// fetchMayPass reports whether a failed fetch is worth repeating. A lasting fault ends the capture.
func (q *queue) fetchMayPass(ctx context.Context, p *parcel) bool {
	err := fmt.Errorf("reading the payload of message %s of %s from s3://%s failed: %w", p.item.Message.ID, q.url, p.payload.Pointer.Bucket, p.err)
	if fault.Lasting(err) {
		q.engine.fail(err)
		<-ctx.Done() // another receive would only spend deliveries
	}
	if ctx.Err() != nil {
		return false
	}
	q.engine.warnings.faults.Do(func() { q.engine.options.Log.Warnf("Retrying: %v", err) })
	return true
}

// step takes one step of every fetch at once.
func step(ctx context.Context, parcels []*parcel, do func(*unwrap.Fetch, context.Context) error) {
	var steps sync.WaitGroup
	for _, p := range parcels {
		if p.err = nil; p.fetch.Needed() {
			steps.Go(func() { p.err = do(&p.fetch, ctx) })
		}
	}
	steps.Wait()
}

func failed(p *parcel) bool { return p.err != nil }

func beforeFailure(parcels []*parcel) []*parcel {
	if i := slices.IndexFunc(parcels, failed); i >= 0 {
		return parcels[:i]
	}
	return parcels
}

func hangUp(parcels []*parcel) {
	for _, p := range parcels {
		p.fetch.Drop()
	}
}
