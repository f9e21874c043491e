package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/sqs/localsqs"
)

// portable is a listing without what a recording does not keep.
func portable(docs []doc) string {
	return regexp.MustCompile(`"queueUrl":"[^"]*"|"approximateReceiveCount":\d+`).ReplaceAllString(listing(docs), "")
}

// wantFaithfulRecording empties the queue.
func (q *queue) wantFaithfulRecording() {
	t, path, held := q.t, filepath.Join(q.t.TempDir(), "recording.jsonl"), q.depth().visible
	q.sourceSQS("record", q.name, "--output", path).run(t).wantStatus(0)
	q.wantLeft(held)

	_, local := startLocal(t, path)
	copies := local.findQueue(q.name).drain()
	if got, want := portable(copies), portable(q.drain()); got != want || len(copies) != held {
		t.Errorf("of %d messages, the recording gave\n%s\nand the queue gave\n%s", held, got, want)
	}
}

func TestRecordingGivesTheDocumentsOfItsQueue(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, s *server) {
		inEachKind(t, func(t *testing.T, name string) {
			q := serverAt(t, s.endpoint).createQueue(name)
			odd := &sqs.SendMessageInput{
				QueueUrl: &q.url, MessageBody: new("Grüße 🚚 \u009b2J\x7f\r\n<&>"), MessageGroupId: new("tenant"),
				MessageAttributes: map[string]types.MessageAttributeValue{
					"note":      {DataType: new("String.utf8"), StringValue: new(`"大"`)},
					"total":     {DataType: new("Number"), StringValue: new("12345678901234567890123456789012345678")},
					"signature": {DataType: new("Binary"), BinaryValue: []byte{0, 0xFF}},
				},
			}
			if q.fifo() {
				odd.MessageDeduplicationId = new("odd")
				q.fill(9) // one batch in all, so that every group's head is the whole group
			} else {
				q.fill(34)
			}
			_, err := q.client.SendMessage(t.Context(), odd)
			must(t, err)
			q.wantFaithfulRecording()
		})
	})
}

func TestRecordingOfEveryKindOfBody(t *testing.T) {
	t.Parallel()
	replay(t).findQueue("orders").wantFaithfulRecording()
}

func TestLocalGivesNewMessagesIDsThatNoRecordingHas(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "recording.jsonl")
	_, first := startLocal(t)
	first.createQueue("orders").fill(1).sourceSQS("record", "orders", "--max-messages", "1", "--output", path).run(t).wantStatus(0)

	_, second := startLocal(t, path)
	result := second.findQueue("orders").fill(1).sourceSQS("record", "orders").run(t).wantStatus(0)
	wantText(t, result.stderr, "Recorded 2 messages")
}

func TestRecordWarnsBeforeItReceives(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	dead := s.createQueue("dead.fifo").attributes()["QueueArn"]
	q := s.createQueue("orders.fifo", `RedrivePolicy={"deadLetterTargetArn":"`+dead+`","maxReceiveCount":1}`).fill(3)
	s.fail("ReceiveMessage", localsqs.Fault{Error: "AccessDenied"})
	path := filepath.Join(t.TempDir(), "recording.jsonl")

	result := q.sourceSQS("record", q.name, "--output", path).run(t).wantStatus(1)

	wantText(t, result.stderr, "after 1 delivery, a message moves to "+dead, "NO CONSUMER", "only the head of each group", "allow sqs:ReceiveMessage")
	if _, err := os.Stat(path); err == nil {
		t.Error("a recording of nothing was left behind")
	}
}

func TestRecordOverwritesNoFile(t *testing.T) {
	t.Parallel()
	q, path := embedded(t).createQueue("orders").fill(1), filepath.Join(t.TempDir(), "recording.jsonl")
	must(t, os.WriteFile(path, []byte("precious"), 0o600))

	wantText(t, q.sourceSQS("record", q.name, "--output", path).run(t).wantStatus(2).stderr, "exists already")

	if kept, err := os.ReadFile(path); string(kept) != "precious" || q.local.Requests()["ReceiveMessage"] > 0 {
		t.Errorf("the file holds %q (%v), after the calls %v", kept, err, q.local.Requests())
	}
}

func TestRecordReleasesHoweverItEnds(t *testing.T) {
	t.Parallel()
	const messages = 400 // more than a pipe holds
	for name, end := range map[string]func(*testing.T, *process){
		"signal": func(t *testing.T, p *process) {
			p.signal(syscall.SIGTERM)
			result := p.finish().wantStatus(0)
			wantText(t, result.stderr, "deleted none; the queue held about 400 messages; stopped because it was interrupted")
			if !strings.HasSuffix(result.stdout, `{"end":true}`+"\n") {
				t.Error("the recording has no end line")
			}
		},
		"signal with nobody reading": func(t *testing.T, p *process) {
			p.signal(syscall.SIGINT)
			wantText(t, p.wait().stderr, "deleted none")
		},
		"broken pipe": func(t *testing.T, p *process) {
			must(t, p.pipe.Close())
			wantText(t, p.wait().wantStatus(1).lastLine(), "broken pipe")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := embedded(t).createQueue("orders").fill(messages)
			p := q.sourceSQS("record", q.url).start(t)
			p.readLine()
			p.readLine()
			end(t, p)
			q.wantLeft(messages)
		})
	}
}
