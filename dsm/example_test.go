package dsm_test

import (
	"fmt"
	"time"

	"source-sqs/document"
	"source-sqs/dsm"
)

func ExampleMonitor() {
	monitor := dsm.New(dsm.Options{Service: "archiver"}) // with no URL, it only measures waits
	orders := monitor.Consumer("https://sqs.us-east-1.amazonaws.com/123456789012/orders")
	archive := monitor.Producer("s3", "archive")

	now := time.Now()
	message := &document.Message{Body: []byte(`{"order":1001}`), SentAt: now.Add(-3 * time.Second)}
	in := orders.Arrive(message, now)
	out := archive.Depart(in.Pathway, len(message.Body), now)

	// Once the message is stored:
	orders.Record([]dsm.Checkpoint{in})
	archive.Record([]dsm.Checkpoint{out})

	wait := monitor.Waits()
	fmt.Println(wait.Count, "message waited", wait.P50.Round(time.Second))
	// Output: 1 message waited 3s
}
