package flow

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/logging"
	"source-sqs/internal/status"
)

func TestStatusIsLoggedEarlyAndThenOnChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		began := time.Now()
		var out bytes.Buffer
		reportStatus(ctx, statusLog(logging.New(&out, "json", "warn")), func() status.Snapshot {
			if time.Since(began) < time.Minute {
				return status.FromStats([]capture.QueueStats{{Name: "orders", Held: 10, Backlog: 90}})
			}
			return status.FromStats([]capture.QueueStats{{Name: "orders", Committed: 100}})
		})

		line := func(after time.Duration, status string) string {
			return `{"eventType":"connectorStatus","level":"info","msg":"Capturing orders: ` + status +
				`","time":"` + began.Add(after).Format(time.RFC3339) + `"}`
		}
		want := line(3*time.Second, "0 committed, 10 in flight, about 90 waiting") + "\n" +
			line(63*time.Second, "100 committed, 0 in flight, no backlog")
		if got := strings.TrimSpace(out.String()); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestStatusCountsDocumentsWhenThereAreStages(t *testing.T) {
	snapshot := status.FromStats([]capture.QueueStats{{Name: "trail", Committed: 2, Dropped: 1, Documents: 90, DocumentsFiltered: 7}})
	snapshot.HasStages = true
	if got, want := describe(snapshot), "Capturing trail: 2 committed, 1 dropped, 0 in flight, no backlog; stored 90 documents; filtered out 7"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStatusOfSeveralQueuesNamesTheDeepest(t *testing.T) {
	got := describe(status.FromStats([]capture.QueueStats{
		{Name: "refunds", Committed: 1, Held: 2, Backlog: 3},
		{Name: "orders", Committed: 10, Held: 20, Backlog: 30},
		{Name: "idle"},
	}))
	if want := "Capturing 3 queues: 11 committed, 22 in flight, about 33 waiting (30 in orders)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
