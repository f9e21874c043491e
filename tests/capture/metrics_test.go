package tests

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"source-sqs/internal/sqs/localsqs"
)

// A watched process is a capture with --listen.
type watched struct {
	*process
	url string
}

// announcement passes on the address that a log announces.
type announcement chan string

func (a announcement) Write(logged []byte) (int, error) {
	if match := regexp.MustCompile(`probes at (http://[\d.:]+)`).FindSubmatch(logged); match != nil {
		a <- string(match[1])
	}
	return len(logged), nil
}

// watch starts a capture on a free port, and discards its stdout.
func (c command) watch(t *testing.T) watched {
	t.Helper()
	must(t, dependOnSources())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, binary, append(c.args, "--listen", "127.0.0.1:0")...)}
	announced := make(announcement, 1)
	p.cmd.Env, p.cmd.Stderr = append(cleanEnvironment(t), c.env...), io.MultiWriter(&p.stderr, announced)
	must(t, p.cmd.Start())
	t.Cleanup(func() {
		cancel()
		if result := p.wait(); t.Failed() {
			t.Logf("stderr:\n%s", result.stderr)
		}
	})
	select {
	case url := <-announced:
		return watched{p, url}
	case <-ctx.Done():
		t.Fatal("the capture announced no address")
		return watched{}
	}
}

// get returns the status and the body, as in "200 ok".
func (w watched) get(path string) string {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.url+path, nil)
	must(w.t, err)
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(w.t, err)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func (w watched) exposition() string {
	w.t.Helper()
	text, ok := strings.CutPrefix(w.get("/metrics"), "200 ")
	if !ok {
		w.t.Fatalf("the scrape failed: %s", text)
	}
	return text + "\n"
}

// samples are values by series, with no source_sqs_ before the name.
type samples map[string]float64

func (w watched) scrape() samples {
	w.t.Helper()
	all := samples{}
	for line := range strings.Lines(w.exposition()) {
		if gap := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[gap:]), 64)
			must(w.t, err)
			all[strings.TrimPrefix(line[:gap], "source_sqs_")] = value
		}
	}
	return all
}

// await returns the first scrape that has all of the wanted samples.
func (w watched) await(want samples) (got samples) {
	w.t.Helper()
	eventually(w.t, fmt.Sprint(want), func() bool {
		got = w.scrape()
		for series, value := range want {
			if actual, ok := got[series]; !ok || actual != value {
				return false
			}
		}
		return true
	})
	return got
}

func (w watched) awaitReadiness(want string) {
	w.t.Helper()
	eventually(w.t, "/readyz to say "+want, func() bool {
		if got := w.get("/healthz"); got != "200 ok" {
			w.t.Fatalf("/healthz says %q", got)
		}
		return w.get("/readyz") == want
	})
}

// choosyWebhook refuses message 3, and everything while it is down.
func choosyWebhook(t *testing.T) (url string, down *atomic.Bool) {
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
	s, began := embedded(t), time.Now().Truncate(time.Millisecond)
	orders, idle := s.createQueue("orders").fill(25), s.createQueue("idle")
	// Another consumer takes one message, and lets it lapse.
	_, err := s.client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &orders.url, VisibilityTimeout: 1})
	must(t, err)

	got := s.sourceSQS("capture", orders.url, idle.url, "--sink", "-").watch(t).await(samples{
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

		fmt.Sprintf(`build_info{goversion=%q,version=%q}`, runtime.Version(), stampedVersion): 1,
	})

	orders.wantLeft(0)
	if got, want := got[`requests_total{action="DeleteMessageBatch",queue="orders"}`], s.local.Requests()["DeleteMessageBatch"]; got != float64(want) {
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
	q := embedded(t).createQueue("orders").fill(2)
	webhook, down := choosyWebhook(t)
	down.Store(true)
	starting := make(chan struct{})
	q.local.Intercept(func(localsqs.Call) localsqs.Fault {
		select {
		case <-starting:
		case <-t.Context().Done():
		}
		return localsqs.Fault{}
	})

	w := q.sourceSQS("capture", q.url, "--sink", webhook).watch(t)
	w.awaitReadiness("503 starting")
	close(starting)

	got := w.await(samples{`sink_failing`: 1, `messages_in_flight{queue="orders"}`: 2, `backlog_messages{queue="orders"}`: 2})
	if got[`oldest_in_flight_age_seconds{queue="orders"}`] <= 0 {
		t.Error("the messages in flight have no age")
	}
	q.fail("", localsqs.Fault{Error: "503"})
	w.awaitReadiness("503 the sink is failing")

	down.Store(false)
	w.awaitReadiness("200 ok")
	eventually(t, "a delete to fail", func() bool { return w.scrape()[`requests_total{action="DeleteMessageBatch",queue="orders"}`] > 1 })
	w.awaitReadiness("200 ok")

	w.signal(syscall.SIGTERM) // the stop lasts for as long as its deletes fail
	w.awaitReadiness("503 stopping")
	q.local.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{} })
	w.wait().wantStatus(0)
}

