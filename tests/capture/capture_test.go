package capture_test

import (
	"encoding/json"
	"regexp"
	"testing"

	"source-sqs/tests/harness"
)

func TestDrainEndsWithASummary(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	standard, fifo := s.CreateQueue("orders").Fill(300), s.CreateQueue("payments.fifo").Fill(200)

	result := s.SourceSQS("capture", "orders", fifo.Attributes()["QueueArn"], "--sink", "-", "--drain").Run(t).WantStatus(0)

	standard.WantEachOnce(result.Docs())
	fifo.WantEachOnce(result.Docs())
	summary := regexp.MustCompile(`Captured 500 messages and deleted 500 in \S+s; wait in queue p50 \S+s, p99 \S+s$`)
	if !summary.MatchString(result.LastLine()) {
		t.Errorf("the last line is %q, want it to match %s", result.LastLine(), summary)
	}
}

func TestSummaryAsJSON(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)

	result := q.SourceSQS("capture", q.URL, "--sink", "-", "--drain", "--json").Run(t).WantStatus(0)

	var summary struct{ Captured, Deleted, WaitP50Seconds, WaitP99Seconds float64 }
	harness.Must(t, json.Unmarshal([]byte(result.LastLine()), &summary))
	if summary.Captured != 3 || summary.Deleted != 3 || summary.WaitP50Seconds <= 0 || summary.WaitP99Seconds < summary.WaitP50Seconds {
		t.Errorf("summary = %+v, want 3 messages and their waits", summary)
	}
}

func TestTimeoutIsACleanEnd(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(5)

	docs := q.SourceSQS("capture", q.URL, "--sink", "-", "--timeout", "1s").Run(t).WantStatus(0).Docs()

	q.WantLeft(q.Sent - len(docs))
	q.WantEachOnce(append(docs, q.Drain()...))
}

func TestAMissingQueueStopsACaptureBeforeItStarts(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(5)
	for _, missing := range []string{"orders-typo", q.URL + "-typo"} {
		result := q.SourceSQS("capture", q.URL, missing, "--sink", "-", "--timeout", "1ns").Run(t).WantStatus(1)

		harness.WantText(t, result.LastLine(), "orders-typo")
		q.WantLeft(5)
	}
}
