package capture_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// A namedDocument is what tells where a document is from.
type namedDocument struct {
	Meta struct{ QueueURL, QueueName, MessageID string } `json:"_meta"`
}

func documentsIn(t *testing.T, dir string) (docs []namedDocument) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	harness.Must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		harness.Must(t, err)
		for line := range strings.Lines(string(text)) {
			var doc namedDocument
			harness.Must(t, json.Unmarshal([]byte(line), &doc))
			docs = append(docs, doc)
		}
	}
	return docs
}

func TestANameStandsForItsQueueInACaptureAndItsReplays(t *testing.T) {
	t.Parallel()
	for title, stages := range map[string]string{"no stages": "", "a transform that drops _meta": `, "transform": "{kept: true}"`} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			s, db, dir := harness.Embedded(t), harness.NewPostgres(t), t.TempDir()
			orders := s.CreateQueue("orders").Fill(3)
			s.CreateQueue("plain").Fill(2)
			bindings := `"bindings": [{"queueUrl": "orders", "name": "eu"` + stages + `}, "plain"]`
			config := harness.WriteConfig(t, `{%s, "sinks": [{"name": "db", "url": %q}, {"name": "files", "url": %q},
				{"name": "raw", "url": %q, "format": "raw", "queues": ["eu"]}]}`,
				bindings, db.URL.String(), "file:"+dir+"/files/%{queue}", "file:"+dir+"/raw")
			s.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0)

			var want []string
			for _, doc := range documentsIn(t, dir+"/files/eu") {
				if doc.Meta.QueueName != "eu" || doc.Meta.QueueURL != orders.URL {
					t.Errorf("a document has the _meta %+v", doc.Meta)
				}
				want = append(want, "eu eu/"+doc.Meta.MessageID)
			}
			if slices.Sort(want); len(want) != 3 {
				t.Fatalf("the folder eu has %d documents, want 3", len(want))
			}
			if plain := documentsIn(t, dir+"/files/plain"); len(plain) != 2 || plain[0].Meta.QueueName != "" {
				t.Errorf("the binding without a name gave %+v", plain)
			}
			wantRows := func(from string) {
				t.Helper()
				if got := db.Strings(`SELECT _queue || ' ' || _id FROM eu ORDER BY _id COLLATE "C"`); !slices.Equal(got, want) {
					t.Errorf("after %s the table eu has %q, want %q", from, got, want)
				}
				db.Exec("DELETE FROM eu")
			}
			wantRows("the capture")
			for _, archive := range []string{"files", "raw"} {
				s.SourceSQS("replay", "file:"+dir+"/"+archive, "--queue", "eu", "--sink", db.URL.String()).Run(t).WantStatus(0)
				wantRows("a replay of " + archive)
			}
		})
	}
}

func TestALetterKeepsItsBindingsName(t *testing.T) {
	t.Parallel()
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(refusing.Close)
	for title, c := range map[string]struct{ transform, sink string }{
		"from a stage": {`error(\"no\")`, "-"},
		"from a sink":  {".", refusing.URL},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			s, dir := harness.Embedded(t), t.TempDir()
			s.CreateQueue("orders").Fill(1)
			config := func(transform, sink string) string {
				return harness.WriteConfig(t, `{"bindings": [{"queueUrl": "orders", "name": "eu", "transform": "%s"}], "sink": %q, "dlq": %q}`,
					transform, sink, "file:"+dir+"/letters")
			}
			s.SourceSQS("capture", "--config", config(c.transform, c.sink), "--drain").Run(t).WantStatus(0)
			if letters, _ := filepath.Glob(dir + "/letters/dlq-v2-eu-*"); len(letters) != 1 {
				t.Errorf("the pipeline eu has the letters %q, want one file", letters)
			}
			s.SourceSQS("dlq", "replay", "--config", config(".", "file:"+dir+"/%{queue}")).Run(t).WantStatus(0)
			if docs := documentsIn(t, dir+"/eu"); len(docs) != 1 || docs[0].Meta.QueueName != "eu" {
				t.Errorf("the folder eu has %+v", docs)
			}
		})
	}
}

