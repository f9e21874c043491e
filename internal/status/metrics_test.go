package status

import (
	"slices"
	"testing"

	"source-sqs/capture"
)

func TestQueuesOfOneNameAreToldApart(t *testing.T) {
	const first, second = "https://sqs.us-east-1.amazonaws.com/111111111111/orders", "https://sqs.us-east-1.amazonaws.com/222222222222/orders"
	queues := FromStats([]capture.QueueStats{{URL: first, Name: "orders"}, {URL: second, Name: "orders"}, {URL: first + "-eu", Name: "orders-eu"}}).Queues
	if got := queueLabels(queues); !slices.Equal(got, []string{first, second, "orders-eu"}) {
		t.Errorf("got %v", got)
	}
}
