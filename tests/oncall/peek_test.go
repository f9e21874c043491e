package oncall_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestPeekPrintsTenAndConsumesNone(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := sourceOf(harness.Embedded(t).CreateQueue("dead-"+name), name).Fill(30)
		result := q.SourceSQS("peek", name, "--yes").Run(t).WantStatus(0)
		if docs := result.Docs(); len(docs) != 10 || docs[0].Meta.QueueURL != q.URL {
			t.Errorf("printed %d documents", len(docs))
		}
		harness.WantText(t, result.Stderr, "Looked at 10 messages", "30")
		q.WantLeft(30)
	})
}

func TestPeekSearchesTheWholeQueue(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(500)
	if docs := q.SourceSQS("peek", q.Name, "--filter", ".n % 20 == 19").Run(t).WantStatus(0).Docs(); len(docs) != 25 {
		t.Errorf("found %d documents", len(docs))
	}
	q.WantLeft(500)
}

func TestPeekReleasesMessagesWhenItIsCutShort(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*harness.Process) harness.Outcome{
		"signal": func(p *harness.Process) harness.Outcome {
			p.Signal(syscall.SIGTERM)
			result := p.Finish().WantStatus(1)
			harness.WantText(p.T, result.Stdout, "partial")
			return result
		},
		"closed pipe": func(p *harness.Process) harness.Outcome {
			harness.Must(p.T, p.StdoutPipe.Close())
			return p.Wait().WantStatus(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := harness.EmbeddedWithLatency(t, time.Millisecond).CreateQueue("orders").Fill(2000)
			running := q.SourceSQS("peek", q.Name, "--filter", "true").Start(t)
			running.ReadDocs(20)
			cut(running)
			q.WantLeft(2000)
		})
	}
}

func TestPeekThatIsInterruptedBeforeItReceivesSaysSo(t *testing.T) {
	t.Parallel()
	q, asked := harness.Embedded(t).CreateQueue("orders").Fill(5), make(chan struct{})
	noteAsked := sync.OnceFunc(func() { close(asked) })
	q.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
		if call.Action == "GetQueueAttributes" {
			noteAsked()
			return localsqs.Fault{Hang: true}
		}
		return localsqs.Fault{}
	})
	running := q.SourceSQS("peek", q.Name).Start(t)
	<-asked
	running.Signal(syscall.SIGINT)
	harness.WantText(t, running.Finish().WantStatus(1).Stderr, "interrupt")
}

func TestPeekExplainsAPipelineFromARecordingAndWritesNothing(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"items":[{"kind":"tea","card":"4111"},{"test":true},{"kind":"pot","card":1}]`)
	dir := t.TempDir()
	recording := filepath.Join(dir, "orders.jsonl")
	q.SourceSQS("record", q.Name, "--output", recording).Run(t).WantStatus(0)
	config := harness.WriteConfig(t, `
bindings: [{queueUrl: orders, split: .items, filter: .test != true, transform: '.card |= ascii_downcase'}]
sinks:
  - {name: lake, url: 'file:%s/lake/%%{.kind}'}
  - {name: pots, url: 'http://127.0.0.1:1/secret-path', filter: '.kind == "pot"'}
`, dir)

	result := harness.SourceSQS("peek", "--from", recording, "--config", config, "--explain").Run(t).WantStatus(0)
	harness.WantText(t, strings.Join(strings.Fields(result.Stdout), " "),
		"part 0 would be stored", "sink lake file:"+dir+"/lake/tea", "part 1 would be dropped", "part 2 would be rejected")
	if _, err := os.Stat(filepath.Join(dir, "lake")); err == nil || strings.Contains(result.Stdout, "secret-path") {
		t.Errorf("the sink was opened, or a secret was shown:\n%s", result.Stdout)
	}
}

func TestQueueSetChangesOnlyWhatIsGiven(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead")
	q := dead.CreateQueue("orders")
	set := func(flags ...string) harness.Outcome {
		return q.SourceSQS(append([]string{"queue", "set", q.Name}, flags...)...).Run(t)
	}
	harness.WantText(t, set().WantStatus(2).Stderr, "give a setting")
	harness.WantText(t, set("--fifo").WantStatus(2).Stderr, "unknown flag")
	harness.WantText(t, set("--max-receives", "3").WantStatus(1).Stderr, "--dead-letter-queue")

	harness.WantText(t, set("--retention", "14d", "--dead-letter-queue", dead.Name).WantStatus(0).Stdout, "345600", "1209600")
	set("--max-receives", "3").WantStatus(0)
	set("--dead-letter-queue", dead.CreateQueue("other").Name).WantStatus(0)
	got := q.Attributes()
	harness.WantText(t, got["RedrivePolicy"], `:other"`, `"maxReceiveCount":3`)
	if got["MessageRetentionPeriod"] != "1209600" || got["VisibilityTimeout"] != "600" {
		t.Errorf("the queue has %v", got)
	}
	if set("--attribute", "RedrivePolicy=").WantStatus(0); q.Attributes()["RedrivePolicy"] != "" {
		t.Error("the redrive policy was not removed")
	}
}
