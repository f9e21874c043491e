package triage

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

var errNoSource = errors.New("SQS does not say which queue it came from: name a queue with --to")

// Sources finds the queue that each message of a dead-letter queue came from. It is safe for concurrent use.
type Sources struct {
	client *sqs.Client
	name   string // of the dead-letter queue

	mu    sync.Mutex
	byARN map[string]source
}

type source struct {
	url string
	err error
}

// FindSources fails if the queue is no queue's dead-letter queue.
func FindSources(ctx context.Context, client *sqs.Client, queueURL string) (*Sources, error) {
	s := &Sources{client: client, name: sqsmodel.QueueName(queueURL), byARN: map[string]source{}}
	switch urls, err := sqsapi.DeadLetterSources(ctx, client, queueURL); {
	case errors.Is(err, sqsapi.ErrSourcesUnknown): // each message still names its own
	case err != nil:
		return nil, err
	case len(urls) == 0:
		return nil, fmt.Errorf("no queue has %s as its dead-letter queue, so its messages have nowhere to go back to: name a queue with --to", s.name)
	}
	return s, nil
}

// Route returns the URL of the queue that a message came from. Even a sole source is no safe guess
// for a message that names none, since SNS, Lambda and other programs write to dead-letter queues too.
func (s *Sources) Route(ctx context.Context, m *document.Message) (string, error) {
	arn := m.SourceQueueARN
	if arn == "" || sqsmodel.Identify(arn).Name == s.name {
		return "", errNoSource
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	found, known := s.byARN[arn]
	if !known {
		if found.url, found.err = sqsapi.Resolve(ctx, s.client, arn); found.err == nil || awserr.Permanent(found.err) {
			s.byARN[arn] = found
		}
	}
	return found.url, found.err
}
