package message

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
)

// standaloneAttempts is how often a download is tried while a user waits for it.
const standaloneAttempts = 6

// Run applies all the stages to one message, as a capture would.
func (b *Binding) Run(ctx context.Context, queueURL string, m *document.Message, emit func(*Part) error) error {
	return b.Stages.runAlone(ctx, queueURL, m, standalone{client: b.S3, emit: emit})
}

// Trace is like Run, but also emits the parts that are dropped.
func (b *Binding) Trace(ctx context.Context, queueURL string, m *document.Message, emit func(*Part) error) error {
	return b.Stages.runAlone(ctx, queueURL, m, standalone{client: b.S3, emit: emit, trace: true})
}

func (s *Stages) runAlone(ctx context.Context, queueURL string, m *document.Message, host standalone) error {
	if host.client == nil && len(s.binding.PayloadBuckets) > 0 {
		return errors.New("reading payload buckets needs an S3 client")
	}
	payload := Unwrap(m, &s.binding)
	if pointer := payload.Pointer; pointer != nil && pointer.Err == nil {
		fetch := payload.Follow(Bucket(host.client, pointer.Bucket))
		_, err := retry.For(ctx, retry.CallTimeout, func() (struct{}, error) {
			if err := fetch.Open(ctx); err != nil {
				return struct{}{}, err
			}
			return struct{}{}, fetch.Read(ctx)
		})
		if err != nil {
			return err
		}
	}
	if !s.binding.HasStages() {
		doc := payload.AppendDocument(nil, new(document.Encoder), queueURL, m)
		return host.emit(&Part{Document: doc, Input: doc})
	}
	job := s.NewJob(queueURL, m, &payload)
	job.emitsDropped = host.trace
	return job.Run(ctx, host)
}

// standalone is the Host of a single job, which needs no limits.
type standalone struct {
	client *s3.Client
	emit   func(*Part) error
	trace  bool
}

func (h standalone) Emit(_ context.Context, part *Part) error  { return h.emit(part) }
func (standalone) IsOutput(_, _ string) bool                   { return false }
func (standalone) Count(Counts)                                {}
func (h standalone) Bucket(name string) *object.Bucket         { return Bucket(h.client, name) }
func (standalone) Reserve(context.Context) (func(), error)     { return func() {}, nil }
func (standalone) Denied(context.Context, string, error) error { return nil }

func (standalone) Retry(_ context.Context, attempt int, err error) bool {
	return attempt < standaloneAttempts && !awserr.Permanent(err)
}
