package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"
)

// baselineWorkers are shared out among the queues, each of which gets at least one.
const baselineWorkers = 64

// consumePlainly is the consumer that people write with the SDK: a fixed pool that
// receives, decodes to a map, encodes, waits for its commit and deletes.
func consumePlainly(queueURLs []string, commit time.Duration) error {
	workers, ctx := errgroup.WithContext(context.Background())
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	client := sqs.NewFromConfig(cfg)
	for i := range max(baselineWorkers, len(queueURLs)) {
		workers.Go(func() error {
			for {
				if err := consumeBatch(ctx, client, queueURLs[i%len(queueURLs)], commit); err != nil {
					return err
				}
			}
		})
	}
	return workers.Wait()
}

func consumeBatch(ctx context.Context, client *sqs.Client, queueURL string, commit time.Duration) error {
	received, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &queueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: 20,
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	if err != nil || len(received.Messages) == 0 {
		return err
	}
	var entries []types.DeleteMessageBatchRequestEntry
	for _, m := range received.Messages {
		var document map[string]any
		if err := json.Unmarshal([]byte(*m.Body), &document); err != nil {
			return err
		}
		document["_meta"] = map[string]string{"queueUrl": queueURL, "messageId": *m.MessageId, "sentTimestamp": m.Attributes["SentTimestamp"]}
		if err := json.NewEncoder(os.Stdout).Encode(document); err != nil {
			return err
		}
		entries = append(entries, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
	}
	time.Sleep(commit)
	_, err = client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &queueURL, Entries: entries})
	return err
}
