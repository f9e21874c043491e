package send

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/dsm"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// BenchmarkSend checks and sends a file of 1 KB messages over loopback at 25 ms
// round trips, and compares its rate with that of one SendMessage after another.
func BenchmarkSend(b *testing.B) {
	for _, c := range []struct {
		name, queue   string
		flags         Flags
		lines, groups int
	}{
		{"standard", "q", Flags{}, 10_000, 1},
		{"fifo-1000-groups", "q.fifo", Flags{GroupFrom: "/g"}, 10_000, 1000},
		{"fifo-30-groups", "q.fifo", Flags{GroupFrom: "/g"}, 1500, 30},
		{"fifo-1-group", "q.fifo", Flags{GroupFrom: "/g"}, 50, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, fifo := newRig(b, c.queue, nil), sqsmodel.IsFIFO(c.queue)
			endpoint := spec.Endpoint{Region: "us-east-1", Credentials: &spec.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake"}}
			endpoint.Advanced.Endpoint = must(r.Listen("127.0.0.1:0"))
			client := connect.SQS(must(connect.Static(endpoint)))
			text := strings.ReplaceAll(numbered(c.lines, c.groups), "}", `,"padding":"`+strings.Repeat("x", 1000)+`"}`)
			first, _, _ := strings.Cut(text, "\n")
			baseline, file := oneByOne(b, endpoint.Advanced.Endpoint, r.url, first, fifo), r.file(text)

			sent := 0
			for b.Loop() {
				in := must(NewTemplate(c.flags, fifo)).Lines(file)
				if lineErrs := in.Check(b.Context()); len(lineErrs) > 0 {
					b.Fatal(lineErrs)
				}
				sent += must(New(client, r.url, dsm.New(dsm.Options{}), logging.New(io.Discard, "", "")).Send(b.Context(), in)).Sent
			}
			rate := float64(sent) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "messages/s")
			b.ReportMetric(baseline, "loop-messages/s")
			b.ReportMetric(rate/baseline, "times")
		})
	}
}

// oneByOne returns the messages a second of a plain SDK loop.
func oneByOne(b *testing.B, endpoint, queueURL, body string, fifo bool) float64 {
	const calls = 40
	client := sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("fake", "fake", "")})
	began := time.Now()
	for range calls {
		in := &sqs.SendMessageInput{QueueUrl: &queueURL, MessageBody: &body}
		if fifo {
			in.MessageGroupId, in.MessageDeduplicationId = new("loop"), new(rand.Text())
		}
		must(client.SendMessage(b.Context(), in))
	}
	return calls / time.Since(began).Seconds()
}
