// This program uses only the public packages. Given an endpoint and a queue URL,
// it lists the queues and captures two messages.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"source-sqs/capture"
	"source-sqs/discover"
	"source-sqs/spec"
)

type printer struct{}

func (printer) Write(_ context.Context, items []capture.Item) error {
	for _, item := range items {
		fmt.Printf("%s: %s\n", item.Group, item.Message.Body)
		item.Receipt.Commit()
	}
	return nil
}

func (printer) Flush()                      {}
func (printer) Done() <-chan struct{}       { return nil }
func (printer) Close(context.Context) error { return nil }

func main() {
	ctx := context.Background()
	endpoint := spec.Endpoint{Region: "us-east-1", Advanced: spec.Advanced{Endpoint: os.Args[1]}}
	queues, payloads, err := capture.Connect(ctx, endpoint)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("S3 at", *payloads.Options().BaseEndpoint)

	found, err := discover.Queues(ctx, queues, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, queue := range found {
		fmt.Println(queue.Name, queue.Key)
	}

	engine := capture.New(queues, printer{}, capture.Options{
		Bindings:    []spec.Binding{{QueueURL: os.Args[2]}},
		S3:          payloads,
		MaxMessages: 2,
	})
	if err := engine.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(engine.Stats()[0].Deleted, "deleted")
}
