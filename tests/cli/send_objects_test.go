package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

func TestSendAnnouncesExistingObjects(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		const count = 12
		bucket := buckettest.Start(t)
		for n := range count {
			bucket.Put(fmt.Sprintf("old/dt=1/é b+%02d%%20", n), fmt.Sprintf(`{"n":%d}`, n))
		}
		bucket.Put("old/empty", "")
		bucket.Put("other", `{"n":-1}`)
		q, env := harness.Embedded(t).CreateQueue(name), "AWS_ENDPOINT_URL_S3="+bucket.Account.Endpoint
		send := func(flags ...string) harness.Outcome {
			return q.SourceSQS(append([]string{"send", name, "--objects", "s3://bucket/old/"}, flags...)...).WithEnv(env).Run(t)
		}
		harness.WantText(t, send("--dry-run").WantStatus(0).Stdout, "12 objects of 86 B", "skipped 1")
		harness.WantText(t, send("--until", "2001-01-01").WantStatus(0).Stderr, "no object")
		harness.WantText(t, send("--since", "2200-01-01", "--dry-run").WantStatus(0).Stdout, "0 objects")
		harness.WantText(t, send("--file", "-").WantStatus(2).Stderr, "only one of")
		q.WantLeft(0)

		harness.WantText(t, send("--since", "1d").WantStatus(0).Stdout, "Sent 12 messages")
		docs := q.SourceSQS("peek", name, "--unwrap", "s3-event", "--payload-bucket", "bucket", "--filter", ".n >= 0").WithEnv(env).Run(t).WantStatus(0).Docs()
		if len(docs) != count {
			t.Errorf("the notifications gave %d documents", len(docs))
		}
	})
}

func TestSendResumesABackfillAfterTheLastKeySent(t *testing.T) {
	t.Parallel()
	bucket := buckettest.Start(t)
	for n := range 5 {
		bucket.Put(fmt.Sprint("k", n), "{}")
	}
	onlyFirstPage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("continuation-token") {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		r.URL.RawQuery += "&max-keys=3"
		bucket.Handler.ServeHTTP(w, r)
	}))
	defer onlyFirstPage.Close()
	q := harness.Embedded(t).CreateQueue("logs")

	failed := q.SourceSQS("send", q.Name, "--objects", "s3://bucket", "--json").WithEnv("AWS_ENDPOINT_URL_S3=" + onlyFirstPage.URL).Run(t).WantStatus(1)
	harness.WantText(t, failed.Stderr, "s3:ListBucket")
	var report struct{ Resume struct{ StartAfter string } }
	harness.Must(t, json.Unmarshal([]byte(failed.Stdout), &report))
	q.WantLeft(3)
	q.SourceSQS("send", q.Name, "--objects", "s3://bucket", "--start-after", report.Resume.StartAfter).WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t).WantStatus(0)
	q.WantLeft(5)
}
