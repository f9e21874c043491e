package send

import (
	"context"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/stage/s3event"
)

// A Backfill is the existing objects to announce. It is listed once, and its counts may be read meanwhile.
type Backfill struct {
	Bucket             *object.Bucket
	Prefix, StartAfter string
	Since, Until       time.Time // by last modification; Until itself is excluded, and a zero time is no limit

	objects, bytes, skipped atomic.Int64
}

// A Tally counts what a Backfill has listed.
type Tally struct {
	Objects int64 `json:"objects"`
	Bytes   int64 `json:"bytes"`
	Skipped int64 `json:"skipped"` // folders, empty objects, and those outside the period
}

// Tally returns the counts so far.
func (b *Backfill) Tally() Tally { return Tally{b.objects.Load(), b.bytes.Load(), b.skipped.Load()} }

// Count lists the objects, and announces none.
func (b *Backfill) Count(ctx context.Context) error {
	for _, err := range b.notifications(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}

// Objects is an input of one S3 notification for each object, in the order of their keys.
func (t *Template) Objects(ctx context.Context, b *Backfill) *Input {
	return &Input{
		template: t, stream: true,
		lines:   func() iter.Seq2[line, error] { return b.notifications(ctx) },
		subject: func(l line) string { return "the notification of " + b.Bucket.URL(l.key) },
	}
}

func (b *Backfill) notifications(ctx context.Context) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		for o, err := range b.Bucket.ListFrom(ctx, b.Prefix, b.StartAfter) {
			if err != nil {
				yield(line{}, err)
				return
			}
			if !b.takes(o) {
				b.skipped.Add(1)
				continue
			}
			b.bytes.Add(o.Size)
			if !yield(line{number: int(b.objects.Add(1)), key: o.Key, text: s3event.Announce(b.Bucket.Name(), b.Bucket.Region(), o)}, nil) {
				return
			}
		}
	}
}

func (b *Backfill) takes(o object.Info) bool {
	return o.Size > 0 && !strings.HasSuffix(o.Key, "/") && !o.Modified.Before(b.Since) && (b.Until.IsZero() || o.Modified.Before(b.Until))
}
