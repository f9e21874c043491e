package flow_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"source-sqs/tests/harness"
)

// wantSnapshot compares text with its file, which the -update flag rewrites.
func wantSnapshot(t *testing.T, name, text string) {
	t.Helper()
	goldie.New(t, goldie.WithFixtureDir("testdata/snapshots")).Assert(t, name, []byte(text))
}

// withoutPort removes all that differs between one replay and the next.
func withoutPort(s *harness.Server, text string) string {
	return strings.ReplaceAll(text, s.Endpoint, "http://sqs.test")
}

// canonical sorts and indents an object, so that both codecs give the same text.
func canonical(t *testing.T, object []byte) string {
	t.Helper()
	var members map[string]any
	harness.Must(t, json.Unmarshal(object, &members))
	text, err := json.MarshalIndent(members, "", "  ")
	harness.Must(t, err)
	return string(text) + "\n"
}

// Tests that share a snapshot run in turn, since -update has each of them write it.

func TestSnapshotOfSpec(t *testing.T) {
	t.Parallel()
	wantSnapshot(t, "spec", harness.SourceSQS("spec").Run(t).WantStatus(0).Stdout)
	for _, c := range harness.Codecs() {
		wantSnapshot(t, "flow-spec", canonical(t, harness.StartFlow(t, c).Call(harness.FlowRequest{Spec: &struct{}{}}).Spec))
	}
}

func TestSnapshotOfDiscover(t *testing.T) {
	t.Parallel()
	s := harness.Replay(t)
	wantSnapshot(t, "discover", withoutPort(s, s.SourceSQS("discover", "--json").Run(t).WantStatus(0).Stdout))
	for _, c := range harness.Codecs() {
		discovered := harness.StartFlow(t, c).Call(harness.FlowRequest{Discover: s.FlowCapture()}).Discovered
		wantSnapshot(t, "flow-discover", withoutPort(s, canonical(t, discovered)))
	}
}

func TestSnapshotOfCapture(t *testing.T) {
	t.Parallel()
	for recording, queueName := range map[string]string{"standard": "orders", "fifo": "payments.fifo"} {
		t.Run(recording, func(t *testing.T) {
			t.Parallel()
			q := harness.Replay(t).FindQueue(queueName)
			wantSnapshot(t, "capture-"+recording, withoutPort(q.Server, harness.Listing(q.Drain())))
			q.WantLeft(0)

			for _, c := range harness.Codecs() {
				q := harness.Replay(t).FindQueue(queueName)
				recorded := q.Depth().Visible
				flow := harness.StartFlow(t, c)
				flow.Open(q.FlowCapture(q))
				wantSnapshot(t, "capture-"+recording, withoutPort(q.Server, harness.Listing(flow.Commit(recorded))))
				q.AwaitDepth(harness.Depth{})
			}
		})
	}
}
