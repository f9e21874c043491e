package tests

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

func messageFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "messages.jsonl")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSendSetsAttributesAndNeedsOnePermission(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders.fifo")
	before := q.local.Requests()
	result := q.sourceSQS("send", q.url, "{\n\"id\": 12345678901234567890}", "--routing-key", "order.created", "--group-from", "/id",
		"--dedup-id", "once", "--attribute", "a=b=c,d", "--attribute", "n:number.int=7", "--attribute", "raw:Binary=AP8=").run(t).wantStatus(0)
	for action, calls := range q.local.Requests() {
		if calls != before[action] && action != "SendMessageBatch" {
			t.Error("called", action)
		}
	}

	got := q.drain()[0]
	wantText(t, result.stdout, "Sent 1 message to orders.fifo", got.Meta.MessageID)
	wantText(t, got.text, `"messageGroupId":"12345678901234567890"`, `"deduplicationId":"once"`,
		`"routingKey":{"dataType":"String","stringValue":"order.created"}`,
		`"contentType":{"dataType":"String","stringValue":"application/json"}`,
		`"a":{"dataType":"String","stringValue":"b=c,d"}`,
		`"n":{"dataType":"Number.int","stringValue":"7"}`,
		`"raw":{"dataType":"Binary","binaryValue":"AP8="}`)
}

func TestSendDelays(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	q.sourceSQS("send", "orders", "later", "--delay", "15m").run(t).wantStatus(0)
	if got := q.local.Depth(q.name); got != (localsqs.Depth{Delayed: 1}) {
		t.Errorf("the queue holds %+v", got)
	}
}

func TestSendChecksAFileBeforeSendingAnyOfIt(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	file := messageFile(t, strings.Repeat("{}\r\n", 50)+"\x1b[2J\r\n{}\r\n{\"caf\xe9\":1}")
	result := q.sourceSQS("send", "orders", "--file", file).run(t).wantStatus(1)
	wantText(t, result.stderr, "line 51 has the character U+001B", "line 53 is not UTF-8")
	wantText(t, result.stdout, "Sent 0 messages", "Lines not sent:  1-end")
	if strings.Contains(result.stderr+result.stdout, "\x1b") {
		t.Error("a control sequence was printed")
	}
	q.wantLeft(0)
}

func TestSendWarnsOfTextThatCouldNotBeDecoded(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	for name, text := range map[string]string{
		"half a surrogate pair": "\xff\xfea\x00\n\x00\x00\xd8b\x00",
		"UTF-16 cut short":      "\xff\xfea\x00\n\x00b",
		"spoilt by an editor":   "a\ncaf\ufffd",
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, q.sourceSQS("send", q.name, "--file", messageFile(t, text)).run(t).wantStatus(0).stderr, "Line 2 has U+FFFD")
		})
	}
	q.wantLeft(6)
}

func TestSendRefusesAQueueOfAnotherRegion(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	elsewhere := strings.Replace(q.attributes()["QueueArn"], region, "eu-west-1", 1)
	wantText(t, q.sourceSQS("send", elsewhere, "hello").run(t).wantStatus(2).stderr, "pass --region eu-west-1")
	q.wantLeft(0)
}

func TestSendAccountsForAnInterruptedPipe(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	p := q.sourceSQS("send", "orders", "--json").start(t)
	for i, line := range []string{"one\n", "two\n"} {
		_, err := io.WriteString(p.stdin, line)
		must(t, err)
		q.awaitDepth(depth{visible: i + 1})
		q.fail("Send", localsqs.Fault{HangResponse: true})
	}
	p.signal(os.Interrupt)
	result := p.finish().wantStatus(1)
	wantText(t, result.lastLine(), "interrupted")
	wantText(t, strings.Join(strings.Fields(result.stdout), ""), `"sent":1,`,
		`"sentLines":[{"first":1,"last":1}]`, `"unknownLines":[{"first":2,"last":2}]`, `"notSentLines":[{"first":3}]`)
}

func TestSendStartsADataStreamsPathway(t *testing.T) {
	t.Parallel()
	agent, payloads := startAgent(t)
	q := embedded(t).createQueue("orders")
	q.sourceSQS("send", "orders", "{}").withEnv("DD_TRACE_AGENT_URL="+agent, "DD_DATA_STREAMS_ENABLED=true").run(t).wantStatus(0)
	if len(payloads) == 0 {
		t.Fatal("no checkpoint was sent before the exit")
	}
	wantText(t, <-payloads, `["direction:out","topic:orders","type:sqs"]`)
	wantText(t, q.drain()[0].text, `"_datadog"`, "dd-pathway-ctx-base64")
}

func TestSendRefusesFlagsThatMakeNoSense(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"":                                       "name a queue",
		"q two words":                            "put quotes round a BODY",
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
		wantText(t, sourceSQS(words...).run(t).wantStatus(2).stderr, cause)
	}
}

func TestSendToMoto(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := moto(t).createQueue(name)
		file := messageFile(t, strings.Repeat(`{"same":"é"}`+"\n", 12))
		q.sourceSQS("send", q.url, "--file", file, "--group", "g", "--attribute", "raw:Binary=AP8=").run(t).wantStatus(0)
		q.wantLeft(12)
	})
}
