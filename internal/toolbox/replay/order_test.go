package replay

import (
	"slices"
	"testing"
	"time"

	"source-sqs/document"
	"source-sqs/internal/stage"
)

func TestATablesGroupIsPutInOrder(t *testing.T) {
	type row struct {
		sentAt   int64
		sequence string
	}
	for name, c := range map[string]struct{ read, want []row }{
		"compaction reordered the rows":      {[]row{{3, "10"}, {1, "8"}, {2, "9"}}, []row{{1, "8"}, {2, "9"}, {3, "10"}}},
		"a later message is stamped earlier": {[]row{{5, "1"}, {4, "2"}, {3, "3"}}, []row{{5, "1"}, {4, "2"}, {3, "3"}}},
		"the queue was made again":           {[]row{{1, "1"}, {2, "2"}, {8, "1"}, {9, "2"}}, []row{{1, "1"}, {2, "2"}, {8, "1"}, {9, "2"}}},
	} {
		var entries []*entry
		places := tableOrder{}
		for _, r := range c.read {
			e := &entry{Stored: stage.Stored{Message: document.Message{GroupID: "g", SentAt: time.UnixMilli(r.sentAt), SequenceNumber: r.sequence}}}
			places.place(e)
			entries = append(entries, e)
		}
		slices.SortStableFunc(entries, compareEntries)
		var got []row
		for _, e := range entries {
			got = append(got, row{e.Message.SentAt.UnixMilli(), e.Message.SequenceNumber})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
