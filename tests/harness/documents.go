package tests

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// A doc is a captured document, with the fields that the tests judge it by.
type doc struct {
	N    int // given by queue.fill
	Meta struct {
		QueueURL, MessageID, MessageGroupID, SequenceNumber string
		SentTimestamp                                       time.Time
	} `json:"_meta"`

	text    string
	binding int // under Flow
}

func parseDoc(t *testing.T, text []byte) doc {
	t.Helper()
	d := doc{text: strings.TrimSuffix(string(text), "\n")}
	if err := json.Unmarshal(text, &d); err != nil {
		t.Fatalf("document %q: %v", text, err)
	}
	return d
}

func (o outcome) docs() (docs []doc) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		docs = append(docs, parseDoc(o.t, []byte(line)))
	}
	return docs
}

func (p *process) readDocs(n int) (docs []doc) {
	p.t.Helper()
	for range n {
		docs = append(docs, parseDoc(p.t, []byte(p.readLine())))
	}
	return docs
}

// wantAll checks that every message sent is among the documents, that each FIFO
// group's first copies are in order, and that a repeat has the key of its first
// copy. It returns the number of repeats.
func (q *queue) wantAll(docs []doc) (repeats int) {
	q.t.Helper()
	first, lastInGroup := map[int]doc{}, map[string]int{}
	for _, d := range docs {
		if d.Meta.QueueURL != q.url {
			continue
		}
		if original, seen := first[d.N]; seen {
			if repeats++; d.Meta != original.Meta {
				q.t.Errorf("message %d came as %+v, and again as %+v", d.N, original.Meta, d.Meta)
			}
			continue
		}
		first[d.N] = d
		group := d.Meta.MessageGroupID
		switch {
		case d.Meta.MessageID == "", q.fifo() && (group == "" || d.Meta.SequenceNumber == ""):
			q.t.Errorf("message %d has no key: %+v", d.N, d.Meta)
		case q.fifo() && d.N < lastInGroup[group]:
			q.t.Errorf("message %d came after %d in %s", d.N, lastInGroup[group], group)
		}
		lastInGroup[group] = d.N
	}
	if len(first) != q.sent {
		q.t.Errorf("%d of the %d messages of %s were captured", len(first), q.sent, q.name)
	}
	return repeats
}

// wantEachOnce checks that the documents are the queue's messages, and that it is empty.
func (q *queue) wantEachOnce(docs []doc) {
	q.t.Helper()
	if repeats := q.wantAll(docs); repeats > 0 {
		q.t.Errorf("%s gave %d duplicates", q.name, repeats)
	}
	q.wantLeft(0)
}
