package discover_test

import (
	"context"
	"fmt"

	"source-sqs/discover"
	"source-sqs/internal/sqs/localsqs"
)

func ExampleQueues() {
	server := localsqs.New(localsqs.Options{}) // a local server in place of AWS: any *sqs.Client will do
	defer server.Close()
	for _, name := range []string{"payments.fifo", "orders"} {
		if _, err := server.CreateQueue(name, nil); err != nil {
			panic(err)
		}
	}

	bindings, err := discover.Queues(context.Background(), server.Client(), "")
	if err != nil {
		panic(err)
	}
	for _, binding := range bindings {
		fmt.Println(binding.Name, binding.Key)
	}
	// Output:
	// orders [/_meta/messageId]
	// payments.fifo [/_meta/messageGroupId /_meta/sequenceNumber]
}
