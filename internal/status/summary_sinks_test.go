package status

import (
	"strings"
	"testing"
	"time"

	"source-sqs/internal/logging"
)

func TestTheSummaryExplainsWhySinksDiffer(t *testing.T) {
	var out strings.Builder
	s := Snapshot{Sinks: []SinkState{{SinkInfo: SinkInfo{Name: "s3"}, Stored: 33}, {SinkInfo: SinkInfo{Name: "local"}, Stored: 30, Skipped: 3}}}
	s.LogSummary(logging.New(&out, "json", ""), time.Second)
	for _, want := range []string{`33 in sink \"s3\", 30 in sink \"local\" (which skipped 3 duplicates)`, `"duplicatesBySink":{"local":3}`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("got %s, want %s", &out, want)
		}
	}
}
