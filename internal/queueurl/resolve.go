package queueurl

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/fault"
)

var accountPattern = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// Resolve returns the URL of a queue given by name, URL or ARN. Only a name, or an ARN
// on a custom endpoint, is looked up, which takes the sqs:GetQueueUrl permission.
func Resolve(ctx context.Context, client *sqs.Client, queue string) (string, error) {
	switch {
	case strings.HasPrefix(queue, "arn:"):
		return resolveARN(ctx, client, queue)
	case strings.Contains(queue, "/"):
		q, err := Parse(queue)
		if err != nil {
			return "", fmt.Errorf("the queue given %w", err)
		}
		return q.URL, nil
	case !validName(queue):
		return "", fmt.Errorf("%.100q is not a queue's URL, ARN or name (%s)", queue, nameRule)
	}
	return lookUp(ctx, client, &sqs.GetQueueUrlInput{QueueName: &queue})
}

func resolveARN(ctx context.Context, client *sqs.Client, text string) (string, error) {
	a, err := parseARN(text)
	if err != nil {
		return "", fmt.Errorf("%.200q %w", text, err)
	}
	if client.Options().BaseEndpoint != nil {
		return lookUp(ctx, client, &sqs.GetQueueUrlInput{QueueName: &a.Resource, QueueOwnerAWSAccountId: &a.AccountID})
	}
	// On AWS a queue's URL is its region's endpoint, which the SDK knows for every partition.
	endpoint, err := sqs.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sqs.EndpointParameters{Region: &a.Region})
	if err != nil {
		return "", fmt.Errorf("finding the endpoint of %q: %w", text, err)
	}
	return endpoint.URI.JoinPath(a.AccountID, a.Resource).String(), nil
}

func parseARN(text string) (arn.ARN, error) {
	a, err := arn.Parse(text)
	if err != nil || a.Service != "sqs" || a.Region == "" || !accountPattern.MatchString(a.AccountID) || !validName(a.Resource) {
		return arn.ARN{}, errors.New("is not a queue's ARN, such as arn:aws:sqs:us-east-1:123456789012:orders")
	}
	return a, nil
}

func lookUp(ctx context.Context, client *sqs.Client, in *sqs.GetQueueUrlInput) (string, error) {
	out, err := fault.Retry(ctx, func(ctx context.Context) (*sqs.GetQueueUrlOutput, error) {
		return client.GetQueueUrl(ctx, in)
	})
	if err != nil {
		return "", fault.Explain("GetQueueUrl", *in.QueueName, err)
	}
	q, err := Parse(aws.ToString(out.QueueUrl))
	if err != nil {
		return "", fmt.Errorf("the server's answer for queue %s %w", *in.QueueName, err)
	}
	return q.URL, nil
}
