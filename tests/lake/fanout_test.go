package lake_test

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestDedupeCoversSplitMessagesInEverySink(t *testing.T) {
	t.Parallel()
	const messages, parts = 50, 3
	db, folder, bucket := findDuckDB(t), newFolder(t), newBucket(t)
	q := harness.Embedded(t).CreateQueue("orders", "VisibilityTimeout=4")
	for n := range messages {
		// All documents share one key, and two parts of each message have the same content.
		harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: fmt.Sprintf(`[{"n":%d},{"n":%[1]d},{"n":-1}]`, n)}))
	}
	capture := q.SourceSQS("capture", "--config", harness.WriteConfig(t,
		`{"bindings":[{"queueUrl":%q,"split":"json","key":"\"shared\""}],"sinks":[
			{"name":"folder",%s,"dedupe":true,"flush_age":"100ms"},
			{"name":"bucket",%s,"dedupe":true,"flush_age":"100ms","format":"parquet"}]}`,
		q.URL, folder.sink("%{queue}/"), bucket.sink("%{queue}/")))

	var stored atomic.Int64
	q.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
		if call.Action != "DeleteMessageBatch" || call.AccessKeyID != "first" || call.MessageIDs[0] == "" {
			return localsqs.Fault{}
		}
		stored.Add(int64(len(call.MessageIDs)))
		return localsqs.Fault{Hang: true}
	})
	first := capture.WithEnv("AWS_ACCESS_KEY_ID=first").Start(t)
	harness.Eventually(t, "the deletes of all messages", func() bool { return stored.Load() >= messages })
	first.Signal(syscall.SIGKILL)
	first.Wait()

	second := capture.Watch(t)
	q.AwaitDepth(harness.Depth{})
	second.Await(harness.Samples{
		`sink_duplicates_skipped_total{sink="folder"}`: messages * parts,
		`sink_duplicates_skipped_total{sink="bucket"}`: messages * parts,
	})
	second.Signal(syscall.SIGTERM)
	second.Wait().WantStatus(0)

	for dir, files := range map[string]string{folder.download(): "orders/*.jsonl", bucket.download(): "orders/*.parquet"} {
		if got, want := db.query(dir, fmt.Sprintf("SELECT count(*) FROM '%s'", files)), fmt.Sprint(messages*parts); got != want {
			t.Errorf("%s has %s documents, want %s", files, got, want)
		}
	}
}
