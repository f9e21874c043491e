package compat_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

func TestJSONOutput(t *testing.T) {
	t.Parallel()
	s, dir := harness.Embedded(t), t.TempDir()
	s.CreateQueue("dead")
	writeFile(t, filepath.Join(dir, "lines"), "1\n2\n3\n")
	paths := strings.NewReplacer("DIR", dir, "LETTERS", copyFixtures(t, fixture("a1173b1", "letters", "http-array")))

	var shape []string
	for _, line := range []string{ // in order, since each prepares for the next
		"queue create orders --dead-letter-queue dead",
		"queue list",
		"queue info orders",
		"send orders hello --routing-key a.b",
		"send orders --file DIR/lines",
		"discover",
		"validate orders --sink file:DIR/out --dlq file:DIR/letters --routing-key a.* --on-mismatch leave --unwrap sns,s3 --payload-bucket payloads",
		"validate orders --policy",
		confirmed("record orders --output DIR/recording --max-messages 4"),
		"peek --from DIR/recording",
		"peek --from DIR/recording --count-by .body",
		"peek --from DIR/recording --explain --filter .body --sink file:DIR/out",
		"redrive orders --to dead --max-messages 1",
		"capture orders --sink file:DIR/out --drain",
		"replay file:DIR/out --sink file:DIR/copy",
		"queue purge orders --yes",
		"queue delete orders --yes",
		"dlq list file:LETTERS",
		"dlq show file:LETTERS",
		"dlq replay file:LETTERS --sink file:DIR/replayed",
		"demo",
	} {
		args := append(strings.Fields(line), "--json")
		for i := range args {
			args[i] = paths.Replace(args[i])
		}
		result := s.SourceSQS(args...).Run(t).WantStatus(0)
		command, _, _ := strings.Cut(line, " --")
		shape = append(shape, shapeOf(t, command+": stdout", result.Stdout)...)
		if result.Stdout == "" { // the result is the last line of the log
			shape = append(shape, shapeOf(t, command+": stderr", result.LastLine())...)
		}
	}
	failure := s.SourceSQS("queue", "info", "missing", "--json").Run(t).WantStatus(1)
	shape = append(shape, shapeOf(t, "queue info missing: stderr", failure.LastLine())...)
	var address json.RawMessage
	harness.Must(t, json.NewDecoder(harness.SourceSQS("local", "--listen", "127.0.0.1:0", "--json").Start(t).Stdout).Decode(&address))
	wantSuperset(t, "output.txt", append(shape, shapeOf(t, "local: stdout", string(address))...))
}

func TestDocumentFields(t *testing.T) {
	t.Parallel()
	s, bucket := harness.Embedded(t), buckettest.Start(t)
	sampleQueues(s)
	bucket.Put("payload", `{"large":true}`)
	for _, body := range []string{
		`{"Type":"Notification","MessageId":"m","TopicArn":"arn:aws:sns:us-east-1:123456789012:topic","Subject":"s","SequenceNumber":"1",` +
			`"Message":"{\"published\":true}","Timestamp":"2026-01-02T03:04:05.000Z","MessageAttributes":{"text":{"Type":"String","Value":"v"}}}`,
		`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"` + buckettest.Name + `","s3Key":"payload"}]`,
	} {
		harness.Must(t, s.Local.Send("orders", localsqs.Message{Body: body}))
	}
	var shape []string
	for _, queue := range []string{"orders", "payments.fifo"} {
		capture := s.SourceSQS("capture", queue, "--sink", "-", "--drain", "--unwrap", "sns,s3", "--payload-bucket", buckettest.Name)
		documents := capture.WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t).WantStatus(0).Stdout
		shape = append(shape, shapeOf(t, queue+": document", documents)...)
	}
	bucket.Put("export.json", `{"shop":"north","items":[{"id":1,"at":"2026-03-01T10:00:00Z"}]}`)
	uploads := s.CreateQueue("uploads")
	harness.Must(t, s.Local.Send(uploads.Name, localsqs.Message{Body: `{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put",` +
		`"s3":{"bucket":{"name":"` + buckettest.Name + `"},"object":{"key":"export.json"}}}]}`}))
	capture := s.SourceSQS("capture", uploads.Name, "--sink", "-", "--drain", "--unwrap", "s3-event", "--payload-bucket", buckettest.Name,
		"--split", ".items", "--key", ".id", "--time", ".at")
	parts := capture.WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t).WantStatus(0).Stdout
	wantSuperset(t, "documents.txt", append(shape, shapeOf(t, "uploads: document", parts)...))
}
