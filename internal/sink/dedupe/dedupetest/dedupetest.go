// Package dedupetest has what the tests of dedupe in folders and in S3 share.
package dedupetest

import (
	"fmt"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/stream/streamtest"
)

// InEachFormat runs a test for each format of file, with dedupe on.
func InEachFormat(t *testing.T, run func(*testing.T, config.Sink)) {
	for _, format := range []config.Format{config.FormatJSON, config.FormatRaw, config.FormatParquet} {
		t.Run(string(format), func(t *testing.T) { run(t, config.Sink{Format: format, Dedupe: true}) })
	}
}

// Item returns a delivery of a message that was first received a moment ago. All items have the same key.
func Item(queue, id string, receiveCount int) capture.Item {
	url := "https://sqs.us-east-1.amazonaws.com/123456789012/" + queue
	return capture.Item{
		QueueURL: url, UserKey: "shared",
		Document: fmt.Appendf(nil, `{"n":1,"_meta":{"queueUrl":%q,"messageId":%q,"approximateReceiveCount":%d,"key":"shared"}}`, url, id, receiveCount),
		Message: &document.Message{
			ID: id, Body: []byte(`{"n":1}`), ReceiveCount: receiveCount,
			SentAt: time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC), FirstReceivedAt: time.Now().Add(-time.Minute),
		},
	}
}

// Commit writes the items, waits for their commits, and checks how many were skipped.
func Commit(t *testing.T, s *sink.Sink, wantSkipped int64, items ...capture.Item) {
	t.Helper()
	before, settled := s.DuplicatesSkipped(), make(streamtest.Receipt, len(items))
	for i := range items {
		items[i].Receipt = settled
	}
	if err := s.Write(t.Context(), items); err != nil {
		t.Fatal(err)
	}
	s.Flush()
	for range items {
		select {
		case err := <-settled:
			if err != nil {
				t.Fatal(err)
			}
		case <-time.After(time.Minute):
			t.Fatalf("no commit: %v", s.LastError())
		}
	}
	if skipped := s.DuplicatesSkipped() - before; skipped != wantSkipped {
		t.Errorf("%d documents were skipped, want %d", skipped, wantSkipped)
	}
}