func TestDeadLetterMetricsAndTheManual(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("9-orders").fill(10)
	webhook, _ := choosyWebhook(t)
	const prefix, labels = "m_9_orders_opensearch_s3_", `{serviceName="dataprepper"}`
	letters := t.TempDir()

	w := q.sourceSQS("capture", q.url, "--sink", webhook, "--dlq", "file:"+letters).watch(t)
	got := w.await(samples{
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
	must(t, err)
	for _, series := range []string{"dlqS3RequestSizeBytes_sum", "dlqS3RequestSizeBytes_max"} {
		if size := got[prefix+series+labels]; size != float64(file.Size()) {
			t.Errorf("%s is %v, and the file has %d bytes", series, size, file.Size())
		}
	}
	exposition := w.exposition()
	wantLintFree(t, exposition)
	wantInManual(t, strings.ReplaceAll(exposition, prefix, ""))

	w.signal(syscall.SIGTERM)
	wantText(t, w.wait().wantStatus(0).lastLine(), "Captured 10 messages", "; 1 of them dead-lettered")
}

func wantLintFree(t *testing.T, exposition string) {
	t.Helper()
	problems, err := promlint.New(strings.NewReader(exposition)).Lint()
	must(t, err)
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
			if !strings.HasPrefix(match[1], "go_") && !strings.HasPrefix(match[1], "process_") {
				found[match[1]+" "+match[2]] = true
			}
		}
		return slices.Sorted(maps.Keys(found))
	}
	manual, err := os.ReadFile(filepath.Join(moduleRoot, "docs", "operation.md"))
	must(t, err)
	served, listed := types(`# TYPE (\S+) (\w+)`, exposition), types("\\| `(\\w+)` \\| (counter|gauge|summary) \\|", string(manual))
	if !slices.Equal(served, listed) {
		t.Errorf("the metrics are\n%q\nand the manual lists\n%q", served, listed)
	}
}

func TestQueuesOfOneNameAreToldApart(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	// The embedded server has one account, and finds a queue by its name alone.
	other := q.endpoint + "/111111111111/orders"

	q.sourceSQS("capture", q.url, other, "--sink", "-").watch(t).await(samples{
		fmt.Sprintf("messages_received_total{queue=%q}", q.url): 0,
		fmt.Sprintf("messages_received_total{queue=%q}", other): 0,
	})
}

func TestSummaryCountsWhatADrainLeft(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(10)
	webhook, _ := choosyWebhook(t)

	result := q.sourceSQS("capture", q.url, "--sink", webhook, "--drain").run(t).wantStatus(1)

	wantText(t, result.stderr, "Captured 9 messages", "; 1 left in the queue")
	if strings.ContainsAny(result.stderr, "\r\x1b") {
		t.Errorf("a live line was drawn off a terminal: %q", result.stderr)
	}
}

func TestABadAddressFailsBeforeSQSIsCalled(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = taken.Close() }()

	for address, status := range map[string]int{taken.Addr().String(): 1, "9090": 2, "127.0.0.1:99999": 2, "127.0.0.1:": 2} {
		result := s.sourceSQS("capture", "orders", "--sink", "-", "--listen", address).run(t).wantStatus(status)
		wantText(t, result.stderr, "--listen", address)
	}
	if calls := s.local.Requests(); len(calls) > 0 {
		t.Errorf("SQS was called: %v", calls)
	}
}
