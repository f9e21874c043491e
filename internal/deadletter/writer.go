package deadletter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
)

// A Writer stores dead letters. It is safe for concurrent use.
type Writer struct {
	place
	pipeline string
	wrapped  bool

	mu    sync.Mutex
	stats Stats
}

// Stats are Data Prepper's six metrics. A request is one file, with the SDK's retries of it.
type Stats struct {
	RecordsSuccess, RecordsFailed int64
	RequestSuccess, RequestFailed int64

	// Failed requests count in both.
	SizeBytes Summary[int64]
	Latency   Summary[time.Duration]
}

// A Summary describes all the values seen since the start.
type Summary[T int64 | time.Duration] struct {
	Count    int64
	Sum, Max T
}

func (s *Summary[T]) add(value T) {
	s.Count, s.Sum, s.Max = s.Count+1, s.Sum+value, max(s.Max, value)
}

// NewWriter does no I/O. For file:DIR the account may be zero.
func NewWriter(account connect.Account, c config.DLQ, pipeline string) (*Writer, error) {
	place, err := locate(account, c)
	if err != nil {
		return nil, err
	}
	return &Writer{place: place, pipeline: pipeline, wrapped: c.Format == wrapperKey}, nil
}

// Check looks for problems that would make a write fail, and leaves no file behind.
// It needs no permission on a bucket, and so cannot prove that writing is allowed.
func (w *Writer) Check(ctx context.Context) error {
	return explain(w.store.Check(ctx, w.prefix.Fixed()))
}

func explain(err error) error {
	if _, onDisk := errors.AsType[object.WriteError](err); onDisk {
		return fmt.Errorf("dead letters cannot be written: %w", err)
	}
	return err
}

// Permanent reports whether an error of [Writer.Check] would recur until an operator acts.
func Permanent(err error) bool {
	_, onDisk := errors.AsType[object.WriteError](err)
	return onDisk || awserr.Permanent(err)
}

// Write stores the letters durably, as one file.
func (w *Writer) Write(ctx context.Context, letters []sink.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	now := time.Now()
	content, err := encode(letters, w.pipeline, now, w.wrapped)
	if err == nil {
		err = w.store.Put(ctx, w.prefix.Fill(template.Values{Time: now})+w.name(w.pipeline, letters[0].Plugin, now), "application/json", content)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.stats.SizeBytes.add(int64(len(content)))
	w.stats.Latency.add(time.Since(now))
	if err != nil {
		w.stats.RequestFailed++
		w.stats.RecordsFailed += int64(len(letters))
		return explain(err)
	}
	w.stats.RequestSuccess++
	w.stats.RecordsSuccess += int64(len(letters))
	return nil
}

// Stats returns the counts so far.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stats
}
