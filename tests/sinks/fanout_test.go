package sinks_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func writeYAML(t *testing.T, format string, args ...any) string {
	path := filepath.Join(t.TempDir(), "capture.yaml")
	harness.Must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func numbers(docs []harness.Doc) (ns []int) {
	for _, d := range docs {
		ns = append(ns, d.N)
	}
	slices.Sort(ns)
	return ns
}

func wantNumbers(t *testing.T, where string, docs []harness.Doc, want ...int) {
	t.Helper()
	if got := numbers(docs); !slices.Equal(got, want) {
		t.Errorf("%s has the documents %v, want %v", where, got, want)
	}
}

func TestRepeatedSinkFlagsWriteToEachSink(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q, first, second := harness.Embedded(t).CreateQueue(name).Fill(30), t.TempDir(), t.TempDir()
		result := q.SourceSQS("capture", q.URL, "--drain", "--gzip", "--max-retries", "3",
			"--sink", "file:"+first, "--sink", "-", "--sink", "file:"+second).Run(t).WantStatus(0)
		q.WantEachOnce(result.Docs())
		harness.WantText(t, result.LastLine(), `30 in sink "file-1", 30 in sink "stdout", 30 in sink "file-2"`)
		for _, dir := range []string{first, second} {
			q.WantEachOnce(harness.Outcome{T: t, Stdout: harness.Bash(t, dir, "gzip -dc *.jsonl.gz")}.Docs())
		}
	})
}

func TestMistakesInSinksAreReportedWithTheirLines(t *testing.T) {
	t.Parallel()
	for sinks, want := range map[string]string{
		"- file:a\nsink: file:b":                             ":2: sinks and sink are both given",
		"- {url: 'file:a', name: stdout}\n- '-'":             ":4: sinks[1].name is also the name",
		"- '-'\n- '-'":                                       ":4: sinks[1].url is standard output",
		"- name: a":                                          ":3: sinks[0].url is required",
		"- {url: '-', filter: '.a =='}":                      ":3: sinks[0].filter ",
		"- {url: '-', queues: ['https://host/1/orders']}":    ":3: sinks[0].queues[0] must be a queue's name",
		"- {url: '-', format: raw}":                          ":3: sinks[0].format cannot be raw",
		"- {url: '-', columns: {n: integer}}":                ":3: sinks[0].columns does not apply",
		"- {url: 'file:a', format: raw, transform: del(.a)}": ":3: sinks[0].transform has no effect",
		"- {url: 'sqs:copy', transform: del(.a)}":            "set the sink's format to json",
		"- {url: 's3://lake/a', gzip: false}":                ":3: sinks[0].gzip cannot be false",
		"- {url: '-', queues: [odrers]}":                     "has odrers in its queues",
		"- {url: '-', queues: [other]}":                      "no sink takes the queue orders",
	} {
		q := harness.Embedded(t).CreateQueue("orders").Fill(1)
		result := q.SourceSQS("capture", "--drain", "--config", writeYAML(t, "bindings: [orders]\nsinks:\n%s\n", sinks)).Run(t)
		if q.WantLeft(1); result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s\nexits %d, and does not say %q:\n%s", sinks, result.Status, want, result.Stderr)
		}
	}
}

func TestValidateCoversEverySink(t *testing.T) {
	t.Parallel()
	server := harness.Embedded(t)
	server.CreateQueue("orders")
	server.CreateQueue("copy")
	const config = "bindings: [orders]\nsinks: ['sqs:copy', {url: %q, name: second, queues: [orders, typo*]}]"
	validate := func(url string, flags ...string) harness.Outcome {
		return server.SourceSQS(append([]string{"validate", "--config", writeYAML(t, config, url)}, flags...)...).Run(t)
	}
	var report struct {
		Sink     string
		Sinks    []struct{ Name, Address string }
		Warnings []string
	}
	harness.Must(t, json.Unmarshal([]byte(validate("-", "--json").WantStatus(0).Stdout), &report))
	harness.WantText(t, fmt.Sprint(report), "{sqs:copy [{sqs sqs:copy} {second stdout}]", "typo* in its queues")
	byPrefix := writeYAML(t, "bindings: [{queuePrefix: ord}]\nsinks: [{url: '-', queues: [orders, odrers]}]")
	if said := server.SourceSQS("validate", "--config", byPrefix).Run(t).WantStatus(0).Stderr; !strings.Contains(said, "has odrers in") || strings.Contains(said, "has orders in") {
		t.Errorf("with a prefix, it says: %s", said)
	}
	harness.WantText(t, validate("sqs:missing").WantStatus(1).Stderr, "the sink second")
	harness.WantText(t, validate("sqs:missing", "--policy").WantStatus(0).Stdout, ":copy", ":missing")
}

