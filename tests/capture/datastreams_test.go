package capture_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestDataStreamsIsOffUntilSwitchedOn(t *testing.T) {
	t.Parallel()
	agent, payloads := harness.StartAgent(t)
	q := harness.Embedded(t).CreateQueue("orders").Fill(2)
	captureOne := q.SourceSQS("capture", "orders", "--sink", "-", "--max-messages", "1").WithEnv("DD_TRACE_AGENT_URL="+agent, "DD_ENV=staging")

	if captureOne.Run(t).WantStatus(0); len(payloads) > 0 {
		t.Fatal("sent", <-payloads)
	}
	if captureOne.WithEnv("DD_DATA_STREAMS_ENABLED=true").Run(t).WantStatus(0); len(payloads) == 0 {
		t.Fatal("the stop sent nothing")
	}
	harness.WantText(t, <-payloads, `"Env":"staging"`, `["direction:in","topic:orders","type:sqs"]`)
}
