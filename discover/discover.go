// Package discover turns queues into bindings, and checks that bindings can run.
package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/fault"
	"source-sqs/internal/queueurl"
	"source-sqs/spec"
)

// pageSize must be sent: without it SQS cuts the list short and gives no token.
const pageSize = 1000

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
}

// Queues returns a binding for each queue in the client's account and region whose
// name begins with prefix, in order of name. It needs only sqs:ListQueues.
func Queues(ctx context.Context, client *sqs.Client, prefix string) ([]Binding, error) {
	urls, err := list(ctx, client, prefix)
	if err != nil {
		return nil, err
	}
	standard, fifo := documentSchema(false), documentSchema(true)
	bindings := make([]Binding, len(urls))
	for i, url := range urls {
		q, err := queueurl.Parse(url)
		if err != nil {
			return nil, fmt.Errorf("the server listed %.200q, which %w", url, err)
		}
		bindings[i] = Binding{Name: q.Name, Resource: spec.Binding{QueueURL: url}, Key: key(q.FIFO), Schema: standard}
		if q.FIFO {
			bindings[i].Schema = fifo
		}
	}
	slices.SortStableFunc(bindings, func(a, b Binding) int { return strings.Compare(a.Name, b.Name) })
	distinguish(bindings)
	return bindings, nil
}

// list returns each URL once, although a queue made between two pages can make one repeat.
func list(ctx context.Context, client *sqs.Client, prefix string) ([]string, error) {
	in := &sqs.ListQueuesInput{MaxResults: aws.Int32(pageSize)}
	if prefix != "" {
		in.QueueNamePrefix = &prefix
	}
	var urls []string
	for tokens := map[string]bool{}; ; {
		page, err := fault.Retry(ctx, func(ctx context.Context) (*sqs.ListQueuesOutput, error) {
			return client.ListQueues(ctx, in)
		})
		if err != nil {
			return nil, fault.Explain("ListQueues", "", err)
		}
		urls = append(urls, page.QueueUrls...)
		token := aws.ToString(page.NextToken)
		if token == "" {
			slices.Sort(urls)
			return slices.Compact(urls), nil
		}
		if tokens[token] {
			return nil, errors.New("the server's list of queues repeats without end: name the queues by URL instead")
		}
		tokens[token], in.NextToken = true, &token
	}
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
