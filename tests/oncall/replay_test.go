package oncall_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/toolbox/replay"
	"source-sqs/tests/harness"
)

// inEachArchive runs a test with the URL of a folder and of a bucket, and the environment that reaches it.
func inEachArchive(t *testing.T, test func(t *testing.T, url, env string)) {
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		test(t, "file:"+t.TempDir(), "UNUSED=")
	})
	t.Run("bucket", func(t *testing.T) {
		t.Parallel()
		buckets := s3mem.New()
		harness.Must(t, buckets.CreateBucket("lake"))
		endpoint, _ := harness.ServeWithOutages(t, gofakes3.New(buckets).Server())
		test(t, "s3://lake/archive", "AWS_ENDPOINT_URL_S3="+endpoint)
	})
}

// archive moves all of a queue's messages to a sink.
func archive(q *harness.Queue, url, env, options string) {
	q.T.Helper()
	config := harness.WriteConfig(q.T, "sink: {url: %q, flush_age: 20ms, %s}", url, options)
	q.SourceSQS("capture", q.URL, "--config", config, "--max-messages", fmt.Sprint(q.Depth().Visible)).WithEnv(env).Run(q.T).WantStatus(0)
}

func TestARawArchiveComesBackByteForByte(t *testing.T) {
	t.Parallel()
	inEachArchive(t, func(t *testing.T, url, env string) {
		harness.InEachKind(t, func(t *testing.T, name string) {
			q, url := sendAwkward(harness.Embedded(t).CreateQueue(name)), url+"/"+name
			want := consume(sendAwkward(q.CreateQueue("reference-" + name)))
			archive(q, url, env, "format: raw")

			result := q.SourceSQS("replay", url, "--sink", "sqs:"+name).WithEnv(env).Run(t).WantStatus(0)
			if strings.Contains(result.Stderr, "not exact") {
				t.Errorf("it warned: %s", result.Stderr)
			}
			wantSameMessages(q, want)
		})
	})
}

func TestAGroupThatIsSpreadOverPartitionsIsReplayedInOrder(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format: json", "gzip: true", "format: parquet", "format: raw"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			inEachArchive(t, func(t *testing.T, url, env string) {
				q := harness.Embedded(t).CreateQueue("orders.fifo")
				for ; q.Sent < 60; q.Sent++ {
					harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: fmt.Sprintf(`{"n":%d,"kind":%d}`, q.Sent, q.Sent%3), GroupID: fmt.Sprint(q.Sent % 2)}))
				}
				archive(q, url+"/%{queue}/kind=%{.kind}", env, format)
				q.SourceSQS("replay", url+"/%{queue}/kind=%{.kind}", "--sink", "sqs:"+q.Name).WithEnv(env).Run(t).WantStatus(0)
				q.WantEachOnce(q.Drain())
			})
		})
	}
}

func TestAnArchiveIsReplayedToEverySink(t *testing.T) {
	harness.InEachStore(t, func(t *testing.T, q *harness.Queue, s harness.Store) {
		url := "file:" + t.TempDir()
		archive(q.Fill(250), url, "UNUSED=", "")
		q.SourceSQS("replay", url, "--config", harness.WriteConfig(t, `{"sink":{%s}}`, s.Options)).Run(t).WantStatus(0)
		docs := s.Read(q)
		if s.Overwrites {
			slices.SortFunc(docs, func(a, b harness.Doc) int { return a.N - b.N })
		}
		q.WantEachOnce(docs)
	})
}

