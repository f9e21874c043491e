package cli_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/tests/harness"
)

// startLocal runs the local command on a free port, and waits until it is ready.
func startLocal(t *testing.T, logLevel string, flags ...string) (*harness.Process, *harness.Server) {
	t.Helper()
	args := append([]string{"local", "--listen", ":0"}, flags...)
	p := harness.SourceSQS(args...).WithEnv("LOG_LEVEL=" + logLevel).Start(t)
	return p, harness.ServerAt(t, strings.TrimSpace(p.ReadLine()))
}

func TestLocalStartsHealthyWithItsQueues(t *testing.T) {
	t.Parallel()
	p, server := startLocal(t, "info", "--queue", "orders", "--queue", "payments.fifo", "--queue", "orders")
	if got := (harness.MonitoredProcess{Process: p, URL: server.Endpoint}).Get("/healthz"); got != "200 ok" {
		t.Errorf("/healthz answered %q", got)
	}
	for name, want := range map[string]string{"orders": "", "payments.fifo": "true"} {
		if got := server.FindQueue(name).Attributes()["FifoQueue"]; got != want {
			t.Errorf("%s has FifoQueue=%q, want %q", name, got, want)
		}
	}
	p.Signal(syscall.SIGTERM)
	if log := p.Finish().WantStatus(0).Stderr; strings.Contains(log, "Served a request") {
		t.Errorf("requests were logged at the info level:\n%s", log)
	}
}

func TestLocalKeepsARecordedQueueThatIsAlsoNamed(t *testing.T) {
	t.Parallel()
	q, recording := harness.Embedded(t).CreateQueue("orders").Fill(3), filepath.Join(t.TempDir(), "orders.jsonl")
	q.SourceSQS("record", q.URL, "--max-messages", "3", "--output", recording).Run(t).WantStatus(0)

	_, server := startLocal(t, "info", "--queue", "orders", "--load", recording)
	server.FindQueue("orders").WantLeft(3)
}

func TestLocalRefusesABadQueueName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"", "my orders", "orders.json", ".fifo", strings.Repeat("a", 76) + ".fifo", "http://me:hunter2@127.0.0.1/in"} {
		got := harness.SourceSQS("local", "--listen", ":0", "--queue", name).Run(t).WantStatus(2)
		harness.WantText(t, got.Stderr, "--queue", "letters, digits, hyphens and underscores")
		if strings.Contains(got.Stderr, "hunter2") {
			t.Errorf("the error quotes a password: %s", got.Stderr)
		}
	}
}

func TestLocalLogsRequestsWithoutTheirContents(t *testing.T) {
	t.Parallel()
	p, server := startLocal(t, "debug", "--queue", "orders")
	send := func(queue string) error {
		_, err := server.Client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &queue, MessageBody: new("confidential")})
		return err
	}
	harness.Must(t, send(server.FindQueue("orders").URL))
	if send("missing") == nil {
		t.Error("a missing queue took a message")
	}
	p.Signal(syscall.SIGTERM)

	log := p.Finish().WantStatus(0).Stderr
	harness.WantText(t, log,
		"action=SendMessage duration=", "queue=orders status=200",
		"action=SendMessage code=AWS.SimpleQueueService.NonExistentQueue duration=", "queue=missing status=400")
	if strings.Count(log, "Served a request") != 3 || strings.Contains(log, "confidential") {
		t.Errorf("want a line for each of 3 requests and no message body, got:\n%s", log)
	}
}
