package sqsapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
)

// pageSize must be sent: without it SQS cuts the list short and gives no token.
const pageSize = 1000

// List returns the queues in the client's account and region whose names begin with prefix, in order of name.
func List(ctx context.Context, client *sqs.Client, prefix string) ([]sqsmodel.Queue, error) {
	urls, err := listURLs(ctx, client, prefix)
	if err != nil {
		return nil, err
	}
	queues := make([]sqsmodel.Queue, len(urls))
	for i, url := range urls {
		if queues[i], err = sqsmodel.ParseURL(url); err != nil {
			return nil, fmt.Errorf("the server listed %.200q, which %w", url, err)
		}
	}
	slices.SortStableFunc(queues, func(a, b sqsmodel.Queue) int { return strings.Compare(a.Name, b.Name) })
	return queues, nil
}

// listURLs returns each URL once, although a queue made between two pages can make one repeat.
func listURLs(ctx context.Context, client *sqs.Client, prefix string) ([]string, error) {
	in := &sqs.ListQueuesInput{MaxResults: aws.Int32(pageSize)}
	if prefix != "" {
		in.QueueNamePrefix = &prefix
	}
	var urls []string
	for tokens := map[string]bool{}; ; {
		page, err := retry.Call(ctx, func(ctx context.Context) (*sqs.ListQueuesOutput, error) {
			return client.ListQueues(ctx, in)
		})
		if err != nil {
			return nil, awserr.Explain("ListQueues", "", err)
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
