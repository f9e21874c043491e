package oncall_test

import (
	"errors"
	"fmt"
	"io"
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

const (
	firstRow = "queues.querySelector('.name').innerText"
	allRows  = "[...queues.querySelectorAll('.name')].map(name => name.innerText)"
)

func TestThePageFollowsACaptureThroughAnOutageToItsEnd(t *testing.T) {
	t.Parallel()
	q, running, setDown := watchedCapture(t)
	proxy := httptest.NewServer(http.StripPrefix("/team/orders", harness.ProxyTo(t, running.URL)))
	t.Cleanup(proxy.Close)
	b := openPage(t, proxy.URL+"/team/orders")
	b.awaitText("state", "Healthy")
	harness.WantText(t, b.value("diagram.innerText"), "orders", "filter", "http")
	b.screenshots("healthy")

	setDown(true)
	q.Fill(5)
	b.awaitText("summary", "The sink http is failing")
	harness.WantText(t, b.value("sinks.innerText"), "Latest error", "Fix: Check that the sink is running")
	b.screenshots("sink-down")

	const points = "document.querySelector('#charts polyline')?.points.length"
	harness.Eventually(t, "a third sample", func() bool { return b.value(points+" >= 3") == "true" })
	b.run(chromedp.Reload())
	b.awaitText("state", "Failing")
	b.want(points+" >= 3", "true")

	running.Signal(os.Kill)
	b.awaitText("state", "Not answering")
	b.want("figures.className", "stale")
	b.screenshots("gone")
}

func TestThePage(t *testing.T) {
	t.Parallel()
	p := openPreparedPage(t)
	overloaded := statusServer(t, overload) // it starts first, since a trend takes a while to show
	p.test("shows hostile text as text", showsHostileTextAsText)
	p.test("orders queues by state and then by what is waiting", ordersQueuesByWhatIsWaiting)
	p.test("keeps its view in the URL", keepsItsViewInTheURL)
	p.test("shows 500 queues and keeps the focus", showsAllAndKeepsTheFocus)
	p.test("fits a phone", fitsAPhone)
	p.test("describes a table", describesATable)
	p.test("says why it has no figures", saysWhyItHasNoFigures)

	p.test("counts down a drain that is mostly in flight", countsDownADrain)
	p.test("shows a capture falling behind", func(p preparedPage) { showsFallingBehind(p, overloaded) })
	p.test("estimates from the rate since an outage", estimatesAfterAnOutage)
	p.test("withdraws the estimate when the sink goes down", withdrawsTheEstimate)
	p.test("shows the backlog of a capture that starts without its sink", showsTheBacklogAtTheStart)
	p.test("warns of a sink or SQS that hangs", warnsOfHanging)
	p.test("warns of a stuck message and an empty prefix", warnsOfWhatIsNotCaptured)
	p.test("blames the dead-letter store for its own failure", blamesTheDeadLetterStore)
	p.test("gives an estimate and its exception", namesTheException)
}

func manyQueues() status.Snapshot {
	stats := make([]capture.QueueStats, 500)
	for i := range stats {
		stats[i] = counted(fmt.Sprint("orders-", i), int64(10*i), 0)
	}
	return snapshotOf(stats...)
}

func showsHostileTextAsText(p preparedPage) {
	const hostile = `<img src=x onerror="document.title='broken'"><script>alert(1)</script>`
	s := snapshotOf(counted("constructor", 5, 0), counted(hostile, 1, 0))
	s.Pipeline, s.Queues[1].Failure = hostile, errors.New(hostile)
	s.Sinks = []status.SinkState{{
		SinkInfo: status.SinkInfo{Name: hostile, Address: strings.Repeat("long", 100)},
		Failing:  true, Latest: &sink.Problem{Err: errors.New("the server said " + hostile), At: time.Now()},
	}}
	p.show(s)
	p.wantText("overall", "The sink "+hostile+" is failing", "the server said "+hostile)
	p.want(firstRow, hostile)
	p.visit("?sort=constructor&search=" + hostile)
	p.want("search.value", hostile)
	p.want(allRows, hostile)
	p.want("document.querySelectorAll('main img, main script').length", "0")
	p.run(chromedp.EmulateViewport(360, 700))
	p.want("document.documentElement.scrollWidth <= 360", "true")
}

func ordersQueuesByWhatIsWaiting(p preparedPage) {
	s := snapshotOf(counted("a", 10, 0), counted("b", 0, 16_000), counted("c", 1200, 0), counted("d", 1, 0), counted("e", 2, 0))
	s.Queues[3].Failure, s.Queues[4].Failure = errors.New("access denied"), errors.New("access denied")
	p.show(s)
	p.want(allRows, "e,d,b,c,a")
	p.wantText("queues", "Error: access denied", "Fix: Correct the cause", "16,000", "1,200")
}

func keepsItsViewInTheURL(p preparedPage) {
	p.show(manyQueues())
	p.want("shown.innerText", "Showing 50 of 500 queues")

	// The search box is the first stop of the Tab key, and the column headings follow it.
	p.run(chromedp.KeyEvent(kb.Tab + "ORDERS-4" + kb.Tab + kb.Tab + kb.Enter))
	p.want(firstRow, "orders-499")
	p.run(chromedp.KeyEvent(kb.Enter))
	p.want(firstRow, "orders-4")
	p.want("location.search", "?search=ORDERS-4&sort=waiting&order=ascending")

	p.visit(p.value("location.search"))
	p.want("search.value", "ORDERS-4")
	p.want(firstRow, "orders-4")
	p.want("document.querySelector('[aria-sort=ascending]').innerText", "Waiting")
	p.want("shown.innerText", "Showing 50 of 111 matching queues")
}

func showsAllAndKeepsTheFocus(p preparedPage) {
	s := manyQueues()
	p.show(s)
	// The listener runs straight after the page's own, and so sees how much was done without a break.
	p.value("addEventListener('click', () => window.filledAtOnce = queues.querySelectorAll('.name').length)")
	p.value("document.getElementById('show-all').focus()")
	p.run(chromedp.KeyEvent(kb.Enter))
	p.want("filledAtOnce", "50")
	p.await(allRows+".length", "500")
	p.want("location.search", "?show=all")
	p.want("document.activeElement.sectionRowIndex", "50")

	p.want("queues.rows[499].querySelector('polyline')", "null")
	p.value("queues.rows[499].scrollIntoView()")
	p.await("queues.rows[499].querySelector('polyline') !== null", "true")

	s = manyQueues()
	for i := range s.Queues {
		s.Queues[i].BlockedGroups = 1
	}
	p.follow(s)
	p.await("queues.rows[499].className", "warning")
	p.want("document.activeElement.sectionRowIndex", "50")
}

func fitsAPhone(p preparedPage) {
	p.show(manyQueues())
	light := p.value("getComputedStyle(document.body).backgroundColor")
	p.useScheme("dark")
	if p.value("getComputedStyle(document.body).backgroundColor") == light {
		p.t.Error("dark mode has the same background")
	}
	for _, width := range []int64{360, 820, 1200} {
		p.run(chromedp.EmulateViewport(width, 700))
		p.want("document.documentElement.scrollWidth <= innerWidth", "true")
		p.want("[...document.querySelectorAll('button')].filter(b => Math.min(b.offsetWidth, b.offsetHeight) < 44).map(b => b.innerText)", "")
	}
}

func describesATable(p preparedPage) {
	s := snapshotOf(counted("orders", 0, 1250))
	s.Sinks = []status.SinkState{
		{SinkInfo: status.SinkInfo{Name: "lake", Address: "iceberg:s3://lake/orders"}, Stored: 1_204_000, Table: &sink.TableFigures{
			Commits: 1440, LastCommit: time.Now().Add(-5 * time.Minute), Staged: 1250, FilesCompacted: 1, SnapshotsExpired: 1300, UpkeepFailures: 2,
		}},
		{SinkInfo: status.SinkInfo{Name: "audit", Address: "iceberg:s3://lake/audit"}, Table: &sink.TableFigures{}},
	}
	p.show(s)
	p.wantText("sinks", "Stored\n1,204,000", "Commits\n1,440", "Last commit\n5 min ago", "Staged\n1,250", "Files compacted\n1\n", "Snapshots expired\n1,300",
		"2 upkeep failures", "Last commit\nnone yet")
	p.screenshots("table")
}

func saysWhyItHasNoFigures(p preparedPage) {
	p.show(snapshotOf(counted("orders", 1200, 0)))
	for want, answer := range map[string]http.HandlerFunc{
		"has stopped or cannot be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"answered with HTTP status 502":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"answered with something other":    func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<h1>Log in</h1>") },
		"did not answer within 5 s":        func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		p.answerWith(answer)
		p.awaitText("summary", want)
		p.wantText("overall", "Not answering", "Fix: Check")
		p.want("/fetch|JSON|signal/.test(overall.innerText)", "false")
	}
	p.want("estimate.innerText", "")
	p.wantText("figures", "These figures are out of date", "1,200")
	p.want("getComputedStyle(figures).opacity", "1")
	p.want("getComputedStyle(queues).color === getComputedStyle(document.body).color", "true")

	p.follow(snapshotOf(counted("orders", 0, 0)))
	p.awaitText("state", "Healthy")
	p.want("figures.innerText.includes('out of date')", "false")
}
