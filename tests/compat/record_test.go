package compat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

// recordFiles has the binary write a folder of the release's fixtures afresh, if the tests are recording.
func recordFiles(t *testing.T, folder string, write func(t *testing.T, dir string)) {
	if recording() {
		harness.Must(t, os.RemoveAll(fixture(release, folder)))
		harness.Must(t, os.MkdirAll(fixture(release, folder), 0o777))
		write(t, fixture(release, folder))
	}
}

func writeArchives(t *testing.T, dir string) {
	captureSamples(t, "--sink", "file:"+dir+"/plain")
	captureSamples(t, "--sink", "file:"+dir+"/gzip", "--gzip")
	writeObjects(t, dir+"/s3", "json")
}

func writeObjects(t *testing.T, dir, format string) {
	bucket := buckettest.Start(t)
	captureSamples(t, "--config", harness.WriteConfig(t, `sink: {url: "s3://%s/", endpoint: %q, format: %s}`, buckettest.Name, bucket.Account.Endpoint, format))
	for _, key := range bucket.Keys() {
		writeFile(t, path.Join(dir, key), bucket.Get(key))
	}
}

// writeReplays writes folders, and in NAME.documents what a replay of each gives.
func writeReplays(t *testing.T, dir string) {
	for name, options := range map[string]string{
		"parquet": `format: parquet, dedupe: true, columns: {"n": integer, total: "decimal(12,2)", id: string, sent: {type: timestamp, from: ._meta.sentTimestamp}}`,
		"raw":     "format: raw",
	} {
		captureSamples(t, "--config", harness.WriteConfig(t, "sink: {url: %q, %s}", "file:"+path.Join(dir, name), options))
	}
	writeObjects(t, dir+"/parquet-s3", "parquet")
	writeObjects(t, dir+"/raw-s3", "raw")
	for stage, argument := range map[string]string{"decode": "gzip", "transform": `error("wrong")`} {
		captureLetters(t, dir+"/letters-"+stage, "array", `"-"`, "--"+stage, argument)
	}
	for _, folder := range glob(t, dir+"/*") {
		writeFile(t, folder+".documents", harness.SourceSQS(replayOf(t, folder, "file:"+copyFixtures(t, folder))...).Run(t).WantStatus(0).Stdout)
	}
}

// writeRecordings writes NAME.jsonl for each queue, and in NAME.documents what a capture of that recording gives.
func writeRecordings(t *testing.T, dir string) {
	for _, q := range sampleQueues(harness.Embedded(t)) {
		name := path.Join(dir, q.Name)
		q.SourceSQS("record", q.Name, "--output", name+".jsonl", "--max-messages", fmt.Sprint(len(sampleMessages()))).Run(t).WantStatus(0)
		writeFile(t, name+".documents", captureRecording(t, name+".jsonl", q.Name))
	}
}

// writeLetters has each kind of sink reject the samples. The HTTP sink does so in both formats.
func writeLetters(t *testing.T, dir string) {
	rejecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not an order", http.StatusUnprocessableEntity)
	}))
	defer rejecting.Close()
	small := harness.Embedded(t).CreateQueue("small", "MaximumMessageSize=1024")
	const misfit = "columns: {id: {type: integer, from: ._meta.messageId}}"
	for kind, sink := range map[string]string{
		"http":       fmt.Sprintf("{url: %q}", rejecting.URL),
		"sqs":        fmt.Sprintf("{url: %q, endpoint: %q}", "sqs:"+small.URL, small.Endpoint),
		"opensearch": fmt.Sprintf("{url: %q}", "opensearch+"+strictIndex(t)),
		"parquet":    fmt.Sprintf("{url: %q, format: parquet, %s}", "file:"+path.Join(dir, "lake"), misfit),
		"postgres":   fmt.Sprintf("{url: %q, %s}", harness.NewPostgres(t).URL.String(), misfit),
	} {
		captureLetters(t, path.Join(dir, kind+"-array"), "array", sink)
	}
	captureLetters(t, path.Join(dir, "http-dlqObjects"), "dlqObjects", fmt.Sprintf("%q", rejecting.URL))
	harness.Must(t, os.Remove(path.Join(dir, "lake")))
}

func captureLetters(t *testing.T, folder, format, sink string, flags ...string) {
	captureSamples(t, append(flags, "--config", harness.WriteConfig(t, "sink: %s\ndlq: {url: %q, format: %s}", sink, "file:"+folder, format))...)
	for _, name := range glob(t, path.Join(folder, "*")) {
		harness.Must(t, os.Rename(name, strings.ReplaceAll(name, ":", escapedColon)))
	}
}

// strictIndex returns the URL of an index that allows no field.
func strictIndex(t *testing.T) string {
	server := os.Getenv("OPENSEARCH_ENDPOINT")
	if server == "" {
		t.Fatal("recording needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL")
	}
	url := server + "/" + harness.UniqueName("orders")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, url, strings.NewReader(`{"mappings":{"dynamic":"strict"}}`))
	harness.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("creating an index: %s", response.Status)
	}
	return url
}
