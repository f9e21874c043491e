package capture_test

import (
	"encoding/json"
	"maps"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/status"
	"source-sqs/tests/harness"
)

func TestFiguresAddUp(t *testing.T) {
	t.Parallel()
	const secret = "swordfish"
	q, out := harness.Embedded(t).CreateQueue("orders", "VisibilityTimeout=2"), "file:"+t.TempDir()
	send := func(count int, key, body string) {
		for range count {
			attributes := map[string]localsqs.Attribute{"routingKey": {DataType: "String", StringValue: key}}
			harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body, Attributes: attributes}))
		}
	}
	capture := q.SourceSQS("capture", q.Name, "--sink", out, "--dlq", "file:"+t.TempDir(), "--json", "--routing-key", "wanted", "--on-mismatch", "leave",
		"--split", ".items", "--filter", `.n != "drop"`, "--transform", ".n |= tonumber").WithEnv("LOG_LEVEL=debug")
	items := func(first, second string) string {
		return `{"items":[{"n":"` + first + `","pin":"` + secret + `"},{"n":"` + second + `"}]}`
	}

	// These are stored and never deleted, so the next capture finds them in its sink.
	send(2, "wanted", items("1", "2"))
	q.Fail("DeleteMessage", localsqs.Fault{Error: "503"})
	first := capture.Watch(t)
	first.Await(harness.Samples{`messages_stored_total{queue="orders"}`: 2})
	first.Signal(syscall.SIGKILL)
	first.Wait()
	q.Fail("DeleteMessage", localsqs.Fault{})

	send(5, "wanted", items("1", "drop"))
	send(3, "wanted", items(secret, secret))
	send(4, "wanted", items("drop", "drop"))
	send(1, "other", items("1", "2"))
	w := capture.Watch(t)
	got := w.Await(harness.Samples{
		`messages_stored_total{queue="orders"}`: 5, `messages_duplicate_total{queue="orders"}`: 2,
		`messages_dead_lettered_total{queue="orders"}`: 3, `messages_dropped_total{queue="orders"}`: 4, `messages_deleted_total{queue="orders"}`: 14,
		`documents_produced_total{queue="orders"}`: 5, `documents_duplicate_total{queue="orders"}`: 4,
		`documents_rejected_total{queue="orders"}`: 6, `documents_filtered_total{queue="orders"}`: 13,
	})
	if rest := got[`messages_returned_total{queue="orders"}`] + got[`messages_uncommitted{queue="orders"}`]; got[`messages_received_total{queue="orders"}`] != 14+rest {
		t.Errorf("the metrics do not add up: %v", got)
	}

	// The message with the other key is returned once for each delivery.
	want := func(where string, got status.Messages) {
		t.Helper()
		want := status.Messages{Received: 14 + got.Returned + got.Uncommitted, Stored: 5, Duplicates: 2, DeadLettered: 3, Dropped: 4, Returned: max(1, got.Returned), Uncommitted: got.Uncommitted}
		if got != want {
			t.Errorf("%s has %+v, want %+v", where, got, want)
		}
	}
	var report status.Report
	harness.Must(t, json.Unmarshal([]byte(strings.TrimPrefix(w.Get("/status"), "200 ")), &report))
	want("/status", report.Totals.Messages)

	w.Signal(syscall.SIGTERM)
	result := w.Wait().WantStatus(0)
	var summary status.Messages
	harness.Must(t, json.Unmarshal([]byte(result.LastLine()), &summary))
	want("the summary", summary)
	harness.WantText(t, result.LastLine(), "stored 5 documents; skipped 4 duplicates", "wrote 6 dead letters", "received, 5 stored, 2 duplicates, 3 dead-lettered, 4 dropped, ")

	outcomes, ids := map[string]int64{}, map[string]bool{}
	for line := range strings.Lines(result.Stderr) {
		var entry struct{ MessageID, Outcome string }
		if harness.Must(t, json.Unmarshal([]byte(line), &entry)); entry.Outcome != "" {
			outcomes[entry.Outcome]++
			ids[entry.MessageID] = true
		}
	}
	if want := map[string]int64{"stored": 5, "duplicate": 2, "dead letter": 3, "dropped": 4, "returned": summary.Returned}; !maps.Equal(outcomes, want) || len(ids) != 15 {
		t.Errorf("the log has %d IDs with the outcomes %v, want 15 with %v", len(ids), outcomes, want)
	}
	if strings.Contains(result.Stderr, secret) {
		t.Errorf("the log has a message's contents:\n%s", result.Stderr)
	}
}
