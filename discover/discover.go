// Package discover turns queues into bindings, and checks that bindings can run.
package discover

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/spec"
)

// A Binding is a queue, with the collection that suits it.
type Binding struct {
	// Name is the recommended name of the collection. No two differ only in case, as Flow requires.
	Name string
	// Resource is the binding's configuration, with only its QueueURL set.
	Resource spec.Binding
	// Key holds the JSON pointers that identify a document, and are the same for a redelivery.
	Key []string
	// Schema is the JSON Schema of the queue's documents. Bindings share it: do not modify it.
	Schema []byte
	// DeadLetterOf names a queue whose dead-letter queue this is. Only [MarkDeadLetterQueues] sets it.
	DeadLetterOf string
}

// Queues returns a binding for each queue in the client's account and region whose
// name begins with prefix, in order of name. It needs only sqs:ListQueues.
func Queues(ctx context.Context, client *sqs.Client, prefix string) ([]Binding, error) {
	queues, err := sqsapi.List(ctx, client, prefix)
	if err != nil {
		return nil, err
	}
	standard, fifo := documentSchema(false), documentSchema(true)
	bindings := make([]Binding, len(queues))
	for i, q := range queues {
		bindings[i] = Binding{Name: q.Name, Resource: spec.Binding{QueueURL: q.URL}, Key: key(q.FIFO), Schema: standard}
		if q.FIFO {
			bindings[i].Schema = fifo
		}
	}
	distinguish(bindings)
	return bindings, nil
}

// MarkDeadLetterQueues sets each binding's DeadLetterOf, with one call of sqs:ListDeadLetterSourceQueues
// for each. A call that is denied, or that the server does not support, marks nothing and is no error.
func MarkDeadLetterQueues(ctx context.Context, client *sqs.Client, bindings []Binding) error {
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(concurrency)
	for i := range bindings {
		lookups.Go(func() (err error) {
			bindings[i].DeadLetterOf, err = sqsapi.DeadLetterOf(ctx, client, bindings[i].Resource.QueueURL)
			return err
		})
	}
	return lookups.Wait()
}

// distinguish numbers the names that differ only in case. No queue's
// name has a dot before a number, so the new names clash with none.
func distinguish(bindings []Binding) {
	count := map[string]int{}
	for i := range bindings {
		folded := strings.ToLower(bindings[i].Name)
		if count[folded]++; count[folded] > 1 {
			bindings[i].Name += fmt.Sprint(".", count[folded])
		}
	}
}
