package tests

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"
)

// replay serves all the recordings.
func replay(t *testing.T) *server {
	t.Helper()
	_, s := startLocal(t, "testdata/recordings/standard.jsonl", "testdata/recordings/fifo.jsonl")
	return s
}

// wantSnapshot compares text with its file, which the -update flag rewrites.
func wantSnapshot(t *testing.T, name, text string) {
	t.Helper()
	goldie.New(t, goldie.WithFixtureDir("testdata/snapshots")).Assert(t, name, []byte(text))
}

// withoutPort removes all that differs between one replay and the next.
func (s *server) withoutPort(text string) string {
	return strings.ReplaceAll(text, s.endpoint, "http://sqs.test")
}

// canonical sorts and indents an object, so that both codecs give the same text.
func canonical(t *testing.T, object []byte) string {
	t.Helper()
	var members map[string]any
	must(t, json.Unmarshal(object, &members))
	text, err := json.MarshalIndent(members, "", "  ")
	must(t, err)
	return string(text) + "\n"
}

// listing orders documents as far as SQS does not: a FIFO group keeps the order in which it came.
func listing(docs []doc) string {
	slices.SortStableFunc(docs, func(a, b doc) int {
		if a.Meta.SequenceNumber != "" {
			return cmp.Compare(a.Meta.MessageGroupID, b.Meta.MessageGroupID)
		}
		return cmp.Or(a.Meta.SentTimestamp.Compare(b.Meta.SentTimestamp), cmp.Compare(a.Meta.MessageID, b.Meta.MessageID))
	})
	var text strings.Builder
	for _, d := range docs {
		text.WriteString(d.text + "\n")
	}
	return text.String()
}

// Tests that share a snapshot run in turn, since -update has each of them write it.

func TestSnapshotOfSpec(t *testing.T) {
	t.Parallel()
	wantSnapshot(t, "spec", sourceSQS("spec").run(t).wantStatus(0).stdout)
	for _, c := range codecs() {
		wantSnapshot(t, "flow-spec", canonical(t, startFlow(t, c).call(flowRequest{Spec: &struct{}{}}).Spec))
	}
}

func TestSnapshotOfDiscover(t *testing.T) {
	t.Parallel()
	s := replay(t)
	wantSnapshot(t, "discover", s.withoutPort(s.sourceSQS("discover", "--json").run(t).wantStatus(0).stdout))
	for _, c := range codecs() {
		discovered := startFlow(t, c).call(flowRequest{Discover: s.flowCapture()}).Discovered
		wantSnapshot(t, "flow-discover", s.withoutPort(canonical(t, discovered)))
	}
}

func TestSnapshotOfCapture(t *testing.T) {
	t.Parallel()
	for recording, queueName := range map[string]string{"standard": "orders", "fifo": "payments.fifo"} {
		t.Run(recording, func(t *testing.T) {
			t.Parallel()
			q := replay(t).findQueue(queueName)
			wantSnapshot(t, "capture-"+recording, q.withoutPort(listing(q.drain())))
			q.wantLeft(0)

			for _, c := range codecs() {
				q := replay(t).findQueue(queueName)
				recorded := q.depth().visible
				flow := startFlow(t, c)
				flow.open(q.flowCapture(q))
				wantSnapshot(t, "capture-"+recording, q.withoutPort(listing(flow.commit(recorded))))
				q.awaitDepth(depth{})
			}
		})
	}
}
