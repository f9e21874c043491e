package sinks_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

// webhookThat is a store whose server answers each request's body with a status and a text.
func webhookThat(t *testing.T, answer func(r *http.Request, body string) (int, string)) harness.Store {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, text := answer(r, string(body))
		http.Error(w, text, status)
	}))
	t.Cleanup(server.Close)
	return harness.Store{Options: fmt.Sprintf(`"url":%q`, server.URL+"/ingest/orders")}
}

func TestASinkThatRejectsEverythingEndsTheCapture(t *testing.T) {
	t.Parallel()
	s := webhookThat(t, func(*http.Request, string) (int, string) { return 400, "unknown tenant for orders" })
	for name, c := range map[string]struct {
		options                string
		status, letters, total int
	}{
		"by default":     {"", 1, 100, 1000},
		"at a set limit": {`,"max_consecutive_rejections":5`, 1, 5, 50},
		"unless it is 0": {`,"max_consecutive_rejections":0`, 0, 150, 150},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q, letters := harness.Embedded(t).CreateQueue("orders").Fill(c.total), t.TempDir()
			result := s.Capture(q, c.options, "--dlq", "file:"+letters, "--drain").Run(t).WantStatus(c.status)
			if c.status == 1 {
				harness.WantText(t, result.LastLine(), "status 400: unknown tenant for orders", "max_consecutive_rejections")
			}
			if got := len(indexLettersIn(t, letters)); got != c.letters {
				t.Errorf("there are %d dead letters, want %d", got, c.letters)
			}
			if left := q.Depth(); left.Visible+left.Hidden != c.total-c.letters {
				t.Errorf("the queue holds %+v, want %d", left, c.total-c.letters)
			}
		})
	}
}

func TestOnlyTheDeadLetterQuotesTheDocument(t *testing.T) {
	t.Parallel()
	const private = "swordfish"
	for _, status := range []int{400, 500} {
		s := webhookThat(t, func(_ *http.Request, body string) (int, string) { return status, "cannot ingest " + body })
		q, letters := harness.Embedded(t).CreateQueue("orders"), t.TempDir()
		const options = `,"max_retries":1`

		logs := s.Capture(q.SendNumbered(`"note":"`+private+`"`), options, "--dlq", "file:"+letters, "--drain").Run(t).WantStatus(0).Stderr
		logs += s.Capture(q.SendNumbered(`"note":"`+private+`"`), options, "--drain").Run(t).WantStatus(1).Stderr
		replay := s.Capture(q, options)
		replay.Args = append([]string{"dlq", "replay", "file:" + letters}, replay.Args[2:]...)
		logs += replay.Run(t).WantStatus(1).Stderr

		if harness.WantText(t, logs, fmt.Sprint(status), "cannot ingest"); strings.Contains(logs, private) {
			t.Errorf("the log quotes the document:\n%s", logs)
		}
		harness.WantText(t, indexLettersIn(t, letters)[0].FailedData.Message, `cannot ingest {"note":"`+private)
	}
}

func TestMaxRetriesGivesUpADocumentThatGetsA404(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	s := webhookThat(t, func(*http.Request, string) (int, string) {
		if requests.Add(1) == 1 {
			return http.StatusOK, ""
		}
		return http.StatusNotFound, ""
	})
	q, letters := harness.Embedded(t).CreateQueue("orders"), t.TempDir()
	s.Capture(q, `,"max_retries":1`, "--dlq", "file:"+letters).Start(t)
	for range 2 {
		q.Fill(1).AwaitDepth(harness.Depth{})
	}
	harness.WantText(t, indexLettersIn(t, letters)[0].FailedData.Message, "max_retries (1) is used up", "404")
}

func TestAWriteThatTimesOutIsSplit(t *testing.T) {
	t.Parallel()
	s := webhookThat(t, func(r *http.Request, body string) (int, string) {
		if strings.Count(body, "\n") > 5 {
			select {
			case <-r.Context().Done():
			case <-time.After(harness.Timeout):
			}
		}
		return 200, ""
	})
	q := harness.Embedded(t).CreateQueue("orders").Fill(10)
	result := s.Capture(q, `,"write_timeout":"500ms"`, "--drain").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "a write of 10 documents", "timed out after 500ms", "sink.write_timeout")
	q.WantLeft(0)
}

func TestMetricsAreServedWhileStartUpWaits(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	q := harness.Embedded(t).CreateQueue("orders")
	for _, flags := range [][]string{
		{"--sink", "opensearch+" + down.URL + "/orders"},
		{"--sink", "file:" + t.TempDir(), "--dlq", "s3://letters/orders"},
	} {
		w := q.SourceSQS(append([]string{"capture", q.URL}, flags...)...).WithEnv("AWS_ENDPOINT_URL_S3=" + down.URL).Watch(t)
		w.Await(harness.Samples{`sink_failing`: 1, `messages_deleted_total{queue="orders"}`: 0, `deletes_abandoned_total{queue="orders"}`: 0})
		w.AwaitReadiness("503 starting")
	}
}

func TestPlaceholdersInURLsAreWarnedOf(t *testing.T) {
	t.Parallel()
	q, dir := harness.Embedded(t).CreateQueue("orders"), t.TempDir()
	sink, letters := "file:"+dir+"/{{type}}", "file:"+dir+"/%Y"
	for _, args := range [][]string{{"capture", q.URL, "--drain"}, {"validate", q.URL}} {
		result := q.SourceSQS(append(args, "--sink", sink, "--dlq", letters)...).Run(t).WantStatus(0)
		harness.WantText(t, result.Stderr, "The sink's URL has {{type}}", "The dead-letter store's URL has %Y", "%{yyyy}")
	}
	harness.WantText(t, q.SourceSQS("dlq", "replay", "file:"+t.TempDir(), "--sink", sink).Run(t).Stderr, "The sink's URL has {{type}}")
}

func TestAQueuesURLIsNotTakenForAWebhook(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	source, target := s.CreateQueue("orders").Fill(1), s.CreateQueue("copies")
	harness.WantText(t, s.SourceSQS("capture", source.URL, "--sink", target.URL, "--drain").Run(t).WantStatus(2).Stderr, "put sqs: before it")
	source.WantLeft(1)
}