func TestBodiesAreRebuiltFromDocuments(t *testing.T) {
	t.Parallel()
	q, url := harness.Embedded(t).CreateQueue("orders"), "file:"+t.TempDir()
	for _, body := range []string{`{ "b": 1.0, "a": 12345678901234567890 }`, "plain\ntext", `{"body":"{\"a\":1}"}`, `{"a":1,"_meta":[2]}`, "{}", `{"body":""}`} {
		harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body, Attributes: map[string]localsqs.Attribute{"b": {DataType: "Binary", BinaryValue: []byte{0, 255}}}}))
	}
	archive(q, url, "UNUSED=", "")
	harness.WantText(t, q.SourceSQS("replay", url, "--sink", "sqs:orders").Run(t).WantStatus(0).Stderr, "not exact")

	var bodies []string
	for _, m := range receive(q) {
		if bodies = append(bodies, *m.Body); string(m.MessageAttributes["b"].BinaryValue) != "\x00\xff" {
			t.Errorf("%s lost its attribute", *m.Body)
		}
	}
	slices.Sort(bodies)
	if want := []string{"plain\ntext", `{"a":1,"_meta":[2]}`, `{"b":1.0,"a":12345678901234567890}`, `{"body":""}`, `{"body":"{\"a\":1}"}`, "{}"}; !slices.Equal(bodies, want) {
		t.Errorf("got %q", bodies)
	}
}

