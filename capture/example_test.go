package capture_test

import (
	"context"
	"fmt"

	"source-sqs/capture"
	"source-sqs/internal/sqs/localsqs"
	"source-sqs/spec"
)

// printer is the least of sinks. A real one commits only once the document is durable.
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

func Example() {
	server := localsqs.New(localsqs.Options{}) // stands in for AWS: any *sqs.Client will do
	defer server.Close()
	url, err := server.CreateQueue("orders.fifo", nil)
	if err != nil {
		panic(err)
	}
	err = server.Send("orders.fifo",
		localsqs.Message{GroupID: "order-7", Body: `{"status":"placed"}`},
		localsqs.Message{GroupID: "order-7", Body: `{"status":"paid"}`})
	if err != nil {
		panic(err)
	}

	engine := capture.New(server.Client(), printer{}, capture.Options{
		Bindings:    []spec.Binding{{QueueURL: url}},
		MaxMessages: 2,
	})
	if err := engine.Run(context.Background()); err != nil {
		panic(err)
	}
	fmt.Println(engine.Stats()[0].Deleted, "deleted")
	// Output:
	// order-7: {"status":"placed"}
	// order-7: {"status":"paid"}
	// 2 deleted
}
