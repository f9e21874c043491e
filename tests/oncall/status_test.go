package oncall_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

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
