package cli_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestValidateChecksAQueuesDeadLetterQueue(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	dead := s.CreateQueue("dead", "MessageRetentionPeriod=3600")
	orders := s.CreateQueue("orders", "MessageRetentionPeriod=7200",
		`RedrivePolicy={"deadLetterTargetArn":"`+dead.Attributes()["QueueArn"]+`","maxReceiveCount":5}`)
	validate := func(status int) string { return s.SourceSQS("validate", "orders").Run(t).WantStatus(status).Stderr }
	wantSilence := func(when string) {
		t.Helper()
		if logged := validate(0); strings.Contains(logged, "dead") {
			t.Errorf("%s, validate logged:\n%s", when, logged)
		}
	}

	harness.WantText(t, validate(0), orders.URL, "7200 seconds", "only 3600", "queue set "+dead.URL+" --retention 14d")
	s.SourceSQS("queue", "set", dead.URL, "--retention", "2h").Run(t).WantStatus(0)
	wantSilence("with equal retentions")

	_, err := s.Client.DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: &dead.URL})
	harness.Must(t, err)
	harness.WantText(t, validate(1), orders.URL, "dead-letter queue dead, which does not exist", "--dead-letter-queue")
	s.SourceSQS("capture", "orders", "--sink", "-", "--drain").Run(t).WantStatus(0)

	s.Local.Intercept(func(call localsqs.Call) (fault localsqs.Fault) {
		if call.Queue == dead.Name {
			fault.Error = "AccessDenied"
		}
		return fault
	})
	wantSilence("without permission to look")
}
