package document_test

import (
	"fmt"
	"time"

	"source-sqs/document"
)

func ExampleEncoder_Append() {
	var encoder document.Encoder
	for _, body := range []string{`{ "order": 7, "total": 10.50 }`, "not JSON"} {
		doc := encoder.Append(nil, "https://sqs.eu-west-1.amazonaws.com/123456789012/orders", &document.Message{
			ID:           "m-1",
			Body:         []byte(body),
			SentAt:       time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC),
			ReceiveCount: 1,
		})
		fmt.Printf("%s\n", doc)
	}
	// Output:
	// {"order":7,"total":10.50,"_meta":{"queueUrl":"https://sqs.eu-west-1.amazonaws.com/123456789012/orders","messageId":"m-1","sentTimestamp":"2026-03-01T12:00:00Z","approximateReceiveCount":1}}
	// {"body":"not JSON","_meta":{"queueUrl":"https://sqs.eu-west-1.amazonaws.com/123456789012/orders","messageId":"m-1","sentTimestamp":"2026-03-01T12:00:00Z","approximateReceiveCount":1}}
}
