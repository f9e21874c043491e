package discover_test

import (
	"context"
	"fmt"
	"log"

	"source-sqs/capture"
	"source-sqs/discover"
	"source-sqs/spec"
)

func ExampleQueues() {
	ctx := context.Background()
	client, _, err := capture.Connect(ctx, spec.Endpoint{Region: "us-east-1"})
	if err != nil {
		log.Fatal(err)
	}
	bindings, err := discover.Queues(ctx, client, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, binding := range bindings {
		fmt.Println(binding.Name, binding.Key)
	}
}