func TestARawArchiveGoesThroughTheConfiguredStages(t *testing.T) {
	t.Parallel()
	q, url := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"items":[{"card":"4111"},{"card":"4222"}]`), "file:"+t.TempDir()
	archive(q, url, "UNUSED=", "format: raw")
	const config = "bindings: [{queueUrl: %s, split: .items, transform: del(.card)}]\nsinks: [{url: %q, format: raw}, {url: '-'}]"

	result := harness.SourceSQS("replay", url, "--config", harness.WriteConfig(t, config, "orders", url)).Run(t).WantStatus(0)
	if len(result.Docs()) != 2 || strings.Contains(result.Stdout, `"card"`) {
		t.Errorf("got %s", result.Stdout)
	}
	result = harness.SourceSQS("replay", url, "--config", harness.WriteConfig(t, config, "other", url)).Run(t).WantStatus(1)
	if harness.WantText(t, result.Stderr, "bypass"); result.Stdout != "" {
		t.Errorf("got %s", result.Stdout)
	}
}

func documentAt(n int, sent time.Time, moreMeta string) string {
	return fmt.Sprintf(`{"n":%d,"_meta":{"queueUrl":"orders","messageId":"m%[1]d","sentTimestamp":%q%s}}`+"\n", n, sent.Format(time.RFC3339), moreMeta)
}

func writeArchive(t *testing.T, files map[string]string) (url string) {
	dir := t.TempDir()
	for name, content := range files {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return "file:" + dir
}

func numbers(docs []harness.Doc) string {
	var all []int
	for _, d := range docs {
		all = append(all, d.N)
	}
	return fmt.Sprint(all)
}

func TestReplayChoosesByTimeAndFilter(t *testing.T) {
	t.Parallel()
	now, march := time.Now(), time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)
	url := writeArchive(t, map[string]string{"a.jsonl": documentAt(0, march, "") + documentAt(1, now, `,"time":"2020-03-02T00:00:00Z"`) +
		documentAt(2, now.Add(-3*time.Hour), "") + documentAt(3, now, "")})
	for flags, want := range map[string]string{
		"--since 2h":                            "[3]",
		"--since 1d --until 2h":                 "[2]",
		"--since 2020-03-01 --until 2020-03-02": "[0]",
		"--until 2020-03-02T01:00:01+01:00":     "[0 1]",
		"--filter .n>1 --rate 1000":             "[2 3]",
	} {
		if got := numbers(harness.SourceSQS(append([]string{"replay", url, "--sink", "-"}, strings.Fields(flags)...)...).Run(t).WantStatus(0).Docs()); got != want {
			t.Errorf("%s gave %s, want %s", flags, got, want)
		}
	}

	unused := filepath.Join(t.TempDir(), "unused")
	got := parse[replay.Totals](t, harness.SourceSQS("replay", url, "--sink", "file:"+unused, "--since", "2h", "--dry-run", "--json").Run(t).WantStatus(0).Stdout)
	if _, err := os.Stat(unused); err == nil || got != (replay.Totals{Files: 1, Replayed: 1, Skipped: 3}) {
		t.Errorf("the dry run counted %+v, or made its sink's folder", got)
	}
	harness.WantText(t, harness.SourceSQS("replay", url, "--sink", "-", "--since", "yesterday").Run(t).WantStatus(2).Stderr, "such as 2h")
	harness.WantText(t, harness.SourceSQS("replay", url, "--sink", url+"/./within").Run(t).WantStatus(2).Stderr, "the archive itself")
}

func TestUnreadableFilesAreNamedAndTheRestIsReplayed(t *testing.T) {
	t.Parallel()
	doc := func(n int) string { return documentAt(n, time.Now(), "") }
	url := writeArchive(t, map[string]string{
		"a.jsonl":            "\uFEFF" + strings.ReplaceAll(doc(0)+"\n"+doc(1), "\n", "\r\n"),
		"b.jsonl.gz":         "\x1f\x8b\x08\x00",
		"c.parquet":          "PAR1 and no more",
		"d.JSONL":            doc(2) + "{\"n\":\n" + doc(3),
		"e.jsonl.unfinished": doc(4) + doc(5)[:20],
		"f.jsonl":            `{"n":6}`,
		"g.jsonl":            `{"format":"source-sqs-recording","version":1,"queue":"orders"}` + "\n{x\n" + `{"MessageId":"m","Body":"{\"n\":7}"}`,
		"notes.txt":          "not of the archive",
	})
	result := harness.SourceSQS("replay", url, "--sink", "-").Run(t).WantStatus(1)
	if got := numbers(result.Docs()); got != "[0 1 2 3 4 7]" {
		t.Errorf("replayed %s", got)
	}
	harness.WantText(t, result.Stderr, "b.jsonl.gz cannot be read: it is cut short", "c.parquet cannot", "d.JSONL cannot be read: line 2",
		"f.jsonl cannot be read: line 1: it has no _meta", "notes.txt", "g.jsonl cannot be read: line 2", "5 files could not be read")
}

func TestFilesOfTheFirstReleaseAreReplayed(t *testing.T) {
	t.Parallel()
	docs := harness.SourceSQS("replay", "file:../lake/testdata/a1173b1", "--sink", "-").Run(t).WantStatus(0).Docs()
	slices.SortFunc(docs, func(a, b harness.Doc) int { return a.N - b.N })
	if got := numbers(docs); got != "[0 1 2 3 4 5 6 7 8 9 10 11]" {
		t.Errorf("replayed %s", got)
	}
}

func TestACorrectedReplayGoesHome(t *testing.T) {
	t.Parallel()
	orders, url := harness.Embedded(t).CreateQueue("orders.fifo").Fill(3), "file:"+t.TempDir()
	payments := orders.CreateQueue("payments").Fill(4)
	archive(orders, url, "UNUSED=", "format: raw")
	archive(payments, url, "UNUSED=", "")
	replay := func(flags ...string) harness.Outcome {
		return orders.SourceSQS(append([]string{"replay", url, "--sink", "sqs:%{queue}"}, flags...)...).Run(t)
	}
	replay().WantStatus(0)
	orders.WantLeft(3)
	payments.WantLeft(4)
	for range 2 {
		harness.WantText(t, replay("--queue", "orders*", "--transform", ".fixed = true").WantStatus(0).Stdout, "Replayed 3 documents", "4 skipped")
		orders.WantLeft(6)
	}
	harness.WantText(t, replay("--queue", "order").WantStatus(1).Stderr, "matches none")
	harness.WantText(t, replay("--queue", "orders.fifo", "--queue", "paymnets", "--dry-run").WantStatus(1).Stderr, "paymnets matches none", `"payments"`)
	elsewhere := harness.WriteConfig(t, "sinks: [{url: '-', queues: [refunds]}]")
	harness.WantText(t, orders.SourceSQS("replay", url, "--config", elsewhere).Run(t).Stderr, "no sink takes the documents of the queue")
	harness.WantText(t, payments.SourceSQS("capture", payments.URL, "--sink", "sqs:%{queue}").Run(t).WantStatus(2).Stderr, "loop")
	payments.WantLeft(4)
}

func TestDocumentsSkipStagesOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	url := writeArchive(t, map[string]string{"a.jsonl": `{"items":[{"n":1},{"n":2}],` + documentAt(7, time.Now(), "")[1:]})
	replay := func(stages, sinks string, flags ...string) harness.Outcome {
		config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, %s}]\nsinks: [%s{url: '-'}]", stages, sinks)
		return harness.SourceSQS(append([]string{"replay", url, "--config", config}, flags...)...).Run(t)
	}
	const add = "transform: .n += 10"
	harness.WantText(t, replay(add, "").WantStatus(2).Stderr, "--stages run")
	for i, c := range []struct {
		result harness.Outcome
		want   string
	}{
		{replay(add, "", "--stages", "skip"), "[7]"},
		{replay(add, fmt.Sprintf("{url: %q}, ", url)), "[7]"},
		{replay(add, "", "--stages", "run", "--transform", ".n *= 2"), "[34]"},
		{replay(add+", split: .items", "", "--stages", "run"), "[11 12]"},
	} {
		if got := numbers(c.result.WantStatus(0).Docs()); got != c.want {
			t.Errorf("case %d gave %s, want %s", i, got, c.want)
		}
	}
}

func TestAnArchiveIsMaskedExactlyOnce(t *testing.T) {
	t.Parallel()
	const config = "maskKey: 0123456789abcdef0123456789abcdef\nbindings: [{queueUrl: orders, mask: {email: hash, card: drop}}]\nsinks: [{url: %q}, {url: '-'}]"
	replay := func(content string) harness.Outcome {
		url := writeArchive(t, map[string]string{"a.jsonl": content})
		return harness.SourceSQS("replay", url, "--config", harness.WriteConfig(t, config, url)).Run(t)
	}
	const fields = `{"email":"swordfish","card":"swordfish",`
	once := replay(fields + documentAt(1, time.Now(), "")[1:]).WantStatus(0).Stdout
	if twice := replay(once).WantStatus(0).Stdout; strings.Contains(once, "swordfish") || !strings.Contains(once, "email") || twice != once {
		t.Errorf("got %s, and then %s", once, twice)
	}
	if keyed := replay(fields + documentAt(1, time.Now(), `,"key":"swordfish"`)[1:]).WantStatus(1); strings.Contains(keyed.Stdout+keyed.Stderr, "swordfish") {
		t.Errorf("the key was revealed: %s%s", keyed.Stdout, keyed.Stderr)
	}
}

func TestOnlyFilesThatCannotMatchAreLeftOut(t *testing.T) {
	t.Parallel()
	dir, written := t.TempDir(), time.Date(2020, 3, 5, 12, 0, 0, 0, time.UTC)
	for name, content := range map[string]string{
		"2020-03-01/20200305T120000.000000Z-a.jsonl": documentAt(1, written, `,"time":"2020-03-01T10:00:00Z"`),
		"2020-03-03/20200305T120000.000000Z-b.jsonl": documentAt(2, written, `,"time":"2020-03-03T10:00:00Z"`),
		"2020-03-05/20200305T120000.000000Z-c.jsonl": documentAt(3, written.AddDate(0, 0, -4), ""), // filed by the time of writing
		"2020-03-09/20200305T120000.000000Z-d.jsonl": documentAt(4, written, `,"time":"2020-03-09T10:00:00Z"`),
	} {
		path := filepath.Join(dir, name)
		harness.Must(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, written, written)))
	}
	for flag, want := range map[string][2]string{"--since=2020-03-08": {"[4]", "Left out 3 files"}, "--until=2020-03-02": {"[1 3]", "Left out 1 file"}} {
		result := harness.SourceSQS("replay", "file:"+dir+"/%{yyyy-MM-dd}", "--sink", "-", flag).Run(t).WantStatus(0)
		if harness.WantText(t, result.Stderr, want[1]); numbers(result.Docs()) != want[0] {
			t.Errorf("%s gave %s", flag, result.Stdout)
		}
	}
}

func TestAnArchiveThatIsReplayedAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"", "format: raw"} {
		orders, from, to := harness.Embedded(t).CreateQueue("orders").Fill(3), "file:"+t.TempDir(), "file:"+t.TempDir()
		archive(orders, from, "UNUSED=", format)
		for range 2 {
			orders.SourceSQS("replay", from, "--sink", to).Run(t).WantStatus(0)
		}
		harness.WantText(t, orders.SourceSQS("replay", to, "--sink", "-").Run(t).WantStatus(0).Stderr, "Replayed 3 documents")
	}
}
