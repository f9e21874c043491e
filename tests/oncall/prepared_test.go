package oncall_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"source-sqs/capture"
	"source-sqs/internal/status"
	"source-sqs/tests/harness"
)

// A preparedPage is one tab at one address, behind which a test puts status servers with figures of its choice.
type preparedPage struct {
	browser
	url     string
	handler *atomic.Pointer[http.Handler]
}

func openPreparedPage(t *testing.T) preparedPage {
	t.Helper()
	p := preparedPage{handler: new(atomic.Pointer[http.Handler])}
	p.answerWith(statusServer(t, always(status.Snapshot{})))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(front.Close)
	p.browser, p.url = openPage(t, front.URL), front.URL
	return p
}

// A scenario gives a capture's state some time after its start.
type scenario func(elapsed time.Duration) status.Snapshot

func always(s status.Snapshot) scenario { return func(time.Duration) status.Snapshot { return s } }

// statusServer starts a status server that follows a scenario, and returns a proxy to it.
func statusServer(t *testing.T, at scenario) http.Handler {
	t.Helper()
	server, err := status.Listen("127.0.0.1:0", "v1.0.0")
	harness.Must(t, err)
	t.Cleanup(server.Close)
	start := time.Now()
	server.Follow(func() status.Snapshot { return at(time.Since(start)) })
	return harness.ProxyTo(t, "http://"+server.Address())
}

func (p preparedPage) test(name string, test func(preparedPage)) {
	p.t.Run(name, func(t *testing.T) {
		p.t = t
		p.useDesktop()
		test(p)
	})
}

func (p preparedPage) answerWith(handler http.Handler) { p.handler.Store(&handler) }

// follow changes what the page's next refresh finds.
func (p preparedPage) follow(s status.Snapshot) { p.answerWith(statusServer(p.t, always(s))) }

func (p preparedPage) show(s status.Snapshot) {
	p.t.Helper()
	p.play(always(s))
}

func (p preparedPage) play(at scenario) {
	p.t.Helper()
	p.answerWith(statusServer(p.t, at))
	p.visit("")
}

// visit loads the page with a query, and waits for its figures.
func (p preparedPage) visit(query string) {
	p.t.Helper()
	p.run(chromedp.Navigate(p.url + "/" + query))
	p.await("document.getElementById('figures')?.hidden", "false")
}

// counted is a queue that SQS has given its counts for.
func counted(name string, visible, inFlight int64) capture.QueueStats {
	return capture.QueueStats{
		Name: name, URL: "https://sqs.example/1/" + name, Backlog: visible, Held: inFlight, Uncommitted: inFlight,
		Reading: capture.Reading{At: time.Now(), Visible: visible, InFlight: inFlight},
	}
}

// snapshotOf is a capture of some queues into a working webhook.
func snapshotOf(queues ...capture.QueueStats) status.Snapshot {
	s := status.FromStats(queues)
	s.Sinks = []status.SinkState{{SinkInfo: status.SinkInfo{Name: "billing", Address: "https://billing.example"}}}
	for _, q := range queues {
		s.Sinks[0].Stored += q.Documents
	}
	return s
}
