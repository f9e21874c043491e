package capture_test

import (
	"fmt"
	"testing"

	"source-sqs/tests/harness"
)

func TestRoutingKeys(t *testing.T) {
	t.Parallel()
	for onMismatch, left := range map[string]harness.Depth{"leave": {Hidden: 1}, "delete": {}} {
		q := harness.Embedded(t).CreateQueue("events").SendKeyed("order.new", "user.new", "log.db.error")
		result := q.SourceSQS("capture", q.Name, "--sink", "-", "--drain", "--on-mismatch", onMismatch,
			"--routing-key", "order.*", "--routing-key", "#.error").Run(t).WantStatus(0)
		harness.WantText(t, result.Stdout, `"body":"order.new"`, `"body":"log.db.error"`)
		harness.WantText(t, result.LastLine(), "Captured 2 messages", "no routing key matched 1 time")
		if got := q.Depth(); got != left {
			t.Errorf("%s: the queue holds %+v, want %+v", onMismatch, got, left)
		}
	}
}

func TestValidateWarnsOfWhatLeavingCosts(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	policy := fmt.Sprintf(`RedrivePolicy={"deadLetterTargetArn":%q,"maxReceiveCount":5}`, s.CreateQueue("dead.fifo").Attributes()["QueueArn"])
	q := s.CreateQueue("events.fifo", policy)
	result := s.SourceSQS("validate", q.Name, "--routing-key", "ord*").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "spends a delivery: after 5", "blocks its group", "is no wildcard")

	result = s.SourceSQS("validate", q.Name, "--routing-key", "").Run(t).WantStatus(2)
	harness.WantText(t, result.Stderr, "--routing-key has an empty pattern")
}
