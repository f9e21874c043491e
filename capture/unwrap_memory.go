package capture

import (
	"bytes"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"source-sqs/internal/bucket"
	"source-sqs/internal/unwrap"
)

// maxDownloads is over all queues. At 50 ms each, so many bring 5,000 objects a second.
const maxDownloads = 256

// objects is what all queues share in following pointers.
//
// A poller that holds a response's budget takes downloads, then contents, then
// documents. It takes all that it needs of each at once, and never goes back for
// an earlier one while it holds a later, so no two pollers can wait for each other.
type objects struct {
	buckets    map[string]*bucket.Bucket
	downloads  *semaphore.Weighted
	contents   allowance // bytes as read from S3
	documents  allowance // bytes that encoding them takes, which can be many times more
	unfollowed rate.Sometimes
}

// newObjects shares out as many bytes as responses may take.
func newObjects(options Options, responses *budget) (*objects, error) {
	o := &objects{
		buckets:    map[string]*bucket.Bucket{},
		downloads:  semaphore.NewWeighted(maxDownloads),
		contents:   newAllowance(responses.limit / 2),
		documents:  newAllowance(responses.limit / 2),
		unfollowed: rate.Sometimes{First: 10, Interval: 30 * time.Second},
	}
	for _, binding := range options.Bindings {
		for _, name := range binding.PayloadBuckets {
			if options.S3 == nil {
				return nil, errors.New("a binding has payload buckets, so Options.S3 is required")
			}
			if o.buckets[name] == nil {
				o.buckets[name] = unwrap.Bucket(options.S3, name)
			}
		}
	}
	return o, nil
}

// nextTurn returns the first parcels whose objects together are no larger than one may be.
func nextTurn(parcels []*parcel) (turn []*parcel, size int64) {
	for i, p := range parcels {
		if size+p.fetch.Size() > unwrap.MaxObject {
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
