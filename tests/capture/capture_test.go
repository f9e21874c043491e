package tests

import (
	"encoding/json"
	"regexp"
	"testing"
)

func TestDrainEndsWithASummary(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	standard, fifo := s.createQueue("orders").fill(300), s.createQueue("payments.fifo").fill(200)

	result := s.sourceSQS("capture", "orders", fifo.attributes()["QueueArn"], "--sink", "-", "--drain").run(t).wantStatus(0)

	standard.wantEachOnce(result.docs())
	fifo.wantEachOnce(result.docs())
	summary := regexp.MustCompile(`Captured 500 messages and deleted 500 in \S+s; wait in queue p50 \S+s, p99 \S+s$`)
	if !summary.MatchString(result.lastLine()) {
		t.Errorf("the last line is %q, want it to match %s", result.lastLine(), summary)
	}
}

func TestSummaryAsJSON(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(3)

	result := q.sourceSQS("capture", q.url, "--sink", "-", "--drain", "--json").run(t).wantStatus(0)

	var summary struct{ Captured, Deleted, WaitP50Seconds, WaitP99Seconds float64 }
	must(t, json.Unmarshal([]byte(result.lastLine()), &summary))
	if summary.Captured != 3 || summary.Deleted != 3 || summary.WaitP50Seconds <= 0 || summary.WaitP99Seconds < summary.WaitP50Seconds {
		t.Errorf("summary = %+v, want 3 messages and their waits", summary)
	}
}

func TestMaxMessagesDeletesExactlyThatMany(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := embedded(t).createQueue(name).fill(100)

		docs := q.sourceSQS("capture", q.url, "--sink", "-", "--max-messages", "37").run(t).wantStatus(0).docs()

		if len(docs) != 37 {
			t.Errorf("got %d documents, want 37", len(docs))
		}
		q.wantLeft(63)
		q.wantEachOnce(append(docs, q.drain()...))
	})
}

func TestTimeoutIsACleanEnd(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(5)

	docs := q.sourceSQS("capture", q.url, "--sink", "-", "--timeout", "1s").run(t).wantStatus(0).docs()

	q.wantLeft(q.sent - len(docs))
	q.wantEachOnce(append(docs, q.drain()...))
}

func TestAMissingQueueStopsACaptureBeforeItStarts(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(5)
	for _, missing := range []string{"orders-typo", q.url + "-typo"} {
		result := q.sourceSQS("capture", q.url, missing, "--sink", "-", "--timeout", "1ns").run(t).wantStatus(1)

		wantText(t, result.lastLine(), "orders-typo")
		q.wantLeft(5)
	}
}
