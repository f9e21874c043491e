package localsqs_test

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
)

// A handleCatcher is a response writer that turns a receive's response into the request that deletes its messages.
type handleCatcher struct {
	header  http.Header
	entries []string
}

func (c *handleCatcher) Header() http.Header { return c.header }
func (*handleCatcher) WriteHeader(int)       {}

func (c *handleCatcher) Write(response []byte) (int, error) {
	c.entries = c.entries[:0]
	for i, rest := range bytes.Split(response, []byte(`ReceiptHandle":"`))[1:] {
		c.entries = append(c.entries, fmt.Sprintf(`{"Id":"%d","ReceiptHandle":"%s"}`, i, rest[:bytes.IndexByte(rest, '"')]))
	}
	return len(response), nil
}

// backlog adds 2 KB messages, spread over groups of its own.
func backlog(b *testing.B, server *localsqs.Server, queue string, count, groups int) {
	b.Helper()
	body := `{"items":[` + strings.Repeat(`"two kilobytes",`, 127) + `0]}`
	samples := make([]localsqs.Message, groups)
	for i := range samples {
		samples[i] = localsqs.Message{Body: body, GroupID: fmt.Sprint(i, "/", groups)}
	}
	if err := server.Fill(queue, count, samples...); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkReceiveAndDelete measures the handler alone, with no network or SDK, on batches of ten.
func BenchmarkReceiveAndDelete(b *testing.B) {
	for _, c := range []struct {
		queue       string
		depth, held int
	}{
		{"shallow", 0, 0},
		{"deep", 1_000_000, 100_000},
		{"deep.fifo", 1_000_000, 100_000},
	} {
		b.Run(c.queue, func(b *testing.B) {
			server := localsqs.New(localsqs.Options{})
			defer server.Close()
			if _, err := server.CreateQueue(c.queue, map[string]string{"VisibilityTimeout": "3600"}); err != nil {
				b.Fatal(err)
			}
			backlog(b, server, c.queue, c.held, 10_000)
			backlog(b, server, c.queue, c.depth+10*b.N, 2_000)
			catcher := &handleCatcher{header: http.Header{}}
			receive := `{"QueueUrl":"` + c.queue + `","MaxNumberOfMessages":10,"MessageSystemAttributeNames":["All"],"MessageAttributeNames":["All"]}`
			for server.Depth(c.queue).InFlight < c.held {
				server.ServeHTTP(catcher, unsigned("ReceiveMessage", receive))
			}
			before := server.Depth(c.queue)
			runtime.GC()
			b.ReportAllocs()
			b.ResetTimer()
			for range b.N {
				server.ServeHTTP(catcher, unsigned("ReceiveMessage", receive))
				server.ServeHTTP(catcher, unsigned("DeleteMessageBatch", `{"QueueUrl":"`+c.queue+`","Entries":[`+strings.Join(catcher.entries, ",")+`]}`))
			}
			after := server.Depth(c.queue)
			deleted := before.Visible + before.InFlight - after.Visible - after.InFlight
			b.ReportMetric(float64(deleted)/b.Elapsed().Seconds(), "msg/s")
		})
	}
}
