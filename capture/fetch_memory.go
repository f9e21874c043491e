package capture

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"source-sqs/internal/aws/bucket"
	"source-sqs/internal/message"
	"source-sqs/internal/sqs/capacity"
	"source-sqs/internal/sqs/sqswire"
)

// objects is what all queues share in following pointers.
//
// A poller that holds a response's budget takes downloads (bucket by bucket, in order of name), then contents, then
// documents. It takes all that it needs of each at once, and never goes back for
// an earlier one while it holds a later, so no two pollers can wait for each other.
type objects struct {
	buckets    map[string]*payloadBucket
	contents   allowance // bytes as read from S3
	documents  allowance // bytes that encoding them takes, which can be many times more
	unfollowed rate.Sometimes
}

// A payloadBucket has its own share of the downloads, so that one that is failing cannot hold up the others.
type payloadBucket struct {
	*bucket.Bucket
	downloads *semaphore.Weighted
}

// newObjects shares out as many bytes as responses may take.
func newObjects(options Options, limits capacity.Limits) (*objects, error) {
	o := &objects{
		buckets:    map[string]*payloadBucket{},
		contents:   newAllowance(limits.ResponseBytes / 2),
		documents:  newAllowance(limits.ResponseBytes / 2),
		unfollowed: rate.Sometimes{First: 10, Interval: 30 * time.Second},
	}
	for _, binding := range options.Bindings {
		for _, name := range binding.PayloadBuckets {
			if options.S3 == nil {
				return nil, errors.New("a binding has payload buckets, so Options.S3 is required")
			}
			if o.buckets[name] == nil {
				o.buckets[name] = &payloadBucket{Bucket: message.Bucket(options.S3, name)}
			}
		}
	}
	for _, b := range o.buckets {
		b.downloads = semaphore.NewWeighted(int64(max(sqswire.MaxBatch, limits.Downloads/len(o.buckets))))
	}
	return o, nil
}

// acquireDownloads waits until the objects of all the parcels may be opened. The caller calls release, even after an error.
func (o *objects) acquireDownloads(ctx context.Context, parcels []*parcel) (release func(), err error) {
	wanted, held := map[string]int64{}, map[string]int64{}
	for _, p := range parcels {
		if p.fetch.Needed() {
			wanted[p.payload.Pointer.Bucket]++
		}
	}
	release = func() {
		for name, count := range held {
			o.buckets[name].downloads.Release(count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if err := o.buckets[name].downloads.Acquire(ctx, wanted[name]); err != nil {
			return release, err
		}
		held[name] = wanted[name]
	}
	return release, nil
}

// nextTurn returns the first parcels whose objects together are no larger than one may be.
func nextTurn(parcels []*parcel) (turn []*parcel, size int64) {
	for i, p := range parcels {
		if size+p.fetch.Size() > message.MaxObject {
			return parcels[:i], size
		}
		size += p.fetch.Size()
	}
	return parcels, size
}

// encodingCost estimates, on the high side, the length of the parcels' documents and
// the memory in which the encoder looks for their repeated keys.
func encodingCost(parcels []*parcel) (text, scratch int64) {
	const perMeta, perKey = 1 << 10, 64
	for _, p := range parcels {
		body := p.payload.Body
		text += escapedSize(body) + perMeta + 2*int64(len(p.item.Message.Body))
		for _, attribute := range p.item.Message.Attributes {
			text += perMeta + 2*escapedSize(attribute.Value)
		}
		scratch = max(scratch, perKey*int64(bytes.Count(body, []byte(":"))))
	}
	return text, scratch
}

// escapedSize is no less than the length of UTF-8 text inside a JSON string.
func escapedSize(text []byte) int64 {
	size := int64(len(text))
	for _, b := range text {
		switch {
		case b == '"', b == '\\', b == '\n':
			size++
		case b < ' ', b == 0xe2: // how U+2028 and U+2029 begin
			size += int64(len(`\u0000`)) - 1
		}
	}
	return size
}
