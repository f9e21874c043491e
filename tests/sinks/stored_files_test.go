package sinks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func saveFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestSendRefusesLinesThatAreNotBodies(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	archived := q.SourceSQS("capture", q.URL, "--sink", "-", "--drain").Run(t).WantStatus(0).Stdout
	for line, want := range map[string]string{
		archived:                                       "use the replay command",
		`[{"failedData":{}}]`:                          "dlq replay",
		`{"dlqObjects":[{"failedData":{}}]}`:           "dlq replay",
		`{"entry":{"failedData":{}}}`:                  "dlq replay",
		`{"MessageId":"m","Body":"hi"}`:                "local --load",
		`{"Messages":[{"MessageId":"m","Body":"hi"}]}`: "local --load",
		`{"_meta":{"mine":1},"MessageId":"m"}`:         "",
	} {
		lines := "{}\n" + strings.Repeat(line+"\n", 3)
		piped := q.SourceSQS("send", q.URL).Start(t)
		_, err := piped.Stdin.Write([]byte(lines))
		harness.Must(t, err)
		harness.Must(t, piped.Stdin.Close())
		for _, got := range []harness.Outcome{piped.Finish(), q.SourceSQS("send", q.URL, "--file", saveFile(t, "lines", lines)).Run(t)} {
			if want == "" {
				harness.WantText(t, got.WantStatus(0).Stdout, "Sent 4 messages")
			} else {
				harness.WantText(t, got.WantStatus(1).Stderr, "line 2", want)
			}
		}
	}
}

func TestAnArchiveIsNotTakenForDeadLetters(t *testing.T) {
	t.Parallel()
	q, archive := harness.Embedded(t).CreateQueue("orders").Fill(2), "file:"+t.TempDir()
	q.SourceSQS("capture", q.URL, "--sink", archive, "--drain").Run(t).WantStatus(0)
	for _, args := range [][]string{{"dlq", "list"}, {"dlq", "show"}, {"dlq", "replay", "--sink", "-"}} {
		harness.WantText(t, harness.SourceSQS(append(args, archive)...).Run(t).WantStatus(1).LastLine(), "no dead letters", "a sink's archive")
	}
}

func TestLocalLoadsTheAWSCLIsOutput(t *testing.T) {
	t.Parallel()
	_, s := harness.StartLocal(t, saveFile(t, "orders.json", `{
    "Messages": [{"MessageId": "a", "ReceiptHandle": "h", "Body": "{\"n\":0}"}]
}
{"Messages": [{"MessageId": "b", "ReceiptHandle": "h", "Body": "{\"n\":1}"}]}`))
	q := s.FindQueue("orders")
	q.Sent = 2
	q.WantEachOnce(q.Drain())
}
