package capture_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// rejectingWebhook refuses message 3, and everything while it is down.
func rejectingWebhook(t *testing.T) (url string, down *atomic.Bool) {
	down = new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case bytes.Contains(body, []byte(`"n":3,`)):
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, down
}

func TestMetricsMatchWhatHappened(t *testing.T) {
	t.Parallel()
	s, began := harness.Embedded(t), time.Now().Truncate(time.Millisecond)
	orders, idle := s.CreateQueue("orders").Fill(25), s.CreateQueue("idle")
	// Another consumer takes one message, and lets it lapse.
	_, err := s.Client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &orders.URL, VisibilityTimeout: 1})
	harness.Must(t, err)

	got := s.SourceSQS("capture", orders.URL, idle.URL, "--sink", "-").Watch(t).Await(harness.Samples{
		`messages_received_total{queue="orders"}`:      25,
		`messages_redelivered_total{queue="orders"}`:   1,
		`messages_committed_total{queue="orders"}`:     25,
		`messages_deleted_total{queue="orders"}`:       25,
		`messages_declined_total{queue="orders"}`:      0,
		`messages_in_flight{queue="orders"}`:           0,
		`oldest_in_flight_age_seconds{queue="orders"}`: 0,
		`message_wait_seconds_count{queue="orders"}`:   25,
		`messages_received_total{queue="idle"}`:        0,
		`sink_failing`:                                 0,

		fmt.Sprintf(`build_info{goversion=%q,version=%q}`, runtime.Version(), harness.StampedVersion): 1,
	})

	orders.WantLeft(0)
	if got, want := got[`requests_total{action="DeleteMessageBatch",queue="orders"}`], s.Local.Requests()["DeleteMessageBatch"]; got != float64(want) {
		t.Errorf("%v deletes were counted, and the server saw %d", got, want)
	}
	if at := time.UnixMilli(int64(got[`last_commit_timestamp_seconds{queue="orders"}`] * 1000)); at.Before(began) || at.After(time.Now()) {
		t.Errorf("the last commit is at %v, outside the test", at)
	}
	if _, ok := got[`last_commit_timestamp_seconds{queue="idle"}`]; ok {
		t.Error("a queue with no commit has the time of one")
	}
	median, sum := got[`message_wait_seconds{queue="orders",quantile="0.5"}`], got[`message_wait_seconds_sum{queue="orders"}`]
	if !(median > 0 && sum >= 12*median) {
		t.Errorf("25 waits have a median of %v and a sum of %v", median, sum)
	}
}

func TestProbesThroughOutages(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(2)
	webhook, down := rejectingWebhook(t)
	down.Store(true)
	starting := make(chan struct{})
	q.Local.Intercept(func(localsqs.Call) localsqs.Fault {
		select {
		case <-starting:
		case <-t.Context().Done():
		}
		return localsqs.Fault{}
	})

	w := q.SourceSQS("capture", q.URL, "--sink", webhook).Watch(t)
	w.AwaitReadiness("503 starting")
	close(starting)

	got := w.Await(harness.Samples{`sink_failing`: 1, `messages_in_flight{queue="orders"}`: 2, `backlog_messages{queue="orders"}`: 2})
	if got[`oldest_in_flight_age_seconds{queue="orders"}`] <= 0 {
		t.Error("the messages in flight have no age")
	}
	q.Fail("", localsqs.Fault{Error: "503"})
	w.AwaitReadiness("503 the sink is failing")

	down.Store(false)
	w.AwaitReadiness("200 ok")
	harness.Eventually(t, "a delete to fail", func() bool { return w.Scrape()[`requests_total{action="DeleteMessageBatch",queue="orders"}`] > 1 })
	w.AwaitReadiness("200 ok")

	w.Signal(syscall.SIGTERM) // the stop lasts for as long as its deletes fail
	w.AwaitReadiness("503 stopping")
	q.Local.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{} })
	w.Wait().WantStatus(0)
}

