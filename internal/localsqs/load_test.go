package localsqs_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format/recording"
	"source-sqs/internal/localsqs"
)

func (r *fixture) load(recorded string) *fixture {
	r.t.Helper()
	url, err := r.Load(strings.NewReader(recorded), "recording.jsonl")
	r.must(err)
	return &fixture{r.Server, r.t, r.client, &url}
}

func TestLoadServesWhatWasRecorded(t *testing.T) {
	for _, name := range []string{"standard", "fifo"} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, "other", localsqs.Options{})
			file, err := os.ReadFile("../../tests/testdata/recordings/" + name + ".jsonl")
			r.must(err)
			r = r.load(string(file))
			reader, err := recording.NewFileReader(bytes.NewReader(file), "messages")
			r.must(err)
			for want, err := reader.Read(); !errors.Is(err, io.EOF); want, err = reader.Read() {
				r.must(err)
				served, err := r.receive(sqs.ReceiveMessageInput{MaxNumberOfMessages: 1, MessageAttributeNames: []string{"All"}})
				r.must(err)
				r.must(r.delete(served[0]))
				const firstReceived = "ApproximateFirstReceiveTimestamp"
				want.ReceiptHandle, want.Attributes[firstReceived] = served[0].ReceiptHandle, served[0].Attributes[firstReceived]
				if !reflect.DeepEqual(served, []types.Message{want}) {
					t.Errorf("message %s was served as %+v, want %+v", *want.MessageId, served[0], want)
				}
			}
			r.wantDepth(localsqs.Depth{})
		})
	}
}

const (
	fifoHeader  = `{"format":"source-sqs-recording","version":1,"queue":"old.fifo","attributes":{"DelaySeconds":"60","QueueArn":"x","RedrivePolicy":"{\"deadLetterTargetArn\":\"arn:aws:sqs:eu-west-1:1:absent.fifo\",\"maxReceiveCount\":1}"}}` + "\n"
	fifoMessage = `{"MessageId":"m-1","Body":"a1","Attributes":{"SentTimestamp":"1000","MessageGroupId":"a","SequenceNumber":"90000000000000000000"}}` + "\n"
)

func TestLoadedQueueCarriesOn(t *testing.T) {
	simulate(t, "other", localsqs.Options{}, func(r *fixture) {
		r = r.load(fifoHeader + fifoMessage)
		r.must(r.hide(r.expect("a1")[0], 0))
		r.deleteBatch(r.expect("a1")...) // neither delayed, nor past retention, nor redriven to nowhere

		var number string
		r.Observe(func(e localsqs.Event) { number = e.SequenceNumber })
		r.send("a2")
		r.wantDepth(localsqs.Depth{Delayed: 1})
		if number <= "90000000000000000000" {
			t.Errorf("a later message got sequence number %s", number)
		}
	})
}

func TestLoadKeepsAMessageSentBeforeTheLimitWasLowered(t *testing.T) {
	body := strings.Repeat("a", 2000)
	r := newFixture(t, "other", localsqs.Options{})
	r = r.load(strings.Replace(fifoHeader, `"DelaySeconds":"60"`, `"MaximumMessageSize":"1024"`, 1) + strings.Replace(fifoMessage, "a1", body, 1))
	r.expect(body)
	if err := r.Send("old.fifo", localsqs.Message{Body: body, GroupID: "a"}); err == nil {
		t.Error("the recorded limit does not hold for a new message")
	}
}

func TestLoadRefusesAWholeRecordingByLine(t *testing.T) {
	edited := func(old, replacement string) string {
		return fifoHeader + fifoMessage + strings.Replace(fifoMessage, old, replacement, 1)
	}
	for recorded, want := range map[string]string{
		edited(`"1000"`, `"yesterday"`):                          "line 3: the SentTimestamp",
		edited(`"90000000000000000000"`, `"9E+19"`):              "line 3: the SequenceNumber",
		edited(`"MessageGroupId":"a",`, ``):                      "line 3: The request must contain the parameter MessageGroupId",
		edited(`SequenceNumber`, `sequenceNumber`):               `line 3: the attribute "sequenceNumber" must be spelt SequenceNumber`,
		strings.Replace(fifoHeader, "Delay", "delay", 1):         `line 1: the attribute "delaySeconds" must be spelt`,
		edited(`"a1"`, `"\u0000"`):                               "line 3: The message body has characters",
		edited(`"a1"`, `"a1","MD5OfMessageAttributes":"0"`):      "line 3: the attributes do not match",
		strings.Replace(fifoHeader, `"60"`, `"a minute"`, 1):     "line 1: Invalid value for the parameter DelaySeconds",
		strings.Replace(fifoHeader, "old.fifo", "../old", 1):     "line 1: A queue's name",
		strings.Replace(fifoHeader, "old.fifo", "taken.fifo", 1): `there is a queue "taken.fifo" already`,
	} {
		r := newFixture(t, "taken.fifo", localsqs.Options{})
		if _, err := r.Load(strings.NewReader(recorded), "recording.jsonl"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		_, err := r.client.GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: new("old.fifo")})
		r.wantCode(err, "AWS.SimpleQueueService.NonExistentQueue")
	}
}
