package stages_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// wantDocuments compares the documents, in any order, as "OBJECT#PART FIELDS". The fields are sorted, and exclude _meta.
func wantDocuments(t *testing.T, docs []harness.Doc, want ...string) {
	t.Helper()
	var got []string
	for _, d := range docs {
		var fields map[string]json.RawMessage
		harness.Must(t, json.Unmarshal([]byte(d.Text), &fields))
		delete(fields, "_meta")
		text, err := json.Marshal(fields)
		harness.Must(t, err)
		m := metaOf(t, d)
		got = append(got, fmt.Sprintf("%s#%d %s", m.S3.Key, m.Part, text))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCloudTrail(t *testing.T) {
	const (
		first  = `{"eventID":"a","eventTime":"2026-01-01T00:00:01Z"}`
		second = `{"eventID":"b","eventTime":"2026-01-01T00:00:02Z"}`
		third  = `{"eventID":"c","eventTime":"2026-01-01T00:00:03Z"}`
		digest = `{"digestEndTime":"2026-01-01T01:00:00Z","logFiles":[]}`
	)
	inEachForm(t, func(t *testing.T, b *notifyingBucket) {
		b.put("CloudTrail/", "")
		b.put("CloudTrail/empty.json.gz", "")
		b.remove("CloudTrail/empty.json.gz")
		b.put("CloudTrail/none.json.gz", gzipped(t, `{"Records":[]}`))
		b.put("CloudTrail/1.json.gz", gzipped(t, `{"Records":[`+first+`,`+second+`]}`))
		b.put("CloudTrail/dt=1/a b+é.json.gz", gzipped(t, `{"Records":[`+third+`]}`))
		b.put("CloudTrail-Digest/1.json.gz", gzipped(t, digest))

		docs := b.drain("--split", ".Records", "--key", ".eventID", "--time", ".eventTime").Docs()

		wantDocuments(t, docs, "CloudTrail/1.json.gz#0 "+first, "CloudTrail/1.json.gz#1 "+second,
			"CloudTrail/dt=1/a b+é.json.gz#0 "+third, "CloudTrail-Digest/1.json.gz#0 "+digest)
		for _, d := range docs {
			var event struct{ EventID, EventTime string }
			harness.Must(t, json.Unmarshal([]byte(d.Text), &event))
			m := metaOf(t, d)
			if m.S3.Bucket != b.bucket || m.Key == "" || event.EventID != "" && (m.Key != event.EventID || m.Time != event.EventTime) {
				t.Errorf("got %s", d.Text)
			}
		}
	})
}

func TestPlainLogs(t *testing.T) {
	inEachForm(t, func(t *testing.T, b *notifyingBucket) {
		b.put("app.jsonl", "\ufeff{\"a\":1}\r\n\r\n{\"a\":2}")
		b.put("not-compressed.gz", "GET /\n")
		b.put("compressed.log", gzipped(t, "GET /a\n")+gzipped(t, "GET /b\n"))

		wantDocuments(t, b.drain().Docs(), `app.jsonl#0 {"a":1}`, `app.jsonl#1 {"a":2}`, `not-compressed.gz#0 {"body":"GET /"}`,
			`compressed.log#0 {"body":"GET /a"}`, `compressed.log#1 {"body":"GET /b"}`)
	})
}

func TestFirehoseAndPlainLogsInOneBucket(t *testing.T) {
	inEachForm(t, func(t *testing.T, b *notifyingBucket) {
		b.put("firehose", `{"a":1}{"a":2}`)
		b.put("firehose.gz", gzipped(t, `{"a":3}`)+gzipped(t, `{"a":4}`))
		b.put("app.jsonl", "{\"a\":5}\n{\"a\":6}\n")
		b.put("access.log.gz", gzipped(t, "GET /a\nGET /b\n"))

		wantDocuments(t, b.drain("--split", "json").Docs(), `firehose#0 {"a":1}`, `firehose#1 {"a":2}`, `firehose.gz#0 {"a":3}`, `firehose.gz#1 {"a":4}`,
			`app.jsonl#0 {"a":5}`, `app.jsonl#1 {"a":6}`, `access.log.gz#0 {"body":"GET /a"}`, `access.log.gz#1 {"body":"GET /b"}`)
	})
}

func TestBatchedProducer(t *testing.T) {
	t.Parallel()
	q := harness.Moto(t).CreateQueue("batches")
	for _, batch := range []string{`[{"a":1},{"a":2},3]`, `[]`} {
		send(q, base64.StdEncoding.EncodeToString([]byte(gzipped(t, batch))))
	}

	docs := drain(q, "--decode", "base64,gzip", "--split", "json").Docs()

	wantDocuments(t, docs, `#0 {"a":1}`, `#1 {"a":2}`, `#2 {"body":"3"}`)
}

func TestMasking(t *testing.T) {
	inEachForm(t, func(t *testing.T, b *notifyingBucket) {
		b.put("tests", `{"test":true,"card":"card-1","email":"tester@example.com"}`)
		b.put("orders", `{"test":true}`+"\n"+`{"id":9007199254740993,"card":"card-2","email":"ada@example.com"}`)

		result := b.drain("--filter", ".test != true", "--transform", "del(.card) | .email |= sha256")

		wantDocuments(t, result.Docs(), fmt.Sprintf(`orders#1 {"email":"%x","id":9007199254740993}`, sha256.Sum256([]byte("ada@example.com"))))
		if output := result.Stdout + result.Stderr; strings.Contains(output, "card-") || strings.Contains(output, "@example.com") {
			t.Errorf("a masked value is in:\n%s", output)
		}
	})
}
