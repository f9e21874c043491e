// Record makes the recordings that the snapshot tests replay, by sending sample messages through moto.
// Unlike source-sqs record, it deletes each one, and so gets past the head of a FIFO group.
//
//	go run ./tests/conformance/record http://127.0.0.1:25001 tests/testdata/recordings
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format/recording"
	"source-sqs/internal/sqs/sqsapi"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: record MOTO_ENDPOINT DIRECTORY")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func run(endpoint, directory string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client := sqs.New(sqs.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	for _, sample := range []sampleQueue{standardSample(), fifoSample()} {
		recorded, err := record(ctx, client, sample)
		if err != nil {
			return fmt.Errorf("queue %s: %w", sample.name, err)
		}
		if err := os.WriteFile(filepath.Join(directory, sample.file), recorded, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func record(ctx context.Context, client *sqs.Client, sample sampleQueue) ([]byte, error) {
	queue, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &sample.name, Attributes: sample.attributes})
	if err != nil {
		return nil, err
	}
	described, err := sqsapi.Inspect(ctx, client, *queue.QueueUrl)
	if err != nil {
		return nil, err
	}
	if described.Depth().Total() > 0 {
		return nil, errors.New("it holds messages already; use a fresh moto")
	}
	var file bytes.Buffer
	writer, err := recording.NewWriter(&file, recording.Header{Queue: sample.name, Attributes: described.Attributes})
	if err != nil {
		return nil, err
	}
	for _, input := range sample.messages {
		input.QueueUrl = queue.QueueUrl
		received, err := roundTrip(ctx, client, &input)
		if err != nil {
			return nil, err
		}
		if err := writer.Write(received); err != nil {
			return nil, err
		}
	}
	err = writer.End()
	return file.Bytes(), err
}

// roundTrip takes one message through the queue, so that the recording is in the order of the samples.
func roundTrip(ctx context.Context, client *sqs.Client, input *sqs.SendMessageInput) (types.Message, error) {
	if _, err := client.SendMessage(ctx, input); err != nil {
		return types.Message{}, err
	}
	out, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: input.QueueUrl, WaitTimeSeconds: 5,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"}, MessageAttributeNames: []string{"All"},
	})
	if err != nil {
		return types.Message{}, err
	}
	if len(out.Messages) == 0 {
		return types.Message{}, errors.New("a message was taken for a repeat of an earlier run's; use a fresh moto")
	}
	_, err = client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: input.QueueUrl, ReceiptHandle: out.Messages[0].ReceiptHandle})
	return out.Messages[0], err
}
