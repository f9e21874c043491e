package discover

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	bogusHandle  = "source-sqs-permission-check"
	probeTimeout = 5 * time.Second
)

// checkQueue makes two calls, neither of which touches a message, and returns the queue's redrive policy, if it has one.
func checkQueue(ctx context.Context, client *sqs.Client, q sqsmodel.Queue) (*sqsapi.Redrive, error) {
	// SQS ignores a URL's host, so it would serve a queue of the same name in the client's region.
	options := client.Options()
	foreign := q.Region != "" && q.Region != options.Region
	if foreign && options.BaseEndpoint == nil {
		return nil, sqsapi.WrongRegion(q.URL, options.Region)
	}
	found, err := sqsapi.Inspect(ctx, client, q.URL)
	// A custom endpoint may know no regions, so there its answer decides.
	switch {
	case err != nil && !awserr.Permanent(err):
		return nil, outageError{err}
	case err != nil && foreign:
		return nil, fmt.Errorf("%w; %w", sqsapi.WrongRegion(q.URL, options.Region), err)
	case err != nil:
		return nil, err
	case foreign && sqsmodel.RegionOf(found.Attributes["QueueArn"]) == options.Region:
		return nil, sqsapi.WrongRegion(q.URL, options.Region)
	}
	if err := found.CheckPlace(q); err != nil {
		return nil, err
	}
	return found.Redrive(), probeDelete(ctx, client, q)
}

// probeDelete deletes by a handle that no message has. Servers
// answer that in many ways, and only a denial proves anything.
func probeDelete(ctx context.Context, client *sqs.Client, q sqsmodel.Queue) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.URL, ReceiptHandle: aws.String(bogusHandle)}, noRetries)
	if err != nil && awserr.Denied(err) {
		return awserr.Explain("DeleteMessage", q.URL, err)
	}
	return nil
}

// visibilityDenied tries sqs:ChangeMessageVisibility in the same way.
func visibilityDenied(ctx context.Context, client *sqs.Client, q sqsmodel.Queue) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	in := &sqs.ChangeMessageVisibilityInput{QueueUrl: &q.URL, ReceiptHandle: aws.String(bogusHandle), VisibilityTimeout: 1}
	_, err := client.ChangeMessageVisibility(ctx, in, noRetries)
	return err != nil && awserr.Denied(err)
}

func noRetries(o *sqs.Options) { o.Retryer = retry.OnlyForClock() }
