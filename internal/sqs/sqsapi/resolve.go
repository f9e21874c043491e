// Package sqsapi finds and describes queues, and sends messages to them.
package sqsapi

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsmodel"
)

// Resolve returns the URL of a queue given by name, URL or ARN. Only a name, or an ARN
// on a custom endpoint, is looked up, which takes the sqs:GetQueueUrl permission.
// It refuses a URL or ARN that would lead to a queue of the same name in another region or account.
func Resolve(ctx context.Context, client *sqs.Client, queue string) (string, error) {
	named := sqsmodel.Identify(queue)
	if region := client.Options().Region; named.Region != "" && named.Region != region {
		return "", WrongRegion(queue, region)
	}
	url, err := findURL(ctx, client, queue)
	if err == nil {
		err = checkPlace(sqsmodel.Queue{Name: named.Name, Account: named.Account}, sqsmodel.Identify(url))
	}
	if err == nil {
		err = askPlace(ctx, client, named, url)
	}
	if err != nil {
		return "", err
	}
	return url, nil
}

func findURL(ctx context.Context, client *sqs.Client, queue string) (string, error) {
	switch {
	case strings.HasPrefix(queue, "arn:"):
		return resolveARN(ctx, client, queue)
	case strings.Contains(queue, "/"):
		q, err := sqsmodel.ParseURL(queue)
		if err != nil {
			return "", fmt.Errorf("the queue given %w", err)
		}
		return q.URL, nil
	case !sqsmodel.ValidName(queue):
		return "", fmt.Errorf("%.100q is not a queue's URL, ARN or name (%s)", queue, sqsmodel.NameRule)
	}
	return askURL(ctx, client, &sqs.GetQueueUrlInput{QueueName: &queue})
}

func resolveARN(ctx context.Context, client *sqs.Client, text string) (string, error) {
	q, err := sqsmodel.ParseARN(text)
	if err != nil {
		return "", fmt.Errorf("%.200q %w", text, err)
	}
	if client.Options().BaseEndpoint != nil {
		return askURL(ctx, client, &sqs.GetQueueUrlInput{QueueName: &q.Name, QueueOwnerAWSAccountId: &q.Account})
	}
	// On AWS a queue's URL is its region's endpoint, which the SDK knows for every partition.
	endpoint, err := sqs.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sqs.EndpointParameters{Region: &q.Region})
	if err != nil {
		return "", fmt.Errorf("finding the endpoint of %q: %w", text, err)
	}
	return endpoint.URI.JoinPath(q.Account, q.Name).String(), nil
}

func askURL(ctx context.Context, client *sqs.Client, in *sqs.GetQueueUrlInput) (string, error) {
	out, err := retry.Call(ctx, func(ctx context.Context) (*sqs.GetQueueUrlOutput, error) {
		return client.GetQueueUrl(ctx, in)
	})
	if err != nil {
		return "", awserr.Explain("GetQueueUrl", *in.QueueName, err)
	}
	q, err := sqsmodel.ParseURL(aws.ToString(out.QueueUrl))
	if err != nil {
		return "", fmt.Errorf("the server's answer for queue %s %w", *in.QueueName, err)
	}
	return q.URL, nil
}
