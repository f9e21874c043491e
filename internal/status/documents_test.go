package status

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/logging"
	"source-sqs/internal/stage"
)

func TestDocumentsAreShownOnlyWithStages(t *testing.T) {
	stats := []capture.QueueStats{
		{URL: "a", Committed: 3, Deleted: 3, Documents: 80, DocumentsFiltered: 7, Stages: stage.Stats{Objects: 2, NoDocuments: map[string]int64{"test_event": 1}}},
		{URL: "b", Committed: 4, Deleted: 4, Documents: 10, DocumentsRejected: 3, Stages: stage.Stats{NoDocuments: map[string]int64{"test_event": 1, "folder": 1}}},
	}
	for hasStages, want := range map[bool]struct{ summary, progress string }{
		false: {"Captured 7 messages and deleted 7 in 1s\n", "7 captured, 7/s, 0 waiting"},
		true: {
			"Captured 7 messages and deleted 7 in 1s; stored 90 documents; filtered out 7; rejected 3; read 2 objects; " +
				"3 messages gave no documents (1 folder, 2 test_event)\n",
			"7 captured, 7/s, 90 documents, 90/s, 0 waiting",
		},
	} {
		s, now := withQueues(Snapshot{HasStages: hasStages}, stats...), time.Now()
		var log bytes.Buffer
		s.LogSummary(logging.New(&log, "text", "info"), time.Second)
		if !strings.HasSuffix(log.String(), want.summary) {
			t.Errorf("got %q, want %q", &log, want.summary)
		}
		if got := (&Progress{at: now}).Line(s, now.Add(time.Second)); got != want.progress {
			t.Errorf("got %q, want %q", got, want.progress)
		}
	}
}

func TestOnlyStoredDocumentsCountAsStored(t *testing.T) {
	s := withQueues(Snapshot{}, capture.QueueStats{Documents: 1, DocumentsDuplicate: 2, DocumentsRejected: 1})
	if got, want := s.Documents().String(), "stored 1 document; skipped 2 duplicates; rejected 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailingStagesCountAsAFailingSink(t *testing.T) {
	if !withQueues(Snapshot{}, capture.QueueStats{}, capture.QueueStats{Stages: stage.Stats{Failing: true}}).sinkFailing() {
		t.Error("the sink does not count as failing")
	}
}
