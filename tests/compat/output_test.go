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
	paths := strings.NewReplacer("DIR", dir, "LETTERS", copyFixtures(t, fixture("letters", "http-array")))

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
		"record orders --output DIR/recording --max-messages 4 --yes",
		"capture orders --sink file:DIR/out --drain",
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
	wantSuperset(t, "documents.txt", shape)
}
