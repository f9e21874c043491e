package compat_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

// wantSameLines ignores order, which a standard queue does not keep.
func wantSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Sort(got); len(want) == 0 || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s gives\n%s\nwant\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// inBothStores runs a test on a copy of some fixtures in a folder, and again on a copy in a bucket.
func inBothStores(t *testing.T, dir string, test func(t *testing.T, url string, run func(args ...string) string)) {
	folder, bucket := copyFixtures(t, dir), buckettest.Start(t)
	for _, path := range glob(t, filepath.Join(folder, "*")) {
		bucket.Put("old/"+filepath.Base(path), readFile(t, path))
	}
	for kind, url := range map[string]string{"file": "file:" + folder, "s3": "s3://" + buckettest.Name + "/old/"} {
		t.Run(strings.TrimPrefix(dir, "testdata/")+"/"+kind, func(t *testing.T) {
			test(t, url, func(args ...string) string {
				return harness.SourceSQS(args...).WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t).WantStatus(0).Stdout
			})
		})
	}
}

func TestSinkFilesAndObjects(t *testing.T) {
	recordFiles(t, "archives", writeArchives)
	t.Parallel()
	for _, dir := range stored(t, "archives", "*") {
		var want []string
		for _, path := range glob(t, filepath.Join(dir, "*")) {
			want = append(want, lines(readUnzipped(t, path))...)
		}
		inBothStores(t, dir, func(t *testing.T, url string, run func(...string) string) {
			wantSameLines(t, "replay", lines(run("replay", url, "--sink", "-")), want)
		})
	}
}

// These files are not lines of documents, so what the release's own replay gave is stored beside each folder.
func TestParquetRawArchivesAndLettersOfStages(t *testing.T) {
	recordFiles(t, "replays", writeReplays)
	t.Parallel()
	for _, expected := range stored(t, "replays", "*.documents") {
		dir := strings.TrimSuffix(expected, ".documents")
		inBothStores(t, dir, func(t *testing.T, url string, run func(...string) string) {
			wantSameLines(t, "replay", lines(run(replayOf(t, dir, url)...)), lines(readFile(t, expected)))
		})
	}
}

// replayOf returns the command that prints the documents of a folder of replays, which is at the URL.
func replayOf(t *testing.T, dir, url string) []string {
	if !strings.HasPrefix(filepath.Base(dir), "letters-") {
		return []string{"replay", url, "--sink", "-"}
	}
	corrected := harness.WriteConfig(t, `bindings: [{queueUrl: orders, transform: &fix .fixed = true}, {queueUrl: payments.fifo, transform: *fix}]`)
	return []string{"dlq", "replay", url, "--config", corrected, "--sink", "-"}
}

func readUnzipped(t *testing.T, path string) string {
	content := readFile(t, path)
	if filepath.Ext(path) != ".gz" {
		return content
	}
	zipped, err := gzip.NewReader(strings.NewReader(content))
	harness.Must(t, err)
	text, err := io.ReadAll(zipped)
	harness.Must(t, err)
	return string(text)
}

// readLetters returns the entries of a folder of dead letters, and their documents.
func readLetters(t *testing.T, dir string) (entries, documents []string) {
	for _, path := range glob(t, filepath.Join(dir, "*")) {
		array := strings.TrimSuffix(strings.TrimPrefix(readFile(t, path), `{"dlqObjects":`), "}")
		for _, entry := range decodeAll[[]json.RawMessage](t, array)[0] {
			var fields struct {
				FailedData struct{ Document json.RawMessage }
			}
			harness.Must(t, json.Unmarshal(entry, &fields))
			entries, documents = append(entries, string(entry)), append(documents, string(fields.FailedData.Document))
		}
	}
	return entries, documents
}

func TestDeadLetters(t *testing.T) {
	recordFiles(t, "letters", writeLetters)
	t.Parallel()
	for _, dir := range stored(t, "letters", "*") {
		entries, documents := readLetters(t, dir)
		inBothStores(t, dir, func(t *testing.T, url string, run func(...string) string) {
			var shown []string
			for _, letter := range decodeAll[struct{ Entry json.RawMessage }](t, run("dlq", "show", url, "--json")) {
				shown = append(shown, string(letter.Entry))
			}
			wantSameLines(t, "dlq show", shown, entries)
			wantSameLines(t, "dlq replay", lines(run("dlq", "replay", url, "--sink", "-")), documents)
		})
	}
}

func TestDeadLettersOfAQueueAreForwardedAsTheirOriginalMessages(t *testing.T) {
	t.Parallel()
	for _, dir := range stored(t, "letters", "sqs-*") {
		target := harness.Embedded(t).CreateQueue("target")
		target.SourceSQS("dlq", "replay", "file:"+copyFixtures(t, dir), "--sink", "sqs:"+target.Name).Run(t).WantStatus(0)
		var forwarded []string
		for _, doc := range target.Drain() {
			forwarded = append(forwarded, doc.Text)
		}
		_, documents := readLetters(t, dir)
		// A forwarded message has a new identity, but the same body and attributes.
		identity := []string{"queueUrl", "messageId", "sentTimestamp", "messageGroupId", "sequenceNumber", "deduplicationId"}
		wantSameLines(t, "the queue", without(forwarded, identity...), without(documents, identity...))
	}
}

// without removes the named members, which must be strings, from compact documents.
func without(documents []string, names ...string) (rest []string) {
	member := regexp.MustCompile(`"(` + strings.Join(names, "|") + `)":"[^"]*",?`)
	for _, doc := range documents {
		rest = append(rest, member.ReplaceAllString(doc, ""))
	}
	return rest
}

// captureRecording serves a recording with local --load, and returns its documents.
func captureRecording(t *testing.T, path, queue string) string {
	_, server := harness.StartLocal(t, path)
	return server.SourceSQS("capture", queue, "--sink", "-", "--drain").Run(t).WantStatus(0).Stdout
}

func TestRecordings(t *testing.T) {
	recordFiles(t, "recordings", writeRecordings)
	t.Parallel()
	for _, path := range stored(t, "recordings", "*.jsonl") {
		name := strings.TrimSuffix(path, ".jsonl")
		want := without(lines(readFile(t, name+".documents")), "queueUrl") // which has the server's port
		for what, documents := range map[string]string{
			"local --load": captureRecording(t, path, filepath.Base(name)),
			"peek --from":  harness.SourceSQS("peek", "--from", path, "--json").Run(t).WantStatus(0).Stdout,
		} {
			wantSameLines(t, what+" "+path, without(lines(documents), "queueUrl"), want)
		}
	}
}
