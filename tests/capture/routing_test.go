package tests

import (
	"fmt"
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

func (q *queue) sendKeyed(keys ...string) *queue {
	for _, key := range keys {
		message := localsqs.Message{Body: key, Attributes: map[string]localsqs.Attribute{"routingKey": {DataType: "String", StringValue: key}}}
		if q.fifo() {
			message.GroupID = "one"
		}
		must(q.t, q.local.Send(q.name, message))
	}
	return q
}

func TestRoutingKeys(t *testing.T) {
	t.Parallel()
	for onMismatch, left := range map[string]depth{"leave": {hidden: 1}, "delete": {}} {
		q := embedded(t).createQueue("events").sendKeyed("order.new", "user.new", "log.db.error")
		result := q.sourceSQS("capture", q.name, "--sink", "-", "--drain", "--on-mismatch", onMismatch,
			"--routing-key", "order.*", "--routing-key", "#.error").run(t).wantStatus(0)
		wantText(t, result.stdout, `"body":"order.new"`, `"body":"log.db.error"`)
		wantText(t, result.lastLine(), "Captured 2 messages", "no routing key matched 1 time")
		if got := q.depth(); got != left {
			t.Errorf("%s: the queue holds %+v, want %+v", onMismatch, got, left)
		}
	}
}

func TestValidateWarnsOfWhatLeavingCosts(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	policy := fmt.Sprintf(`RedrivePolicy={"deadLetterTargetArn":%q,"maxReceiveCount":5}`, s.createQueue("dead.fifo").attributes()["QueueArn"])
	q := s.createQueue("events.fifo", policy)
	result := s.sourceSQS("validate", q.name, "--routing-key", "ord*").run(t).wantStatus(0)
	wantText(t, result.stderr, "spends a delivery: after 5", "blocks its group", "is no wildcard")

	result = s.sourceSQS("validate", q.name, "--routing-key", "").run(t).wantStatus(2)
	wantText(t, result.stderr, "--routing-key has an empty pattern")
}
