package queueadmin

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Change is new settings for an existing queue.
type Change struct {
	plan            Plan
	setsMaxReceives bool
}

// Change is like Plan, for a queue that exists. Unless setsMaxReceives, the queue keeps its own limit if it has one.
func (f Flags) Change(name string, setsMaxReceives bool) (Change, error) {
	if f.ContentDeduplication && !sqsmodel.IsFIFO(name) {
		return Change{}, errors.New("--content-deduplication is for FIFO queues")
	}
	plan, err := f.Plan(name)
	if err != nil {
		return Change{}, err
	}
	if delete(plan.attributes, "FifoQueue"); len(plan.attributes) == 0 && plan.deadLetterQueue == "" && !setsMaxReceives {
		return Change{}, errors.New("give a setting to change, such as --visibility-timeout")
	}
	if _, set := plan.attributes["RedrivePolicy"]; set && setsMaxReceives {
		return Change{}, errors.New("--max-receives and --attribute both set RedrivePolicy: remove one")
	}
	return Change{plan, setsMaxReceives}, nil
}

// ShortensRetention returns the retention that the change sets, and whether that may be shorter than the queue's.
func (c Change) ShortensRetention(q sqsapi.Queue) (retention time.Duration, shorter bool) {
	const attribute = "MessageRetentionPeriod"
	wanted, err := strconv.Atoi(strings.TrimSpace(c.plan.attributes[attribute]))
	if err != nil {
		return 0, false // it is not set, or SQS refuses it
	}
	current, err := strconv.Atoi(q.Attributes[attribute])
	return time.Duration(wanted) * time.Second, err != nil || wanted < current
}

// Apply changes the queue, and returns the attributes that it set.
func (c Change) Apply(ctx context.Context, client *sqs.Client, q sqsapi.Queue) (map[string]string, error) {
	plan := c.plan
	switch current := q.Redrive(); {
	case current == nil && c.setsMaxReceives && plan.deadLetterQueue == "":
		return nil, fmt.Errorf("%s has no dead-letter queue, so --max-receives needs --dead-letter-queue", q.Name())
	case current == nil:
	case !c.setsMaxReceives:
		plan.maxReceives = int(current.Deliveries())
	case plan.deadLetterQueue == "":
		plan.deadLetterQueue = current.Target
	}
	attributes, err := plan.resolveAttributes(ctx, client)
	if err != nil {
		return nil, err
	}
	if _, err = retry.Call(ctx, func(ctx context.Context) (*sqs.SetQueueAttributesOutput, error) {
		return client.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{QueueUrl: &q.URL, Attributes: attributes})
	}); err != nil {
		return nil, awserr.Explain("SetQueueAttributes", q.URL, err)
	}
	return attributes, nil
}
