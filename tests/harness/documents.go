package harness

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// A Doc is a captured document, with the fields that the tests check.
type Doc struct {
	N    int // given by queue.fill
	Meta struct {
		QueueURL, MessageID, MessageGroupID, SequenceNumber string
		SentTimestamp                                       time.Time
	} `json:"_meta"`

	Text    string `json:"-"`
	Binding int    `json:"-"` // under Flow
}

// ParseDoc parses one captured document.
func ParseDoc(t *testing.T, text []byte) Doc {
	t.Helper()
	d := Doc{Text: strings.TrimSuffix(string(text), "\n")}
	if err := json.Unmarshal(text, &d); err != nil {
		t.Fatalf("document %q: %v", text, err)
	}
	return d
}

// Docs parses stdout as one document per line.
func (o Outcome) Docs() (docs []Doc) {
	o.T.Helper()
	for line := range strings.Lines(o.Stdout) {
		docs = append(docs, ParseDoc(o.T, []byte(line)))
	}
	return docs
}

// ReadDocs reads the next n documents from stdout.
func (p *Process) ReadDocs(n int) (docs []Doc) {
	p.T.Helper()
	for range n {
		docs = append(docs, ParseDoc(p.T, []byte(p.ReadLine())))
	}
	return docs
}

// WantAll checks that every message sent is among the documents, that each FIFO
// group's first copies are in order, and that a repeat has the key of its first
// copy. It returns the number of repeats.
func (q *Queue) WantAll(docs []Doc) (repeats int) {
	q.T.Helper()
	first, lastInGroup := map[int]Doc{}, map[string]int{}
	for _, d := range docs {
		if d.Meta.QueueURL != q.URL {
			continue
		}
		if original, seen := first[d.N]; seen {
			if repeats++; d.Meta != original.Meta {
				q.T.Errorf("message %d came as %+v, and again as %+v", d.N, original.Meta, d.Meta)
			}
			continue
		}
		first[d.N] = d
		group := d.Meta.MessageGroupID
		switch {
		case d.Meta.MessageID == "", q.FIFO() && (group == "" || d.Meta.SequenceNumber == ""):
			q.T.Errorf("message %d has no key: %+v", d.N, d.Meta)
		case q.FIFO() && d.N < lastInGroup[group]:
			q.T.Errorf("message %d came after %d in %s", d.N, lastInGroup[group], group)
		}
		lastInGroup[group] = d.N
	}
	if len(first) != q.Sent {
		q.T.Errorf("%d of the %d messages of %s were captured", len(first), q.Sent, q.Name)
	}
	return repeats
}

// WantEachOnce checks that the documents are the queue's messages, and that it is empty.
func (q *Queue) WantEachOnce(docs []Doc) {
	q.T.Helper()
	if repeats := q.WantAll(docs); repeats > 0 {
		q.T.Errorf("%s gave %d duplicates", q.Name, repeats)
	}
	q.WantLeft(0)
}
