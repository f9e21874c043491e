package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestTheCommandLineCannotBypassAFilesStages(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"card":"4111"`)
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, filter: .card, transform: del(.card)}]")
	for line, want := range map[string]string{
		"capture --sink - --transform .":        "--transform would replace",
		"capture --sink - --filter true":        "--filter would replace",
		"capture --sink - --split .items":       "past the transform",
		"capture --sink - other":                "no enabled binding for the queue other",
		"capture --sink - --queue-prefix ord":   "no enabled binding for the prefix ord",
		"validate other":                        "no enabled binding",
		"peek --transform .":                    "--transform would replace",
		"peek other":                            "no enabled binding",
		"redrive other --to orders":             "no enabled binding",
		"redrive orders --to other --filter .n": "--filter would replace",
		"record orders":                         "bypass the transform",
	} {
		harness.WantText(t, q.SourceSQS(append(strings.Fields(line), "--config", config)...).Run(t).WantStatus(2).Stderr, want)
	}
	catalog := harness.WriteConfig(t, `captures: {a/b: {
  endpoint: {connector: {config: {region: us-east-1}}},
  bindings: [{disable: true, resource: {queueUrl: %q, transform: del(.card)}}]}}`, q.URL)
	harness.WantText(t, q.SourceSQS("peek", q.Name, "--config", catalog).Run(t).WantStatus(2).Stderr, "no enabled binding")

	added := q.SourceSQS("peek", q.Name, "--config", config, "--transform", "del(.card)", "--key", ".n").Run(t).WantStatus(0).Stdout
	if !strings.Contains(added, `"key":`) || strings.Contains(added, `"card"`) {
		t.Errorf("with an added stage, it printed %s", added)
	}
}

func TestAQueueElsewhereIsNeverTakenForOneOfTheSameName(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	q.CreateQueue("other").Fill(1)
	for queue, place := range map[string]string{
		"arn:aws:sqs:eu-west-1:000000000000:orders":               "eu-west-1",
		"https://sqs.eu-west-1.amazonaws.com/000000000000/orders": "eu-west-1",
		"arn:aws:sqs:" + harness.Region + ":111111111111:orders":  "111111111111",
		q.Endpoint + "/111111111111/orders":                       "111111111111",
	} {
		for _, line := range []string{
			"capture Q --sink - --drain", "capture other --sink sqs:Q --drain", "peek Q", "record Q", "send Q hello",
			"queue purge Q --yes", "queue delete Q --yes", "queue set Q --delay 1s", "redrive Q --to other", "redrive other --to Q",
		} {
			result := q.SourceSQS(strings.Fields(strings.Replace(line, "Q", queue, 1))...).Run(t)
			if result.Status == 0 || !strings.Contains(result.Stderr, place) {
				t.Errorf("%s with %s: %s", line, queue, result.Stderr)
			}
		}
	}
	q.WantLeft(1)
}

func TestDiscoveryDisablesDeadLetterQueues(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("app-dead").Fill(1)
	events := dead.CreateQueue("app-events")
	dead.CreateQueue("billing", `RedrivePolicy={"maxReceiveCount":3,"deadLetterTargetArn":"`+dead.Attributes()["QueueArn"]+`"}`)
	for _, format := range []string{"--json=false", "--json"} {
		events.Fill(1)
		printed := dead.SourceSQS("discover", "--prefix", "app-", "--print-config", format).Run(t).WantStatus(0).Stdout
		dead.SourceSQS("capture", "--config", harness.WriteConfig(t, "%s", printed), "--sink", "file:"+t.TempDir(), "--drain").Run(t).WantStatus(0)
		events.WantLeft(0)
		dead.WantLeft(1)
	}
	harness.WantText(t, dead.SourceSQS("discover", "--json").Run(t).WantStatus(0).Stdout, `"disable": true`)
	dead.Fail("ListDeadLetterSourceQueues", localsqs.Fault{Error: "AccessDenied"})
	harness.WantText(t, dead.SourceSQS("discover", "--print-config").Run(t).WantStatus(0).Stdout, "\n  - queueUrl: \""+dead.URL)
}

func TestRemoveKeepsLettersThatWereDropped(t *testing.T) {
	t.Parallel()
	for name, failing := range map[string]string{"a document": "--time=.missing", "a message": "--decode=gzip"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q, letters := harness.Embedded(t).CreateQueue("orders.fifo").Fill(2*harness.FifoGroups), "file:"+t.TempDir()
			q.SourceSQS("capture", q.Name, failing, "--sink", "file:"+t.TempDir(), "--dlq", letters, "--drain").Run(t).WantStatus(0)
			replay := func(filter string) string {
				config := harness.WriteConfig(t, "bindings: [{queueUrl: orders.fifo, filter: %q}]", filter)
				return q.SourceSQS("dlq", "replay", letters, "--config", config, "--sink", "file:"+t.TempDir(), "--remove").Run(t).WantStatus(0).Stdout
			}
			harness.WantText(t, replay(".n > 0"), "Replayed 7 letters", "0 refused", "1 dropped", "kept 1 letter")
			harness.WantText(t, replay(".n > 0"), "1 dropped", "kept 1 letter")
			replay("true")
			harness.WantText(t, replay("true"), "from 0 files")
		})
	}
}

func TestUnmaskedFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	t.Parallel()
	q, dir := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"at":1772357400`, `"at":"never"`), t.TempDir()
	config := harness.WriteConfig(t, "sink: {url: 'file:%[1]s/raw/%%{queue}', format: raw}\ndlq: 'file:%[1]s/letters/new'", dir)
	q.SourceSQS("record", q.Name, "--output", filepath.Join(dir, "recording.jsonl")).Run(t).WantStatus(0)
	q.SourceSQS("capture", q.Name, "--config", config, "--time", ".at", "--drain").Run(t).WantStatus(0)
	files := 0
	harness.Must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		want := fs.ModeDir | 0o700
		if !info.IsDir() {
			want, files = 0o600, files+1
		}
		if info.Mode() != want {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))
	if files < 3 {
		t.Errorf("there are only %d files", files)
	}
}
