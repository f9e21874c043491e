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

// recordFiles has the binary write a folder of fixtures afresh, if the tests are recording.
func recordFiles(t *testing.T, folder string, write func(t *testing.T, dir string)) {
	if recording() {
		harness.Must(t, os.RemoveAll(fixture(folder)))
		harness.Must(t, os.MkdirAll(fixture(folder), 0o777))
		write(t, fixture(folder))
	}
}

func writeArchives(t *testing.T, dir string) {
	captureSamples(t, "--sink", "file:"+dir+"/plain")
	captureSamples(t, "--sink", "file:"+dir+"/gzip", "--gzip")
	bucket := buckettest.Start(t)
	captureSamples(t, "--config", harness.WriteConfig(t, `sink: {url: "s3://%s/", endpoint: %q}`, buckettest.Name, bucket.Account.Endpoint))
	for _, key := range bucket.Keys() {
		writeFile(t, path.Join(dir, "s3", key), bucket.Get(key))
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

// writeLetters has each kind of sink reject the samples, in each format.
func writeLetters(t *testing.T, dir string) {
	rejecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not an order", http.StatusUnprocessableEntity)
	}))
	defer rejecting.Close()
	small := harness.Embedded(t).CreateQueue("small", "MaximumMessageSize=1024")
	for kind, sink := range map[string]string{
		"http":       fmt.Sprintf("{url: %q}", rejecting.URL),
		"sqs":        fmt.Sprintf("{url: %q, endpoint: %q}", "sqs:"+small.URL, small.Endpoint),
		"opensearch": fmt.Sprintf("{url: %q}", "opensearch+"+strictIndex(t)),
	} {
		for _, format := range []string{"array", "dlqObjects"} {
			folder := path.Join(dir, kind+"-"+format)
			captureSamples(t, "--config", harness.WriteConfig(t, "sink: %s\ndlq: {url: %q, format: %s}", sink, "file:"+folder, format))
			for _, name := range glob(t, path.Join(folder, "*")) {
				harness.Must(t, os.Rename(name, strings.ReplaceAll(name, ":", escapedColon)))
			}
		}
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
