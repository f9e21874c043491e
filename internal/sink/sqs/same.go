package sqssink

import (
	"cmp"
	"context"
	"maps"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// SameQueue reports whether two URLs lead to one queue. It asks the servers, since one queue has many URLs
// and two servers may give their queues one ARN. Where they will not say, it goes by the URLs.
func SameQueue(ctx context.Context, a *sqs.Client, aURL string, b *sqs.Client, bURL string) bool {
	if first, second := identityOf(ctx, a, aURL), identityOf(ctx, b, bURL); len(first) > 0 && len(second) > 0 {
		return maps.Equal(first, second)
	}
	first, second := sqsmodel.Identify(aURL), sqsmodel.Identify(bURL)
	first.Region, second.Region = cmp.Or(first.Region, a.Options().Region), cmp.Or(second.Region, b.Options().Region)
	return sqsmodel.Match(first, second)
}

// identityOf returns a queue's ARN and time of creation, or nothing.
func identityOf(ctx context.Context, client *sqs.Client, queueURL string) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, retry.CallTimeout)
	defer cancel()
	q, _ := sqsapi.ReadQueue(ctx, client, queueURL) // without an answer, the URLs decide
	maps.DeleteFunc(q.Attributes, func(name, _ string) bool { return name != "QueueArn" && name != "CreatedTimestamp" })
	return q.Attributes
}
