package sqsapi

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/sqs/sqsmodel"
)

// ResolveTarget is [Resolve] for a queue that is to be sent messages. If no queue has the name, the error says
// that one has it with or without .fifo, or else how to create it.
func ResolveTarget(ctx context.Context, client *sqs.Client, queue string) (string, error) {
	url, err := Resolve(ctx, client, queue)
	if !awserr.NoQueue(err) || !sqsmodel.ValidName(queue) {
		return url, err
	}
	other, isFIFO := strings.CutSuffix(queue, ".fifo")
	if !isFIFO {
		other += ".fifo"
	}
	if _, missing := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &other}); missing == nil {
		return "", fmt.Errorf("%w; did you mean %s?", err, other)
	}
	return "", fmt.Errorf("%w; to create it, run source-sqs queue create %s", err, queue)
}
