package capture

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/internal/message"
	"source-sqs/internal/object"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

// downloads bounds the connections and the memory that queues use to read payloads from S3.
//
// To avoid deadlock, a poller acquires in this order, and all that it needs of each at once:
// a response's budget, the buckets' slots in order of name, contents, documents, a stream slot, largeValues.
type downloads struct {
	contents       byteLimit // bytes as read from S3
	documents      byteLimit // bytes needed to encode them, which can be many times more
	slots, streams int64     // for each bucket

	bodyStreams *semaphore.Weighted // lanes that decode or split bodies, and read no object
	largeValues *semaphore.Weighted // lanes that hold a large value, or a large window of zstd

	mu      sync.Mutex
	buckets map[string]*payloadBucket
}

// A payloadBucket has its own download slots, so that a failing bucket cannot hold up the others.
type payloadBucket struct {
	*object.Bucket
	slots    *semaphore.Weighted // for objects that are read whole
	streams  *semaphore.Weighted // for lanes that stream objects
	readable atomic.Bool         // some object has been opened
}

func newDownloads(limits capacity.Limits, bindings []spec.Binding) *downloads {
	names := map[string]bool{}
	for _, binding := range bindings {
		for _, name := range binding.PayloadBuckets {
			names[name] = true
		}
	}
	return &downloads{
		contents:    newByteLimit(limits.ResponseBytes / 2),
		documents:   newByteLimit(limits.ResponseBytes / 2),
		slots:       int64(max(sqswire.MaxBatch, limits.Downloads/max(1, len(names)))),
		streams:     int64(max(2, limits.Streams/max(1, len(names)))),
		bodyStreams: semaphore.NewWeighted(int64(max(1, limits.Streams/2))),
		largeValues: semaphore.NewWeighted(int64(limits.LargeValues)),
		buckets:     map[string]*payloadBucket{},
	}
}

func (d *downloads) bucket(client *s3.Client, name string) *payloadBucket {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.buckets[name] == nil {
		d.buckets[name] = &payloadBucket{Bucket: message.Bucket(client, name), slots: semaphore.NewWeighted(d.slots), streams: semaphore.NewWeighted(d.streams)}
	}
	return d.buckets[name]
}

// streamSlots bounds the lanes that read from a bucket or, if name is empty, from none.
func (d *downloads) streamSlots(client *s3.Client, name string) *semaphore.Weighted {
	if name == "" {
		return d.bodyStreams
	}
	return d.bucket(client, name).streams
}

// acquire waits for a slot for each pending download. The caller calls release, even after an error.
func (d *downloads) acquire(ctx context.Context, pending []*pendingFetch) (release func(), err error) {
	wanted, held := map[string]int64{}, map[*payloadBucket]int64{}
	for _, p := range pending {
		if p.needsDownload() {
			wanted[p.payload.Pointer.Bucket]++
		}
	}
	release = func() {
		for b, count := range held {
			b.slots.Release(count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		b := d.bucket(nil, name) // Follow has opened it already
		if err := b.slots.Acquire(ctx, wanted[name]); err != nil {
			return release, err
		}
		held[b] = wanted[name]
	}
	return release, nil
}

// nextRound returns the first fetches whose objects together are no larger than one object may be.
func nextRound(pending []*pendingFetch) (round []*pendingFetch, size int64) {
	for i, p := range pending {
		if size+p.fetch.Size() > message.MaxObject {
			return pending[:i], size
		}
		size += p.fetch.Size()
	}
	return pending, size
}

// encodingCost is an upper estimate of the length of the documents, plus the
// memory in which the encoder looks for the repeated keys of the largest.
func encodingCost(ready []*pendingFetch) int64 {
	const perMeta, perKey = 1 << 10, 64
	var text, scratch int64
	for _, p := range ready {
		body := p.payload.Body
		text += escapedSize(body) + perMeta + 2*int64(len(p.message.Body))
		for _, attribute := range p.message.Attributes {
			text += perMeta + 2*escapedSize(attribute.Value)
		}
		scratch = max(scratch, perKey*int64(bytes.Count(body, []byte(":"))))
	}
	return text + scratch
}

// escapedSize is an upper bound on the length of UTF-8 text inside a JSON string.
func escapedSize(text []byte) int64 {
	size := int64(len(text))
	for _, b := range text {
		switch {
		case b == '"', b == '\\', b == '\n':
			size++
		case b < ' ', b == 0xe2: // the first byte of U+2028 and U+2029
			size += int64(len(`\u0000`)) - 1
		}
	}
	return size
}