func TestAReplayDoesNotSendANamedQueuesMessagesToItsNamesake(t *testing.T) {
	t.Parallel()
	s, dir := harness.Embedded(t), t.TempDir()
	orders := s.CreateQueue("orders")
	const line = `{"_meta":{"queueUrl":%q,"queueName":%q,"messageId":"m","sentTimestamp":"2027-01-01T00:00:00Z"}}` + "\n"
	archive := fmt.Sprintf(line, orders.URL, "own") + fmt.Sprintf(line, "https://sqs.us-east-1.amazonaws.com/210987654321/orders", "partner")
	harness.Must(t, os.WriteFile(dir+"/a.jsonl", []byte(archive), 0o600))
	replay := func(queue string) harness.Outcome {
		return s.SourceSQS("replay", "file:"+dir, "--queue", queue, "--sink", "sqs:%{queue}").Run(t)
	}
	harness.WantText(t, replay("partner").WantStatus(1).Stderr, "another account or region")
	orders.WantLeft(0)
	replay("own").WantStatus(0)
	orders.WantLeft(1)
}

func TestMetricsUseABindingsName(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	s.CreateQueue("orders").Fill(2)
	config := harness.WriteConfig(t, `{"bindings": [{"queueUrl": "orders", "name": "eu"}], "sink": "-"}`)
	w := s.SourceSQS("capture", "--config", config).Watch(t)
	w.Await(harness.Samples{`messages_received_total{queue="eu"}`: 2})
	if metrics := w.Exposition(); strings.Contains(metrics, `queue="orders"`) {
		t.Errorf("the queue's own name is a label:\n%s", metrics)
	}
}

func TestCommandsChooseABindingByItsName(t *testing.T) {
	t.Parallel()
	s, dir := harness.Embedded(t), t.TempDir()
	orders := s.CreateQueue("orders.fifo").Fill(1)
	elsewhere := "arn:aws:sqs:us-east-1:210987654321:orders.fifo"
	config := harness.WriteConfig(t, `{"bindings": [{"queueUrl": %q, "name": "us"}, {"queueUrl": %q, "name": "eu"}]}`, elsewhere, orders.URL)
	run := func(args ...string) harness.Outcome { return s.SourceSQS(append(args, "--config", config)...).Run(t) }

	harness.WantText(t, run("peek", "orders.fifo").WantStatus(2).Stderr, "give the name of one, such as us or eu")
	harness.WantText(t, run("peek", "eu").WantStatus(0).Stdout, `"queueName":"eu"`, orders.URL)
	run("record", "eu", "--output", dir+"/recording").WantStatus(0)
	harness.WantText(t, run("peek", "--from", dir+"/recording").WantStatus(0).Stdout, `"queueName":"eu"`)
	_, local := harness.StartLocal(t, dir+"/recording")
	local.FindQueue("eu.fifo").WantLeft(1)

	run("redrive", "eu", "--to", "file:"+dir+"/%{queue}").WantStatus(0)
	if files, _ := filepath.Glob(dir + "/eu/*"); len(files) != 1 {
		t.Errorf("the folder eu has %q, want one file", files)
	}
}

func TestNamesThatWouldMixQueuesAreRefused(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	for bindings, want := range map[string]string{
		`"arn:aws:sqs:us-east-1:123456789012:a", "arn:aws:sqs:us-east-1:210987654321:a"`: "give each binding a different name",
		`{"queueUrl": "a", "name": "c"}, {"queueUrl": "b", "name": "c"}`:                 "also stands for the queue of binding 1",
		`{"queueUrl": "a", "name": "b"}, "b"`:                                            "is the name of the queue of binding 2",
		`{"queueUrl": "a", "name": "b"}, {"queueUrl": "b", "name": "c"}`:                 "is the name of the queue of binding 2",
		`{"queuePrefix": "a", "name": "b"}`:                                              "give that queue a binding with its queueUrl",
		`{"queueUrl": "a", "name": "../b"}`:                                              "letters, digits, hyphens and underscores",
		`{"queueUrl": "a", "name": "b", "transform": "._meta.queueName = \"c\""}`:        "_meta.queueName",
	} {
		config := harness.WriteConfig(t, `{"bindings": [%s], "sink": "-"}`, bindings)
		harness.WantText(t, s.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(2).Stderr, want)
	}
}

func TestAPrefixsQueueFailsIfItsNameIsTaken(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	named, found, other := s.CreateQueue("legacy").Fill(1), s.CreateQueue("shop-orders").Fill(1), s.CreateQueue("shop-carts").Fill(1)
	config := harness.WriteConfig(t, `{"bindings": [{"queuePrefix": "shop-"}, {"queueUrl": "legacy", "name": "shop-orders"}], "sink": "-"}`)
	outcome := s.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(1)
	harness.WantText(t, outcome.Stderr, fmt.Sprintf("matches %s, but the name shop-orders also stands for %s", found.URL, named.URL))
	named.WantLeft(0)
	other.WantLeft(0)
	found.WantLeft(1)
}
