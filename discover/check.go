package discover

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/fault"
	"source-sqs/internal/queueurl"
)

const (
	bogusHandle  = "source-sqs-permission-check"
	probeTimeout = 5 * time.Second
)

// checkQueue makes two calls, neither of which touches a message, and returns the queue's redrive policy.
func checkQueue(ctx context.Context, client *sqs.Client, q queueurl.Queue) (redrivePolicy string, err error) {
	// SQS ignores a URL's host, so it would serve a queue of the same name in the client's region.
	options := client.Options()
	foreign := q.Region != "" && q.Region != options.Region
	if foreign && options.BaseEndpoint == nil {
		return "", wrongRegion(q, options.Region)
	}
	out, err := fault.Retry(ctx, func(ctx context.Context) (*sqs.GetQueueAttributesOutput, error) {
		return client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
			QueueUrl: &q.URL, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
		})
	})
	// A custom endpoint may know no regions, so there its answer decides.
	switch {
	case err != nil && foreign && fault.Lasting(err):
		return "", fmt.Errorf("%w; %w", wrongRegion(q, options.Region), explain("GetQueueAttributes", q, err))
	case err != nil:
		return "", explain("GetQueueAttributes", q, err)
	case foreign && queueurl.RegionOf(out.Attributes[string(types.QueueAttributeNameQueueArn)]) == options.Region:
		return "", wrongRegion(q, options.Region)
	}
	return out.Attributes[string(types.QueueAttributeNameRedrivePolicy)], probeDelete(ctx, client, q)
}

func wrongRegion(q queueurl.Queue, region string) error {
	return fmt.Errorf("queue %s is in region %s, but the configured region is %s: set region to %[2]s, or give the queue a capture of its own", q.URL, q.Region, region)
}

// probeDelete deletes by a handle that no message has. Servers
// answer that in many ways, and only a denial proves anything.
func probeDelete(ctx context.Context, client *sqs.Client, q queueurl.Queue) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.URL, ReceiptHandle: aws.String(bogusHandle)},
		func(o *sqs.Options) { o.Retryer = aws.NopRetryer{} })
	if err != nil && fault.Denied(err) {
		return fault.Explain("DeleteMessage", q.URL, err)
	}
	return nil
}
