// Package queueadmin lists, describes, creates, changes, purges and deletes queues.
package queueadmin

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

// Purge destroys a queue's messages.
func Purge(ctx context.Context, client *sqs.Client, url string) error {
	_, err := retry.Call(ctx, func(ctx context.Context) (*sqs.PurgeQueueOutput, error) {
		return client.PurgeQueue(ctx, &sqs.PurgeQueueInput{QueueUrl: &url})
	})
	switch {
	case err == nil:
		return nil
	case awserr.Code(err) == "PurgeQueueInProgress":
		return fmt.Errorf("a purge of %s is under way, and SQS allows one a minute: wait, and try again", url)
	}
	return awserr.Explain("PurgeQueue", url, err)
}

// Delete destroys a queue, with its messages.
func Delete(ctx context.Context, client *sqs.Client, url string) error {
	_, err := retry.Call(ctx, func(ctx context.Context) (*sqs.DeleteQueueOutput, error) {
		return client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: &url})
	})
	if err != nil {
		return awserr.Explain("DeleteQueue", url, err)
	}
	return nil
}
