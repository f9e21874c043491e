package capture

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/message"
)

// A pendingFetch is a message of a binding that unwraps or has stages, whose payload may still have to be read from S3.
type pendingFetch struct {
	source
	payload message.Payload
	fetch   message.Fetch
	err     error // of the fetch's latest step
}

// deliverUnwrapped is deliver for a binding that unwraps or has stages.
func (q *queue) deliverUnwrapped(ctx context.Context, b *batch) {
	var pending []*pendingFetch
	for i, l := range b.admitted {
		if l == nil {
			continue
		}
		p := &pendingFetch{source: q.newSource(b, i)}
		p.payload = message.Unwrap(p.message, &q.binding)
		if pointer := p.payload.Pointer; pointer != nil && pointer.Err == nil {
			p.fetch = p.payload.Follow(q.shared.downloads.bucket(q.engine.options.S3, pointer.Bucket).Bucket)
		}
		pending = append(pending, p)
	}

	d := unwrapping{q: q, work: b.work, parts: partWriter{q: q, chunkBytes: message.MaxObject, buffer: b.work.buffer[:0]}}
	if !slices.ContainsFunc(pending, (*pendingFetch).needsDownload) {
		_ = d.write(ctx, pending) // after an error, the stop releases the messages
		return
	}
	// Neither memory nor a download is held between attempts, so an outage does not hold up other queues.
	for attempt := range retry.Attempts(ctx) {
		var err error
		if pending, err = d.fetchAndWrite(ctx, pending); err == nil {
			q.health.succeeded(actionGetObject)
		}
		if err == nil || len(pending) == 0 || !q.shouldRetry(ctx, actionGetObject, attempt.Number, err) {
			return
		}
	}
}

// unwrapping is the state of one call of deliverUnwrapped.
type unwrapping struct {
	q     *queue
	work  *workspace
	parts partWriter
}

// fetchAndWrite downloads payloads and writes their documents, in order, in as many rounds as memory
// requires. If a download fails, it returns the messages that are still to be written.
func (d *unwrapping) fetchAndWrite(ctx context.Context, pending []*pendingFetch) ([]*pendingFetch, error) {
	release, err := d.q.shared.downloads.acquire(ctx, pending)
	defer release()
	if err != nil {
		return nil, err
	}
	defer dropPayloads(pending)
	for len(pending) > 0 {
		for _, p := range pending {
			if err := d.q.waitForGroup(ctx, p.lease.group); err != nil { // before it acquires memory
				return nil, err
			}
		}
		stepAll(ctx, pending, (*message.Fetch).Open)
		written, err := d.writeRound(ctx, pending)
		if err != nil {
			return nil, err
		}
		pending = pending[written:]
		if i := slices.IndexFunc(pending, (*pendingFetch).failed); i >= 0 {
			p := pending[i]
			return pending, fmt.Errorf("reading the payload of message %s of %s from s3://%s failed: %w", p.message.ID, d.q.url, p.payload.Pointer.Bucket, p.err)
		}
	}
	return nil, nil
}

// writeRound reads and writes the first few payloads, up to one that fails, and returns how many it wrote.
func (d *unwrapping) writeRound(ctx context.Context, pending []*pendingFetch) (written int, err error) {
	memory := d.q.shared.downloads
	round, size := nextRound(beforeFailure(pending))
	if err := memory.contents.acquire(ctx, size); err != nil {
		return 0, err
	}
	defer memory.contents.release(size)
	defer dropPayloads(round)
	stepAll(ctx, round, (*message.Fetch).Read)
	ready := beforeFailure(round)

	cost := encodingCost(ready)
	if err := memory.documents.acquire(ctx, cost); err != nil {
		return 0, err
	}
	defer memory.documents.release(cost)
	return len(ready), d.write(ctx, ready)
}

func (d *unwrapping) write(ctx context.Context, ready []*pendingFetch) error {
	if d.q.stages != nil {
		return d.q.runStages(ctx, ready)
	}
	var text []byte
	for _, p := range ready {
		text = p.payload.AppendDocument(text[:0], &d.work.encoder, d.q.url, p.message)
		item := d.q.newItem(p.message, p.checkpoint, p.lease)
		item.Document = text
		if err := d.parts.add(ctx, item); err != nil {
			return err
		}
		d.parts.finish(p.source)
	}
	return d.parts.flush(ctx)
}

// stepAll takes one step of every fetch, concurrently.
func stepAll(ctx context.Context, pending []*pendingFetch, step func(*message.Fetch, context.Context) error) {
	var steps sync.WaitGroup
	for _, p := range pending {
		if p.err = nil; p.needsDownload() {
			steps.Go(func() { p.err = step(&p.fetch, ctx) })
		}
	}
	steps.Wait()
}

func (p *pendingFetch) needsDownload() bool { return p.fetch.Needed() }
func (p *pendingFetch) failed() bool        { return p.err != nil }

func beforeFailure(pending []*pendingFetch) []*pendingFetch {
	if i := slices.IndexFunc(pending, (*pendingFetch).failed); i >= 0 {
		return pending[:i]
	}
	return pending
}

func dropPayloads(pending []*pendingFetch) {
	for _, p := range pending {
		p.fetch.Drop()
	}
}
