package sinks_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

func TestEachRepairStoresOnlyWhatIsLeft(t *testing.T) {
	t.Parallel()
	q, folder := newStagedQueue(t, "orders", `[{"n":1,"a":1},{"n":2,"b":2},{"n":3}]`), harness.FolderStore(t)
	q.capture(`"split":"json","key":".id"`)
	repair := func(stages string, flags ...string) harness.Outcome {
		config := writeYAML(t, "bindings: [{queueUrl: orders, %s}]\ndlq: %q\nsink: {%s}", stages, "file:"+q.letters, folder.Options)
		return q.SourceSQS(append([]string{"dlq", "replay", "--remove", "--config", config}, flags...)...).Run(t)
	}
	harness.WantText(t, repair("key: .n", "--dry-run").WantStatus(0).Stdout, "Would replay 3 letters")
	harness.WantText(t, repair("key: .a").WantStatus(1).Stdout, "Replayed 1 letter", "2 refused", "Removed 1 letter")
	harness.WantText(t, repair("filter: .n < 3").WantStatus(0).Stdout, "Replayed 1 letter", "1 dropped", "kept 1 letter")
	harness.WantText(t, repair("key: .n").WantStatus(0).Stdout, "Replayed 1 letter", "and 1 emptied file.")
	wantNumbers(t, "the folder", folder.Read(nil), 1, 2, 3)
}

func TestALetterIsMaskedExactlyOnce(t *testing.T) {
	t.Parallel()
	const body, mask = `{"n":1,"email":"` + secret + `"}`, "mask: {email: hash}, "
	hashes := map[string]bool{}
	for _, captured := range []string{"", mask} {
		q := newStagedQueue(t, "orders", body)
		config := func(stages string) string {
			return writeYAML(t, "maskKey: 0123456789abcdef0123456789abcdef\nbindings: [{queueUrl: orders, %s}]\ndlq: %q\nsink: '-'", stages, "file:"+q.letters)
		}
		q.SourceSQS("capture", "--drain", "--config", config(captured+"key: .id")).Run(t).WantStatus(0)
		result := q.SourceSQS("dlq", "replay", "--config", config(mask+"key: .email")).Run(t).WantStatus(0)
		wantParts(result, "1/0")
		_, key, _ := strings.Cut(result.Stdout, `"key":`)
		hashes[key] = true
	}
	if len(hashes) != 1 {
		t.Errorf("the keys differ: %v", hashes)
	}
}

func TestALetterOfTheMaskIsNotReplayedWithoutIt(t *testing.T) {
	t.Parallel()
	const letter = `[{"pluginId":"stages","failedData":{"stage":"mask","masked":["pin"],"document":{"_meta":{"queueUrl":"orders","messageId":"m"}},` +
		`"original":{"messageId":"m","body":{"stringValue":"{\"n\":1,\"pin\":\"` + secret + `\"}"}}}}]`
	replay := func(stages string) harness.Outcome {
		return harness.SourceSQS("dlq", "replay", "file:"+writeYAML(t, "%s", letter), "--sink", "-", "--config", writeYAML(t, "bindings: [{queueUrl: orders, %s}]", stages)).Run(t)
	}
	wantParts(replay("split: json").WantStatus(1))
	wantParts(replay("mask: {other: drop}").WantStatus(1))
	wantParts(replay("mask: {PIN: drop}").WantStatus(0), "1/0")
}

func TestARepairDoesNotRepeatAMessageInARawSink(t *testing.T) {
	t.Parallel()
	q, raw, folder := newStagedQueue(t, "orders", `{"n":1}`), "file:"+t.TempDir(), harness.FolderStore(t)
	config := func(key string) string {
		return writeYAML(t, "bindings: [{queueUrl: orders, key: %s}]\ndlq: %q\nsinks: [{url: %q, format: raw}, {%s}]", key, "file:"+q.letters, raw, folder.Options)
	}
	q.SourceSQS("capture", "--drain", "--config", config(".id")).Run(t).WantStatus(0)
	q.SourceSQS("dlq", "replay", "--config", config(".n")).Run(t).WantStatus(0)
	wantNumbers(t, "the folder", folder.Read(nil), 1)
	wantNumbers(t, "the raw archive", harness.SourceSQS("replay", raw, "--sink", "-").Run(t).WantStatus(0).Docs(), 1)
}

func TestAMessageThatIsRepairedInStepsIsStoredOnce(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q, folder := newStagedQueue(t, name, `[{"n":1},{"n":2},{"n":3}]`), harness.FolderStore(t)
		q.capture(`"decode":["gzip"],"split":"json"`)
		for _, step := range []struct {
			filter string
			status int
		}{{".n < 2 or error", 1}, {".n < 3", 0}, {"true", 0}} {
			config := writeYAML(t, "bindings: [{queueUrl: %s, split: json, filter: %q}]\ndlq: %q\nsink: {%s}", name, step.filter, "file:"+q.letters, folder.Options)
			q.SourceSQS("dlq", "replay", "--remove", "--config", config).Run(t).WantStatus(step.status)
		}
		wantNumbers(t, "the folder", folder.Read(nil), 1, 2, 3)
		harness.WantText(t, q.read("list"), "no dead letters")
	})
}

func TestALetterInABucketIsNotRepeatedInTheSinkThatTookIt(t *testing.T) {
	t.Parallel()
	const letter = `{"failedData":{"stage":"route","document":{"n":%d,"_meta":{"queueUrl":"orders","messageId":"m%[1]d"}}}}`
	bucket, folder := buckettest.Start(t), harness.FolderStore(t)
	bucket.Put("dlq-v2-a.json", "["+fmt.Sprintf(letter, 1)+","+fmt.Sprintf(letter, 2)+"]")
	rejecting, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	repair := func(filter string) harness.Outcome {
		config := writeYAML(t, "sinks: [{%s}, {url: %q, filter: %q}]", folder.Options, rejecting, filter)
		return harness.SourceSQS("dlq", "replay", "s3://"+buckettest.Name, "--remove", "--config", config).WithEnv("AWS_ENDPOINT_URL_S3=" + bucket.Account.Endpoint).Run(t)
	}
	harness.WantText(t, repair(".n == 2").WantStatus(1).Stdout, "Replayed 1 letter", "1 refused")
	harness.WantText(t, repair("false").WantStatus(0).Stdout, "Replayed 1 letter", "and 1 emptied file.")
	wantNumbers(t, "the folder", folder.Read(nil), 1, 2)
}
