package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// webhookThat is a store whose server answers each request's body with a status and a text.
func webhookThat(t *testing.T, answer func(r *http.Request, body string) (int, string)) store {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, text := answer(r, string(body))
		http.Error(w, text, status)
	}))
	t.Cleanup(server.Close)
	return store{options: fmt.Sprintf(`"url":%q`, server.URL+"/ingest/orders")}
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
			q, letters := embedded(t).createQueue("orders").fill(c.total), t.TempDir()
			result := s.capture(q, c.options, "--dlq", "file:"+letters, "--drain").run(t).wantStatus(c.status)
			if c.status == 1 {
				wantText(t, result.lastLine(), "status 400: unknown tenant for orders", "max_consecutive_rejections")
			}
			if got := len(indexLettersIn(t, letters)); got != c.letters {
				t.Errorf("there are %d dead letters, want %d", got, c.letters)
			}
			if left := q.depth(); left.visible+left.hidden != c.total-c.letters {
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
		q, letters := embedded(t).createQueue("orders"), t.TempDir()
		const options = `,"max_retries":1`

		logs := s.capture(q.sendNumbered(`"note":"`+private+`"`), options, "--dlq", "file:"+letters, "--drain").run(t).wantStatus(0).stderr
		logs += s.capture(q.sendNumbered(`"note":"`+private+`"`), options, "--drain").run(t).wantStatus(1).stderr
		replay := s.capture(q, options)
		replay.args = append([]string{"dlq", "replay", "file:" + letters}, replay.args[2:]...)
		logs += replay.run(t).wantStatus(1).stderr

		if wantText(t, logs, fmt.Sprint(status), "cannot ingest"); strings.Contains(logs, private) {
			t.Errorf("the log quotes the document:\n%s", logs)
		}
		wantText(t, indexLettersIn(t, letters)[0].FailedData.Message, `cannot ingest {"note":"`+private)
	}
}

func TestAWriteThatTimesOutIsSplit(t *testing.T) {
	t.Parallel()
	s := webhookThat(t, func(r *http.Request, body string) (int, string) {
		if strings.Count(body, "\n") > 5 {
			select {
			case <-r.Context().Done():
			case <-time.After(patience):
			}
		}
		return 200, ""
	})
	q := embedded(t).createQueue("orders").fill(10)
	result := s.capture(q, `,"write_timeout":"500ms"`, "--drain").run(t).wantStatus(0)
	wantText(t, result.stderr, "a write of 10 documents", "timed out after 500ms", "sink.write_timeout")
	q.wantLeft(0)
}

func TestMetricsAreServedWhileStartUpWaits(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	q := embedded(t).createQueue("orders")
	for _, flags := range [][]string{
		{"--sink", "opensearch+" + down.URL + "/orders"},
		{"--sink", "file:" + t.TempDir(), "--dlq", "s3://letters/orders"},
	} {
		w := q.sourceSQS(append([]string{"capture", q.url}, flags...)...).withEnv("AWS_ENDPOINT_URL_S3=" + down.URL).watch(t)
		w.await(samples{`sink_failing`: 1, `messages_deleted_total{queue="orders"}`: 0, `deletes_abandoned_total{queue="orders"}`: 0})
		w.awaitReadiness("503 starting")
	}
}

func TestPlaceholdersInURLsAreWarnedOf(t *testing.T) {
	t.Parallel()
	q, dir := embedded(t).createQueue("orders"), t.TempDir()
	sink, letters := "file:"+dir+"/{{type}}", "file:"+dir+"/%Y"
	for _, args := range [][]string{{"capture", q.url, "--drain"}, {"validate", q.url}} {
		result := q.sourceSQS(append(args, "--sink", sink, "--dlq", letters)...).run(t).wantStatus(0)
		wantText(t, result.stderr, "The sink's URL has {{type}}", "The dead-letter queue's URL has %Y", "%{yyyy}")
	}
	wantText(t, q.sourceSQS("dlq", "replay", "file:"+t.TempDir(), "--sink", sink).run(t).stderr, "The sink's URL has {{type}}")
}

func TestAQueuesURLIsNotTakenForAWebhook(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	source, target := s.createQueue("orders").fill(1), s.createQueue("copies")
	wantText(t, s.sourceSQS("capture", source.url, "--sink", target.url, "--drain").run(t).wantStatus(2).stderr, "put sqs: before it")

	// The embedded server finds a queue by its name alone, so it can stand for one with another account.
	account := s.endpoint + "/111111111111/"
	wantText(t, s.sourceSQS("capture", account+"orders", "--sink", account+"copies", "--drain").run(t).wantStatus(2).stderr, "put sqs: before it")
	source.wantLeft(1)
}
