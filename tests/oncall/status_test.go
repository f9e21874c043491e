package oncall_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"source-sqs/capture"
	"source-sqs/internal/sink"
	"source-sqs/internal/status"
	"source-sqs/tests/harness"
)

// watchedCapture starts a capture that has stored 20 messages in a webhook.
func watchedCapture(t *testing.T) (q *harness.Queue, running harness.MonitoredProcess, setDown func(bool)) {
	q = harness.Embedded(t).CreateQueue("orders").Fill(20)
	hook, setDown := harness.ServeWithOutages(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	running = q.SourceSQS("capture", q.Name, "--sink", hook+"/hook?token=sekrit-in-url", "--filter", `.token != "sekrit-in-filter"`).Watch(t)
	running.Await(harness.Samples{`messages_deleted_total{queue="orders"}`: 20})
	return q, running, setDown
}

func TestStatusShowsAnOutageWithItsFixAndNoSecrets(t *testing.T) {
	t.Parallel()
	q, running, setDown := watchedCapture(t)
	address := strings.TrimPrefix(running.URL, "http://")
	report := parse[status.Report](t, harness.SourceSQS("status", address, "--json").Run(t).WantStatus(0).Stdout)
	if report.State != status.Healthy || report.Queues[0].Committed != 20 || report.Sinks[0].Stored != 20 || fmt.Sprint(report.Stages) != "[filter]" {
		t.Errorf("got %+v", report)
	}

	setDown(true)
	q.SendNumbered(`"card":"sekrit-in-body"`)
	harness.Eventually(t, "the outage to show", func() bool { return strings.Contains(running.Get("/status"), `"state":"failing"`) })
	table := harness.SourceSQS("status", running.URL+"/").Run(t).WantStatus(0).Stdout
	harness.WantText(t, table, "FAILING: The sink http is failing.", "orders", "error: ", "fix:   Check that the sink is running")
	if all := table + running.Get("/status") + running.Get("/history"); strings.Contains(all, "sekrit") {
		t.Errorf("a secret is in:\n%s", all)
	}

	watching := harness.SourceSQS("status", address, "--watch", "--json").Start(t)
	setDown(false)
	harness.Eventually(t, "the recovery to show", func() bool { return parse[status.Report](t, watching.ReadLine()).State == status.Healthy })
	watching.Signal(os.Interrupt)
	watching.Finish().WantStatus(0)

	running.Signal(os.Kill)
	running.Wait()
	harness.WantText(t, harness.SourceSQS("status", address).Run(t).WantStatus(1).Stderr, "no capture answers")
}

func TestThePageFollowsACaptureThroughAnOutageToItsEnd(t *testing.T) {
	t.Parallel()
	q, running, setDown := watchedCapture(t)
	proxy := httptest.NewServer(http.StripPrefix("/team/orders", harness.ProxyTo(t, running.URL)))
	t.Cleanup(proxy.Close)
	b := openPage(t, proxy.URL+"/team/orders")
	b.awaitText("state", "Healthy")
	harness.WantText(t, b.value("diagram.innerText"), "orders", "filter", "http")
	b.screenshot("healthy")

	setDown(true)
	q.Fill(5)
	b.awaitText("summary", "The sink http is failing")
	harness.WantText(t, b.value("sinks.innerText"), "Latest error", "Fix: Check that the sink is running")
	b.screenshot("sink-down")

	const points = "document.querySelector('#charts polyline')?.points.length"
	harness.Eventually(t, "a third sample", func() bool { return b.value(points+" >= 3") == "true" })
	b.run(chromedp.Reload())
	b.awaitText("state", "Failing")
	b.want(points+" >= 3", "true")

	running.Signal(os.Kill)
	b.awaitText("state", "Not answering")
	b.want("figures.className", "stale")
	b.screenshot("gone")
}

func TestThePageShowsHostileTextAndManyQueuesOnAPhone(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror="document.title='broken'"><script>alert(1)</script>`
	snapshot := status.Snapshot{Started: true, Layout: status.Layout{Pipeline: hostile}, Sinks: []status.SinkState{{
		SinkInfo: status.SinkInfo{Name: hostile, Address: strings.Repeat("long", 100)},
		Failing:  true, Latest: &sink.Problem{Err: errors.New("the server said " + hostile), At: time.Now()},
	}}}
	for i := range 500 {
		snapshot.Queues = append(snapshot.Queues, status.Queue{QueueStats: capture.QueueStats{Name: fmt.Sprint("orders-", i), Backlog: int64(i)}})
	}
	snapshot.Queues[7].Name, snapshot.Queues[7].Failure, snapshot.Queues[8].Name = hostile, errors.New(hostile), "constructor"
	server, err := status.Listen("127.0.0.1:0", "v1")
	harness.Must(t, err)
	t.Cleanup(server.Close)
	server.Follow(func() status.Snapshot { return snapshot })

	b := openPage(t, "http://"+server.Address())
	b.awaitText("shown", "Showing 50 of 500 queues")
	harness.WantText(t, b.value("overall.innerText"), "The sink "+hostile+" is failing", "the server said "+hostile)
	const firstRow = "queues.querySelector('.name').innerText"
	b.want(firstRow, hostile)
	b.want("document.querySelectorAll('main img, main script').length", "0")

	// The search box is the first stop of the Tab key, and the column headings follow it.
	b.run(chromedp.KeyEvent(kb.Tab + "ORDERS-4" + kb.Tab + kb.Tab + kb.Enter))
	b.want(firstRow, "orders-499")
	b.want("shown.innerText", "Showing 50 of 111 matching queues")
	b.run(chromedp.KeyEvent(kb.Enter))
	b.want(firstRow, "orders-4")
	b.run(chromedp.Click(chromedp.ID("show-all")))
	b.want("queues.rows.length", "111")

	light := b.value("getComputedStyle(document.body).backgroundColor")
	b.useDarkMode()
	b.run(chromedp.EmulateViewport(360, 700), chromedp.SendKeys(chromedp.ID("search"), "9"))
	b.want("document.documentElement.scrollWidth <= 360", "true")
	if b.value("getComputedStyle(document.body).backgroundColor") == light {
		t.Error("dark mode has the same background")
	}
	b.screenshot("phone")
}

func TestTheLiveDemoKeepsTrafficFlowing(t *testing.T) {
	t.Parallel()
	running := harness.SourceSQS("demo").Watch(t)
	harness.Eventually(t, "both sinks to store documents", func() bool {
		sinks := parse[status.Report](t, strings.TrimPrefix(running.Get("/status"), "200 ")).Sinks
		return len(sinks) == 2 && sinks[0].Stored > 200 && sinks[1].Stored > 50
	})
	running.Signal(os.Interrupt)
	running.Wait().WantStatus(0)
}