func TestDeadLetterMetricsAndTheManual(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("9-orders").Fill(10)
	webhook, _ := rejectingWebhook(t)
	const prefix, labels = "m_9_orders_opensearch_s3_", `{serviceName="dataprepper"}`
	letters := t.TempDir()

	w := q.SourceSQS("capture", q.URL, "--sink", webhook, "--dlq", "file:"+letters).Watch(t)
	got := w.Await(harness.Samples{
		`messages_deleted_total{queue="9-orders"}`:            10,
		`messages_dead_lettered_total{queue="9-orders"}`:      1,
		prefix + "dlqS3RecordsSuccess_total" + labels:         1,
		prefix + "dlqS3RecordsFailed_total" + labels:          0,
		prefix + "dlqS3RequestSuccess_total" + labels:         1,
		prefix + "dlqS3RequestFailed_total" + labels:          0,
		prefix + "dlqS3RequestLatency_seconds_count" + labels: 1,
		prefix + "dlqS3RequestSizeBytes_count" + labels:       1,
	})

	files, err := filepath.Glob(filepath.Join(letters, "*.json"))
	if err != nil || len(files) != 1 {
		t.Fatalf("the dead letters are %v: %v", files, err)
	}
	file, err := os.Stat(files[0])
	harness.Must(t, err)
	for _, series := range []string{"dlqS3RequestSizeBytes_sum", "dlqS3RequestSizeBytes_max"} {
		if size := got[prefix+series+labels]; size != float64(file.Size()) {
			t.Errorf("%s is %v, and the file has %d bytes", series, size, file.Size())
		}
	}
	exposition := w.Exposition()
	wantLintFree(t, exposition)
	wantInManual(t, strings.ReplaceAll(exposition, prefix, ""))

	w.Signal(syscall.SIGTERM)
	harness.WantText(t, w.Wait().WantStatus(0).LastLine(), "Captured 10 messages", "; 1 of them dead-lettered")
}

func wantLintFree(t *testing.T, exposition string) {
	t.Helper()
	problems, err := promlint.New(strings.NewReader(exposition)).Lint()
	harness.Must(t, err)
	for _, problem := range problems {
		if !strings.Contains(problem.Metric, "_dlqS3") || !strings.Contains(problem.Text, "camelCase") {
			t.Errorf("%s: %s", problem.Metric, problem.Text)
		}
	}
}

func wantInManual(t *testing.T, exposition string) {
	t.Helper()
	types := func(pattern, text string) []string {
		found := map[string]bool{}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			if !strings.HasPrefix(match[1], "go_") && !strings.HasPrefix(match[1], "process_") && !strings.HasPrefix(match[1], "source_sqs_table_") { // tests/lake checks a table's
				found[match[1]+" "+match[2]] = true
			}
		}
		return slices.Sorted(maps.Keys(found))
	}
	manual, err := os.ReadFile(filepath.Join(harness.ModuleRoot, "docs", "reference", "operation.md"))
	harness.Must(t, err)
	served, listed := types(`# TYPE (\S+) (\w+)`, exposition), types("\\| `(\\w+)` \\| (counter|gauge|summary) \\|", string(manual))
	if !slices.Equal(served, listed) {
		t.Errorf("the metrics are\n%q\nand the manual lists\n%q", served, listed)
	}
}

func TestSummaryCountsWhatADrainLeft(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(10)
	webhook, _ := rejectingWebhook(t)

	result := q.SourceSQS("capture", q.URL, "--sink", webhook, "--drain").Run(t).WantStatus(1)

	harness.WantText(t, result.Stderr, "Captured 9 messages", "; 1 left in the queue")
	if strings.ContainsAny(result.Stderr, "\r\x1b") {
		t.Errorf("a live line was drawn off a terminal: %q", result.Stderr)
	}
}

func TestABadAddressFailsBeforeSQSIsCalled(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer func() { _ = taken.Close() }()

	for address, status := range map[string]int{taken.Addr().String(): 1, "9090": 2, "127.0.0.1:99999": 2, "127.0.0.1:": 2} {
		result := s.SourceSQS("capture", "orders", "--sink", "-", "--listen", address).Run(t).WantStatus(status)
		harness.WantText(t, result.Stderr, "--listen", address)
	}
	if calls := s.Local.Requests(); len(calls) > 0 {
		t.Errorf("SQS was called: %v", calls)
	}
}
