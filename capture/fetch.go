package capture

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"source-sqs/dsm"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/message"
)

// A parcel is an admitted message on its way to the sink, on a queue that unwraps.
type parcel struct {
	item       Item // without its document
	checkpoint dsm.Checkpoint
	payload    message.Payload
	fetch      message.Fetch
	err        error // of the fetch's latest step
}

// deliverUnwrapped is the rest of deliver, for a binding that unwraps.
func (q *queue) deliverUnwrapped(ctx context.Context, b *batch) {
	var parcels []*parcel
	var fetches int64
	for i, lease := range b.admitted {
		if lease == nil {
			continue
		}
		m := &b.deliveries[i].Message
		p := &parcel{checkpoint: q.streams.Arrive(m, b.granted.from), payload: message.Peel(m, q.binding)}
		p.item = q.item(m, p.checkpoint, lease)
		if pointer := p.payload.Pointer; pointer != nil && pointer.Reason == "" {
			p.fetch = p.payload.Follow(q.engine.objects.buckets[pointer.Bucket].Bucket)
			fetches++
		}
		parcels = append(parcels, p)
	}

	if fetches == 0 {
		b.work.buffer, _ = q.writeParcels(ctx, b.work, b.work.buffer[:0], parcels)
		return
	}
	// Neither memory nor a download is held between attempts, so an outage does not hold up other queues.
	for delays := retry.Backoff(); ; {
		parcels = q.deliverInTurns(ctx, b.work, parcels)
		i := slices.IndexFunc(parcels, failed)
		if i < 0 || !q.fetchMayPass(ctx, parcels[i]) || !retry.Sleep(ctx, delays.NextBackOff()) {
			return
		}
	}
}

// deliverInTurns fetches objects and writes their documents, in order, as many at a time as
// a turn has room for. If a fetch fails, it returns the parcels that are still to be written.
func (q *queue) deliverInTurns(ctx context.Context, work *workspace, parcels []*parcel) (unwritten []*parcel) {
	release, err := q.engine.objects.acquireDownloads(ctx, parcels)
	defer release()
	if err != nil {
		return nil
	}
	defer hangUp(parcels)
	for len(parcels) > 0 {
		step(ctx, parcels, (*message.Fetch).Open)
		written, ok := q.takeTurn(ctx, work, parcels)
		if !ok {
			return nil
		}
		if q.fifo {
			parcels = q.awaitPredecessors(ctx, parcels[:written], parcels[written:])
		} else {
			parcels = parcels[written:]
		}
		if slices.ContainsFunc(parcels, failed) {
			break
		}
	}
	return parcels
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
	step(ctx, turn, (*message.Fetch).Read)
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
	if awserr.Permanent(err) {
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
func step(ctx context.Context, parcels []*parcel, do func(*message.Fetch, context.Context) error) {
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
