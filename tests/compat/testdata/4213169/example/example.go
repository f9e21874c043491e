package capture_test

import (
	"context"
	"fmt"
	"log"

	"source-sqs/capture"
	"source-sqs/spec"
)

// printer is a minimal sink. A real one commits only once the document is durable.
type printer struct{}

func (printer) Write(_ context.Context, items []capture.Item) error {
	for _, item := range items {
		if _, err := fmt.Printf("%s\n", item.Document); err != nil {
			item.Receipt.Decline(err)
			continue
		}
		item.Receipt.Commit()
	}
	return nil
}

func (printer) Flush()                      {}
func (printer) Done() <-chan struct{}       { return nil }
func (printer) Close(context.Context) error { return nil }

func Example() {
	ctx := context.Background()
	queues, payloads, err := capture.Connect(ctx, spec.Endpoint{Region: "us-east-1"})
	if err != nil {
		log.Fatal(err)
	}
	engine := capture.New(queues, printer{}, capture.Options{
		Bindings: []spec.Binding{{QueueURL: "https://sqs.us-east-1.amazonaws.com/123456789012/orders"}},
		S3:       payloads,
		Drain:    true,
	})
	if err := engine.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(engine.Stats()[0].Deleted, "deleted")
}