func TestAQueueSinkSendsMaskedDocumentsOrRawMessages(t *testing.T) {
	t.Parallel()
	server := harness.Embedded(t)
	q, masked, raw := server.CreateQueue("orders.fifo"), server.CreateQueue("masked.fifo"), server.CreateQueue("raw.fifo")
	harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: `[{"n":1,"pin":"swordfish"},{"n":2}]`, GroupID: "g"}))
	config := writeYAML(t, `bindings: [{queueUrl: orders.fifo, split: json}]
sinks:
- {url: "sqs:masked.fifo", format: json, transform: del(.pin)}
- {url: "sqs:raw.fifo", format: raw}`)
	server.SourceSQS("capture", "--drain", "--config", config).Run(t).WantStatus(0)
	docs := masked.Drain()
	wantNumbers(t, "masked.fifo", docs, 1, 2)
	for _, d := range docs {
		if d.Meta.MessageGroupID != "g" || strings.Contains(d.Text, secret) {
			t.Errorf("the masked queue has %s", d.Text)
		}
	}
	if docs := raw.Drain(); len(docs) != 1 || !strings.Contains(docs[0].Text, secret) {
		t.Errorf("the raw queue has %v, want the message once", docs)
	}
}

func TestAReplaySendsEachLetterToItsOwnSinks(t *testing.T) {
	t.Parallel()
	var fixed atomic.Bool
	hook := harness.WebhookStore(t)
	var hookURL struct{ URL string }
	harness.Must(t, json.Unmarshal([]byte("{"+hook.Options+"}"), &hookURL))
	proxy := harness.ProxyTo(t, hookURL.URL)
	endpoint, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // from memory
		if !fixed.Load() && strings.Contains(string(body), "refuse") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		proxy.ServeHTTP(w, r)
	}))
	folder, letters := harness.FolderStore(t), t.TempDir()
	q := newStagedQueue(t, "orders", `{"n":1}`, `{"n":2,"refuse":1}`, `{"n":3,"pin":"x"}`, `{"n":4,"skip":true}`, `{"n":5,"age":"x"}`)
	config := func(stage, filter, transform string) string {
		return writeYAML(t, `bindings: [{queueUrl: orders, transform: %q}]
dlq: %q
sinks:
- {name: hook, url: %q, filter: %[4]q, transform: %[5]q}
- {%[6]s, filter: %[4]q}`, stage, "file:"+letters, endpoint, filter, transform, folder.Options)
	}
	broken := config(".age += 1", ".skip | not", ".pin += 1 | .n += 10")
	capture := q.SourceSQS("capture", "--config", broken).Watch(t)
	capture.Await(harness.Samples{
		`messages_deleted_total{queue="orders"}`: 5, `messages_dead_lettered_total{queue="orders"}`: 4,
		`sink_documents_stored_total{sink="hook"}`: 1, `sink_documents_dead_lettered_total{sink="hook"}`: 2,
		`sink_documents_stored_total{sink="file"}`: 3, `sink_documents_dead_lettered_total{sink="file"}`: 0,
	})
	capture.Signal(os.Interrupt)
	capture.Wait().WantStatus(0)

	fixed.Store(true)
	unmasked := q.SourceSQS("dlq", "replay", "file:"+letters, "--sink", "-").Run(t).WantStatus(1)
	harness.WantText(t, unmasked.Stderr, `not been through the filter and transform of the sink "hook"`)
	q.SourceSQS("dlq", "replay", "--remove", "--config", config(".", "true", ".n += 10")).Run(t).WantStatus(0)
	wantNumbers(t, "the webhook", hook.Read(nil), 11, 12, 13, 14, 15)
	wantNumbers(t, "the folder", folder.Read(nil), 1, 2, 3, 4, 5)
}

func TestALetterWithoutASinksNameGoesToTheOnlySinkOfItsKind(t *testing.T) {
	t.Parallel()
	letters := filepath.Join(t.TempDir(), "letters.json")
	harness.Must(t, os.WriteFile(letters, []byte(`[{"pluginId":"file","failedData":{"document":{"n":1}}}]`), 0o600))
	replay := func(other string) harness.Outcome {
		return harness.SourceSQS("dlq", "replay", "file:"+letters, "--sink", "file:"+t.TempDir(), "--sink", other).Run(t)
	}
	result := replay("-").WantStatus(0)
	wantNumbers(t, "stdout", result.Docs())
	harness.WantText(t, result.Stderr, "Replayed 1 letter")
	harness.WantText(t, replay("file:"+t.TempDir()).WantStatus(1).Stderr, "it names no sink, and 2 sinks are of its kind")
}

func TestADeletedQueueShowsInTheMetricsWhileAnotherGoesOn(t *testing.T) {
	t.Parallel()
	server := harness.Embedded(t)
	kept, deleted := server.CreateQueue("kept"), server.CreateQueue("deleted").Fill(1)
	capture := server.SourceSQS("capture", "kept", "deleted", "--sink", "-").Watch(t)
	capture.Await(harness.Samples{`messages_deleted_total{queue="deleted"}`: 1})
	server.SourceSQS("queue", "delete", deleted.Name, "--yes").Run(t).WantStatus(0)
	capture.Await(harness.Samples{`queue_failing{queue="deleted"}`: 1, `queue_failing{queue="kept"}`: 0})
	kept.Fill(3)
	capture.Await(harness.Samples{`sink_documents_stored_total{sink="stdout"}`: 4})
	capture.Signal(os.Interrupt)
	harness.WantText(t, capture.Wait().Stderr, "1 queue failing (deleted)")
}
