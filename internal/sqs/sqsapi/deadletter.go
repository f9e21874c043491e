package sqsapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
)

// ErrSourcesUnknown means that the server denies sqs:ListDeadLetterSourceQueues, or does not have that action.
var ErrSourcesUnknown = errors.New("the server does not say which queues are dead-letter queues")

// DeadLetterSources returns the URLs of the first thousand other queues that have this one as their dead-letter queue.
func DeadLetterSources(ctx context.Context, client *sqs.Client, url string) (sources []string, err error) {
	var refusal error
	sources, err = retry.Call(ctx, func(ctx context.Context) ([]string, error) {
		out, err := client.ListDeadLetterSourceQueues(ctx, &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: &url})
		switch {
		case err == nil:
			return out.QueueUrls, nil
		case notImplemented(err), awserr.Permanent(err) && !awserr.NoQueue(err):
			refusal = err
			return nil, nil
		}
		return nil, err
	})
	switch {
	case refusal != nil:
		return nil, fmt.Errorf("%w: %w", ErrSourcesUnknown, awserr.Explain("ListDeadLetterSourceQueues", url, refusal))
	case err != nil:
		return nil, awserr.Explain("ListDeadLetterSourceQueues", url, err)
	}
	return slices.DeleteFunc(sources, func(source string) bool { return sqsmodel.QueueName(source) == sqsmodel.QueueName(url) }), nil
}

func notImplemented(err error) bool {
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	return ok && response.HTTPStatusCode() == http.StatusNotImplemented
}

// DeadLetterOf returns the name of a queue that has this one as its dead-letter queue.
// That is empty if there is none, if the server will not say, or if the queue is gone.
func DeadLetterOf(ctx context.Context, client *sqs.Client, url string) (string, error) {
	switch sources, err := DeadLetterSources(ctx, client, url); {
	case errors.Is(err, ErrSourcesUnknown), awserr.NoQueue(err):
		return "", nil
	case len(sources) == 0:
		return "", err
	default:
		return sqsmodel.QueueName(sources[0]), nil
	}
}
