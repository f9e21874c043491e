package deadletter

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/buckettest"
)

var conflict = sink.Letter{Plugin: "opensearch", Target: "orders", ID: "q/1", Status: 400, Reason: "a <b>", Document: []byte(`{"n":1.10,"s":"<&>"}`)}

func write(t *testing.T, w *Writer, letters ...sink.Letter) {
	t.Helper()
	if err := w.Write(t.Context(), letters); err != nil {
		t.Fatal(err)
	}
}

func TestBothFormsAreDataPreppers(t *testing.T) {
	const entries = `[{"pluginId":"opensearch","pluginName":"opensearch","pipelineName":"shop","failedData":` +
		`{"index":"orders","indexId":"q/1","status":400,"message":"a <b>","document":{"n":1.10,"s":"<&>"}},"timestamp":"2025-12-29T15:04:05.120Z"}]`
	now := time.Date(2025, time.December, 29, 16, 4, 5, 120_450_000, time.FixedZone("", 3600))
	for wrapped, want := range map[bool]string{false: entries, true: `{"dlqObjects":` + entries + `}`} {
		if got := string(must(encode([]sink.Letter{conflict}, "shop", now, wrapped))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestInstantsAreJavas(t *testing.T) {
	for nanos, want := range map[int]string{0: "00Z", 120e6: "00.120Z", 120_450e3: "00.120450Z", 10: "00.000000010Z"} {
		at := time.Date(2000, time.January, 1, 0, 0, 0, nanos, time.UTC)
		if got := instant(at); got != "2000-01-01T00:00:"+want {
			t.Errorf("%d ns gives %s", nanos, got)
		}
		name := place{}.name("p", "s3", at)
		for _, name := range []string{name, strings.ReplaceAll(name, ":", "-")} {
			if got, _ := writtenAt(name); !got.Equal(at) {
				t.Errorf("%s is read as %v", name, got)
			}
		}
	}
}

func TestWritingToABucketNeedsOnlyPutObject(t *testing.T) {
	server := buckettest.Start(t)
	server.Refuse(http.MethodGet, 403, "AccessDenied")
	w := must(NewWriter(server.Account, config.DLQ{Bucket: "s3://bucket", KeyPathPrefix: "dlq/%{yyyy}", Format: "dlqObjects"}, "shop"))
	if err := w.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	write(t, w)
	write(t, w, conflict, conflict)

	name := regexp.MustCompile(`^dlq/\d{4}/dlq-v2-shop-opensearch-\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z-[0-9a-f-]{36}\.json$`)
	keys := server.Keys()
	if len(keys) != 1 || !name.MatchString(keys[0]) || !strings.HasPrefix(server.Get(keys[0]), `{"dlqObjects":[`) {
		t.Fatalf("the bucket holds %q", keys)
	}
	if signature := server.Requests()[0].Header.Get("Authorization"); !strings.Contains(signature, "/us-west-2/") {
		t.Errorf("not signed for the capture's region: %s", signature)
	}

	server.Refuse(http.MethodPut, 403, "AccessDenied")
	if err := w.Write(t.Context(), []sink.Letter{conflict}); !Permanent(err) || !strings.Contains(err.Error(), "s3:PutObject") {
		t.Errorf("a denied write gives %v", err)
	}
	got, size := w.Stats(), int64(len(server.Get(keys[0])))
	if got.RecordsSuccess != 2 || got.RecordsFailed != 1 || got.RequestSuccess != 1 || got.RequestFailed != 1 ||
		got.SizeBytes.Count != 2 || got.SizeBytes.Max != size || got.SizeBytes.Sum <= size || got.Latency.Count != 2 {
		t.Errorf("stats %+v, after a file of %d bytes", got, size)
	}
}

func TestCheckFindsWhatCannotBeWrittenTo(t *testing.T) {
	server := buckettest.Start(t)
	for url, want := range map[string]string{"s3://missing": "create the bucket", "file:writer_test.go/letters": "name a folder"} {
		if err := must(NewWriter(server.Account, config.DLQ{URL: url}, "p")).Check(t.Context()); !Permanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestCheckDoesNotPassARefusedRole(t *testing.T) {
	server := buckettest.Start(t)
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
	}))
	defer sts.Close()
	c := config.DLQ{URL: "s3://bucket", Access: connect.Access{Endpoint: sts.URL, RoleARN: "arn:aws:iam::123456789012:role/letters"}}
	if err := must(NewWriter(server.Account, c, "p")).Check(t.Context()); !Permanent(err) || !strings.Contains(err.Error(), "sts_role_arn") {
		t.Errorf("got %v", err)
	}
}

func TestAPipelineStaysInItsFolder(t *testing.T) {
	for _, pipeline := range []string{"../../up", `..\up`, "a\x00\n:b", strings.Repeat("é", 300)} {
		folder := filepath.Join(t.TempDir(), "new", "letters")
		w := must(NewWriter(connect.Account{}, config.DLQ{URL: "file:" + folder}, pipeline))
		if err := w.Check(t.Context()); err != nil || len(must(os.ReadDir(folder))) > 0 {
			t.Fatalf("the check gave %v, or left a file", err)
		}
		write(t, w, conflict)

		files := must(os.ReadDir(folder))
		if len(files) != 1 || !letterFile.MatchString(files[0].Name()) {
			t.Fatalf("%q left %v", pipeline, files)
		}
		content := must(os.ReadFile(filepath.Join(folder, files[0].Name())))
		if got := must(decode(t, content))[0].Pipeline; got != pipeline {
			t.Errorf("pipelineName is %q, want %q", got, pipeline)
		}
	}
}
