package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// portable is a listing without what a recording does not keep.
func portable(docs []harness.Doc) string {
	return regexp.MustCompile(`"queueUrl":"[^"]*"|"approximateReceiveCount":\d+`).ReplaceAllString(harness.Listing(docs), "")
}

// wantFaithfulRecording empties the queue.
func wantFaithfulRecording(q *harness.Queue) {
	t, path, held := q.T, filepath.Join(q.T.TempDir(), "recording.jsonl"), q.Depth().Visible
	q.SourceSQS("record", q.Name, "--output", path).Run(t).WantStatus(0)
	q.WantLeft(held)

	_, local := harness.StartLocal(t, path)
	copies := local.FindQueue(q.Name).Drain()
	if got, want := portable(copies), portable(q.Drain()); got != want || len(copies) != held {
		t.Errorf("of %d messages, the recording gave\n%s\nand the queue gave\n%s", held, got, want)
	}
}

func TestRecordingGivesTheDocumentsOfItsQueue(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, s *harness.Server) {
		harness.InEachKind(t, func(t *testing.T, name string) {
			q := harness.ServerAt(t, s.Endpoint).CreateQueue(name)
			odd := &sqs.SendMessageInput{
				QueueUrl: &q.URL, MessageBody: new("Grüße 🚚 \u009b2J\x7f\r\n<&>"), MessageGroupId: new("tenant"),
				MessageAttributes: map[string]types.MessageAttributeValue{
					"note":      {DataType: new("String.utf8"), StringValue: new(`"大"`)},
					"total":     {DataType: new("Number"), StringValue: new("12345678901234567890123456789012345678")},
					"signature": {DataType: new("Binary"), BinaryValue: []byte{0, 0xFF}},
				},
			}
			if q.FIFO() {
				odd.MessageDeduplicationId = new("odd")
				q.Fill(9) // one batch in all, so that every group's head is the whole group
			} else {
				q.Fill(34)
			}
			_, err := q.Client.SendMessage(t.Context(), odd)
			harness.Must(t, err)
			wantFaithfulRecording(q)
		})
	})
}

func TestRecordingOfEveryKindOfBody(t *testing.T) {
	t.Parallel()
	wantFaithfulRecording(harness.Replay(t).FindQueue("orders"))
}

func TestLocalGivesNewMessagesIDsThatNoRecordingHas(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "recording.jsonl")
	_, first := harness.StartLocal(t)
	first.CreateQueue("orders").Fill(1).SourceSQS("record", "orders", "--max-messages", "1", "--output", path).Run(t).WantStatus(0)

	_, second := harness.StartLocal(t, path)
	result := second.FindQueue("orders").Fill(1).SourceSQS("record", "orders").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "Recorded 2 messages")
}

func TestRecordWarnsBeforeItReceives(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	dead := s.CreateQueue("dead.fifo").Attributes()["QueueArn"]
	q := s.CreateQueue("orders.fifo", `RedrivePolicy={"deadLetterTargetArn":"`+dead+`","maxReceiveCount":1}`).Fill(3)
	s.Fail("ReceiveMessage", localsqs.Fault{Error: "AccessDenied"})
	path := filepath.Join(t.TempDir(), "recording.jsonl")

	refused := q.SourceSQS("record", q.Name, "--output", path).Run(t).WantStatus(2)
	harness.WantText(t, refused.Stderr, "after 1 delivery, a message moves to "+dead, "no consumer")
	result := q.SourceSQS("record", q.Name, "--output", path, "--yes").Run(t).WantStatus(1)

	harness.WantText(t, result.Stderr, "only the head of each group", "allow sqs:ReceiveMessage")
	if _, err := os.Stat(path); err == nil {
		t.Error("a recording of nothing was left behind")
	}
}

func TestRecordOverwritesNoFile(t *testing.T) {
	t.Parallel()
	q, path := harness.Embedded(t).CreateQueue("orders").Fill(1), filepath.Join(t.TempDir(), "recording.jsonl")
	harness.Must(t, os.WriteFile(path, []byte("precious"), 0o600))

	harness.WantText(t, q.SourceSQS("record", q.Name, "--output", path).Run(t).WantStatus(2).Stderr, "exists already")

	if kept, err := os.ReadFile(path); string(kept) != "precious" || q.Local.Requests()["ReceiveMessage"] > 0 {
		t.Errorf("the file holds %q (%v), after the calls %v", kept, err, q.Local.Requests())
	}
}

func TestRecordReleasesHoweverItEnds(t *testing.T) {
	t.Parallel()
	const messages = 400 // more than a pipe holds
	for name, end := range map[string]func(*testing.T, *harness.Process){
		"signal": func(t *testing.T, p *harness.Process) {
			p.Signal(syscall.SIGTERM)
			result := p.Finish()
			wantStatus := 1
			if strings.Contains(result.Stderr, "Recorded 400 messages") { // it had received them all by then
				wantStatus = 0
			}
			harness.WantText(t, result.WantStatus(wantStatus).Stderr, "deleted none; the queue held about 400 messages; stopped because it was interrupted")
			if !strings.HasSuffix(result.Stdout, `{"end":true}`+"\n") {
				t.Error("the recording has no end line")
			}
		},
		"signal with nobody reading": func(t *testing.T, p *harness.Process) {
			p.Signal(syscall.SIGINT)
			harness.WantText(t, p.Wait().Stderr, "deleted none")
		},
		"broken pipe": func(t *testing.T, p *harness.Process) {
			harness.Must(t, p.StdoutPipe.Close())
			harness.WantText(t, p.Wait().WantStatus(1).LastLine(), "broken pipe")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := harness.Embedded(t).CreateQueue("orders").Fill(messages)
			p := q.SourceSQS("record", q.URL).Start(t)
			p.ReadLine()
			p.ReadLine()
			end(t, p)
			q.WantLeft(messages)
		})
	}
}

func TestRecordFailsIfItMissedMessagesUnlessItIsASample(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	q.SourceSQS("queue", "set", q.Name, "--delay", "15m").Run(t).WantStatus(0)
	q.SourceSQS("send", q.Name, "{}").Run(t).WantStatus(0)
	path := filepath.Join(t.TempDir(), "recording.jsonl")

	result := q.SourceSQS("record", q.Name, "--output", path).Run(t).WantStatus(1)
	harness.WantText(t, result.Stderr, "it covers 1 message, and did not see about 1 more", "give --max-messages")
	harness.WantText(t, withoutAWS("peek", "--from", path).Run(t).WantStatus(0).Stderr, "1 document")

	q.SourceSQS("record", q.Name).Run(t).WantStatus(1)
	q.SourceSQS("record", q.Name, "--max-messages", "5").Run(t).WantStatus(0)
}
