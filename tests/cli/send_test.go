package cli_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func messageFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "messages.jsonl")
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSendSetsAttributesAndNeedsOnePermission(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders.fifo")
	q.Fail("GetQueueAttributes", localsqs.Fault{Error: "AccessDenied"})
	before := q.Local.Requests()
	result := q.SourceSQS("send", q.URL, "{\n\"id\": 12345678901234567890}", "--routing-key", "order.created", "--group-from", "/id",
		"--dedup-id", "once", "--attribute", "a=b=c,d", "--attribute", "n:number.int=7", "--attribute", "raw:Binary=AP8=").Run(t).WantStatus(0)
	for action, calls := range q.Local.Requests() {
		if calls != before[action] && action != "SendMessageBatch" && action != "GetQueueAttributes" {
			t.Error("called", action)
		}
	}
	q.Local.Intercept(nil)

	got := q.Drain()[0]
	harness.WantText(t, result.Stdout, "Sent 1 message to orders.fifo", got.Meta.MessageID)
	harness.WantText(t, got.Text, `"messageGroupId":"12345678901234567890"`, `"deduplicationId":"once"`,
		`"routingKey":{"dataType":"String","stringValue":"order.created"}`,
		`"contentType":{"dataType":"String","stringValue":"application/json"}`,
		`"a":{"dataType":"String","stringValue":"b=c,d"}`,
		`"n":{"dataType":"Number.int","stringValue":"7"}`,
		`"raw":{"dataType":"Binary","binaryValue":"AP8="}`)
}

func TestSendDelays(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	q.SourceSQS("send", "orders", "later", "--delay", "15min").Run(t).WantStatus(0)
	if got := q.Local.Depth(q.Name); got != (localsqs.Depth{Delayed: 1}) {
		t.Errorf("the queue holds %+v", got)
	}
}

func TestSendChecksAFileBeforeSendingAnyOfIt(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	file := messageFile(t, strings.Repeat("{}\r\n", 50)+"\x1b[2J\r\n{}\r\n{\"caf\xe9\":1}")
	result := q.SourceSQS("send", "orders", "--file", file).Run(t).WantStatus(1)
	harness.WantText(t, result.Stderr, "line 51 has the character U+001B", "line 53 is not UTF-8")
	harness.WantText(t, result.Stdout, "Sent 0 messages", "Lines not sent:  1-end")
	if strings.Contains(result.Stderr+result.Stdout, "\x1b") {
		t.Error("a control sequence was printed")
	}
	q.WantLeft(0)
}

func TestSendWarnsOfTextThatCouldNotBeDecoded(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	for name, text := range map[string]string{
		"half a surrogate pair": "\xff\xfea\x00\n\x00\x00\xd8b\x00",
		"UTF-16 cut short":      "\xff\xfea\x00\n\x00b",
		"spoilt by an editor":   "a\ncaf\ufffd",
	} {
		t.Run(name, func(t *testing.T) {
			harness.WantText(t, q.SourceSQS("send", q.Name, "--file", messageFile(t, text)).Run(t).WantStatus(0).Stderr, "Line 2 has U+FFFD")
		})
	}
	q.WantLeft(6)
}

func TestSendRefusesAQueueOfAnotherRegion(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	elsewhere := strings.Replace(q.Attributes()["QueueArn"], harness.Region, "eu-west-1", 1)
	harness.WantText(t, q.SourceSQS("send", elsewhere, "hello").Run(t).WantStatus(2).Stderr, "pass --region eu-west-1")
	q.WantLeft(0)
}

func TestSendAccountsForAnInterruptedPipe(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	p := q.SourceSQS("send", "orders", "--json").Start(t)
	for i, line := range []string{"one\n", "two\n"} {
		_, err := io.WriteString(p.Stdin, line)
		harness.Must(t, err)
		q.AwaitDepth(harness.Depth{Visible: i + 1})
		q.Fail("Send", localsqs.Fault{HangResponse: true})
	}
	p.Signal(os.Interrupt)
	result := p.Finish().WantStatus(1)
	harness.WantText(t, result.LastLine(), "interrupted")
	harness.WantText(t, strings.Join(strings.Fields(result.Stdout), ""), `"sent":1,`,
		`"sentLines":[{"first":1,"last":1}]`, `"unknownLines":[{"first":2,"last":2}]`, `"notSentLines":[{"first":3}]`)
}

