package sinktest

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/internal/table"
)

// InEachFormat runs a test for each format of file, with the default options.
func InEachFormat(t *testing.T, run func(*testing.T, config.Sink)) {
	for _, format := range []config.Format{config.FormatJSON, config.FormatRaw, config.FormatParquet} {
		t.Run(string(format), func(t *testing.T) { run(t, config.Sink{Format: format}) })
	}
}

// Item returns a delivery of a message that was first received a moment ago. All items have the same key.
func Item(queue, id string, receiveCount int) capture.Item {
	url := "https://sqs.us-east-1.amazonaws.com/123456789012/" + queue
	return capture.Item{
		QueueURL: url, Meta: stage.Meta{UserKey: "shared"},
		Document: fmt.Appendf(nil, `{"n":1,"_meta":{"queueUrl":%q,"messageId":%q,"approximateReceiveCount":%d,"key":"shared"}}`, url, id, receiveCount),
		Message: &document.Message{
			ID: id, Body: []byte(`{"n":1}`), ReceiveCount: receiveCount,
			SentAt: time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC), FirstReceivedAt: time.Now().Add(-time.Minute),
		},
	}
}

// Commit writes the items, waits for their commits, and checks how many were skipped.
func Commit(t *testing.T, s *sink.Batcher, wantSkipped int64, items ...capture.Item) {
	t.Helper()
	before, settled := s.DuplicatesSkipped(), make(Receipt, len(items))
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

// SkipsOnlyTheSameContent tests a destination. Each call of start must give another sink in the same empty location.
func SkipsOnlyTheSameContent(t *testing.T, c config.Sink, start func(config.Sink) *sink.Batcher) {
	t.Helper()
	s := start(c)
	Commit(t, s, 0, Item("q", "a", 1))
	payload, meta := Item("q", "a", 2), Item("q", "a", 2)
	payload.Document, payload.Message.Body = bytes.Replace(payload.Document, []byte(`"n":1`), []byte(`"n":2`), 1), []byte(`{"n":2}`)
	meta.Document = bytes.Replace(meta.Document, []byte(`"key"`), []byte(`"parent":{},"key"`), 1)
	meta.Message.Attributes = []document.Attribute{{Name: "a", DataType: "String", Value: []byte("b")}}
	for _, changed := range []capture.Item{payload, meta} {
		Commit(t, start(c), 0, changed)
		Commit(t, s, 1, changed)
	}
	if c.Format != config.FormatParquet {
		return
	}
	const count = "._meta.approximateReceiveCount"
	for _, columns := range []map[string]table.Spec{
		{"v": {Type: "integer", From: ".mistyped"}},
		{"v": {Type: "integer", From: ".n"}},
		{"v": {Type: "timestamp", From: ".mistyped"}},
		{"v": {Type: "decimal(18,2)", From: ".mistyped"}},
		{"v": {Type: "decimal(18,3)", From: ".mistyped"}},
		{"w": {Type: "integer", From: ".n"}},
		{"w": {Type: "list<integer>"}},
		{
			"a": {Type: "double", From: ".n"}, "b": {Type: "boolean"}, "c": {Type: "json", From: "._meta"}, "d": {Type: "string", From: "._meta.key"},
			"e": {Type: "decimal(5,2)", From: ".n"}, "f": {Type: "decimal(38,2)", From: ".n"}, "G": {Type: "integer", From: count},
		},
	} {
		columns["n"] = table.Spec{Type: "integer"} // a row without its document must keep some field
		c.Columns = columns
		for _, c.KeepDocument = range []*bool{nil, new(false)} {
			Commit(t, start(c), 0, Item("q", "a", 2))
			Commit(t, start(c), 1, Item("q", "a", 3))
		}
	}
	// Without its document, another message with the same key and time gives the same row.
	c.Columns = map[string]table.Spec{"n": {Type: "integer"}}
	Commit(t, start(c), 0, Item("q", "a", 2))
	Commit(t, start(c), 1, Item("q", "a", 3), Item("q", "b", 2))
}
