package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func saveFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestSendWarnsOnceOfLinesThatAreNotBodies(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(1)
	archived := q.sourceSQS("capture", q.url, "--sink", "-", "--drain").run(t).wantStatus(0).stdout
	for line, want := range map[string]string{
		archived:                                       "del(._meta)",
		`[{"failedData":{}}]`:                          "dlq replay",
		`{"dlqObjects":[{"failedData":{}}]}`:           "dlq replay",
		`{"entry":{"failedData":{}}}`:                  "dlq replay",
		`{"MessageId":"m","Body":"hi"}`:                "local --load",
		`{"Messages":[{"MessageId":"m","Body":"hi"}]}`: "local --load",
		`{"_meta":{"mine":1},"MessageId":"m"}`:         "",
	} {
		lines := "{}\n" + strings.Repeat(line+"\n", 3)
		piped := q.sourceSQS("send", q.url).start(t)
		_, err := piped.stdin.Write([]byte(lines))
		must(t, err)
		must(t, piped.stdin.Close())
		for _, got := range []outcome{piped.finish(), q.sourceSQS("send", q.url, "--file", saveFile(t, "lines", lines)).run(t)} {
			wantText(t, got.wantStatus(0).stdout, "Sent 4 messages")
			wantText(t, got.stderr, want)
			if strings.Count(got.stderr, "warning: Line ") != min(len(want), 1) {
				t.Errorf("%.60s gave:\n%s", line, got.stderr)
			}
		}
	}
}

func TestAnArchiveIsNotTakenForDeadLetters(t *testing.T) {
	t.Parallel()
	q, archive := embedded(t).createQueue("orders").fill(2), "file:"+t.TempDir()
	q.sourceSQS("capture", q.url, "--sink", archive, "--drain").run(t).wantStatus(0)
	for _, args := range [][]string{{"dlq", "list"}, {"dlq", "show"}, {"dlq", "replay", "--sink", "-"}} {
		wantText(t, sourceSQS(append(args, archive)...).run(t).wantStatus(1).lastLine(), "no dead letters", "a sink's archive")
	}
}

func TestLocalLoadsTheAWSCLIsOutput(t *testing.T) {
	t.Parallel()
	_, s := startLocal(t, saveFile(t, "orders.json", `{
    "Messages": [{"MessageId": "a", "ReceiptHandle": "h", "Body": "{\"n\":0}"}]
}
{"Messages": [{"MessageId": "b", "ReceiptHandle": "h", "Body": "{\"n\":1}"}]}`))
	q := s.findQueue("orders")
	q.sent = 2
	q.wantEachOnce(q.drain())
}
