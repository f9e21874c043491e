package harness

import (
	"cmp"
	"slices"
	"strings"
	"testing"
)

// Replay serves all the recordings.
func Replay(t *testing.T) *Server {
	t.Helper()
	_, s := StartLocal(t, ModuleRoot+"/tests/testdata/recordings/standard.jsonl", ModuleRoot+"/tests/testdata/recordings/fifo.jsonl")
	return s
}

// Listing orders documents as far as SQS does not: a FIFO group keeps the order in which it came.
func Listing(docs []Doc) string {
	slices.SortStableFunc(docs, func(a, b Doc) int {
		if a.Meta.SequenceNumber != "" {
			return cmp.Compare(a.Meta.MessageGroupID, b.Meta.MessageGroupID)
		}
		return cmp.Or(a.Meta.SentTimestamp.Compare(b.Meta.SentTimestamp), cmp.Compare(a.Meta.MessageID, b.Meta.MessageID))
	})
	var text strings.Builder
	for _, d := range docs {
		text.WriteString(d.Text + "\n")
	}
	return text.String()
}