func TestSendStartsADataStreamsPathway(t *testing.T) {
	t.Parallel()
	agent, payloads := harness.StartAgent(t)
	q := harness.Embedded(t).CreateQueue("orders")
	q.SourceSQS("send", "orders", "{}").WithEnv("DD_TRACE_AGENT_URL="+agent, "DD_DATA_STREAMS_ENABLED=true").Run(t).WantStatus(0)
	if len(payloads) == 0 {
		t.Fatal("no checkpoint was sent before the exit")
	}
	harness.WantText(t, <-payloads, `["direction:out","topic:orders","type:sqs"]`)
	harness.WantText(t, q.Drain()[0].Text, `"_datadog"`, "dd-pathway-ctx-base64")
}

func TestSendRefusesFlagsThatMakeNoSense(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"":                                       "name a queue",
		"q two words":                            "put quotes around a BODY",
		"q -":                                    "--file -",
		"q x --file f":                           "not both",
		"my.queue x":                             "does not give a queue's name",
		"q x --routing-key=":                     "--routing-key is empty",
		"q x --group=":                           "--group is empty",
		"q x --group é":                          "--group must be 1 to 128",
		"q x --group-from id":                    "must be a JSON pointer",
		"q x --group g --group-from /g":          "not both",
		"q x --dedup-content":                    "only to a FIFO queue",
		"q x --delay 1500ms":                     "whole seconds",
		"q x --attribute a":                      "NAME=VALUE",
		"q x --attribute a=":                     "is empty",
		"q x --attribute aws.a=1":                "needs a name",
		"q x --attribute a:Int=1":                "String, Number or Binary",
		"q x --attribute a:Number=1,5":           "a decimal",
		"q x --attribute a:Binary=!":             "base64",
		"q.fifo x":                               "needs a group",
		"q.fifo x --group g --delay 1s":          "--delay does not apply",
		"q x --attribute contentType=x":          "--content-type",
		"q x --attribute a=1 --attribute a=2":    "given twice",
		"q.fifo --group g --dedup-id d --file F": "--dedup-id is for one message",

		"q x --routing-key k --attribute " + strings.Join(strings.Split("abcdefghij", ""), "=1 --attribute ") + "=1": "these are 11",
	} {
		words := strings.Fields("send " + args)
		if last := &words[len(words)-1]; *last == "F" {
			*last = messageFile(t, "a\nb\n")
		}
		harness.WantText(t, harness.SourceSQS(words...).Run(t).WantStatus(2).Stderr, cause)
	}
}

func TestSendToMoto(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Moto(t).CreateQueue(name)
		file := messageFile(t, strings.Repeat(`{"same":"é"}`+"\n", 12))
		q.SourceSQS("send", q.URL, "--file", file, "--group", "g", "--attribute", "raw:Binary=AP8=").Run(t).WantStatus(0)
		q.WantLeft(12)
	})
}

func TestSendRefusesALineThatHoldsMoreThanABody(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	for line, fix := range map[string]string{
		`{"n":1,"_meta":{"messageId":"m"}}`: "replay command",
		`[{"failedData":{}}]`:               "dlq replay",
		`{"MessageId":"m","Body":"b"}`:      "local --load",
	} {
		path := messageFile(t, "{}\n"+line)
		harness.WantText(t, q.SourceSQS("send", q.Name, "--file", path).Run(t).WantStatus(1).Stderr, fix)
		q.SourceSQS("send", q.Name, "--file", path, "--content-type", "application/json").Run(t).WantStatus(0)
	}
	q.WantLeft(6)
}
