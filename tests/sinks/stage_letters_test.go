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

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

const secret = "swordfish"

// A stagedQueue runs commands on one queue and one folder of dead letters. Stages are the JSON members of its binding.
type stagedQueue struct {
	*harness.Queue
	letters string
}

func newStagedQueue(t *testing.T, name string, bodies ...string) stagedQueue {
	q := harness.Embedded(t).CreateQueue(name)
	for _, body := range bodies {
		m := localsqs.Message{Body: body}
		if q.FIFO() {
			m.GroupID = "one"
		}
		harness.Must(t, q.Local.Send(q.Name, m))
	}
	return stagedQueue{q, t.TempDir()}
}

func (q stagedQueue) run(stages string, args ...string) harness.Outcome {
	path := filepath.Join(q.T.TempDir(), "config.json")
	config := fmt.Appendf(nil, `{"bindings":[{"queueUrl":%q,%s}],"dlq":{"url":%q}}`, q.Name, stages, "file:"+q.letters)
	harness.Must(q.T, os.WriteFile(path, config, 0o600))
	return q.SourceSQS(append(args, "--config", path)...).Run(q.T)
}

func (q stagedQueue) capture(stages string) harness.Outcome {
	result := q.run(stages, "capture", "--drain", "--sink", "-").WantStatus(0)
	q.WantLeft(0)
	return result
}

func (q stagedQueue) replay(stages string) harness.Outcome {
	return q.run(stages, "dlq", "replay", "--sink", "-")
}

func (q stagedQueue) read(command string) string {
	return harness.SourceSQS("dlq", command, "file:"+q.letters).Run(q.T).WantStatus(0).Stdout
}

// wantParts checks each document's "N/PART", and that the secret is in neither the documents nor the log.
func wantParts(result harness.Outcome, want ...string) {
	result.T.Helper()
	var got []string
	for _, doc := range result.Docs() {
		var parsed struct {
			Meta struct{ Part int } `json:"_meta"`
		}
		harness.Must(result.T, json.Unmarshal([]byte(doc.Text), &parsed))
		got = append(got, fmt.Sprintf("%d/%d", doc.N, parsed.Meta.Part))
	}
	if !slices.Equal(got, want) || strings.Contains(result.Stdout+result.Stderr, secret) {
		result.T.Errorf("got %v, want %v without the secret:\n%s%s", got, want, result.Stdout, result.Stderr)
	}
}

func TestAFailedTransformIsReplayedThroughTheCorrectedStages(t *testing.T) {
	t.Parallel()
	const broken, corrected = `"split":"json","transform":".pin |= tonumber"`, `"split":"json","transform":"del(.pin)","key":".n"`
	q := newStagedQueue(t, "orders", `[{"n":1,"pin":"1"},{"n":2,"pin":"swordfish"},{"n":3,"pin":"swordfish"}]`)
	captured := q.capture(broken)
	wantParts(captured, "1/0")
	if !strings.Contains(captured.LastLine(), "wrote 2 dead letters") {
		t.Errorf("the summary does not count the letters: %s", captured.LastLine())
	}
	harness.WantText(t, q.read("list"), "transform failed")
	harness.WantText(t, q.read("show"), "stage     transform", "detail", `{"n":2,"pin":"swordfish","_meta"`)

	refused := harness.SourceSQS("dlq", "replay", "file:"+q.letters, "--sink", "-").Run(t)
	wantParts(refused.WantStatus(1))
	harness.WantText(t, refused.Stderr, "has not been through all the stages", "--config")
	untransformed := q.replay(`"unwrap":["sns"]`).WantStatus(1)
	wantParts(untransformed)
	harness.WantText(t, untransformed.Stderr, "write transform: .")
	again := q.replay(broken).WantStatus(1)
	wantParts(again)
	harness.WantText(t, again.Stderr, "transform failed", "2 refused")

	replayed := q.replay(corrected).WantStatus(0)
	wantParts(replayed, "2/1", "3/2")
	harness.WantText(t, replayed.Stdout, `"key":"2"`)

	q.run(`"filter":"false"`, "dlq", "replay", "--sink", "file:"+t.TempDir(), "--remove").WantStatus(0)
	harness.WantText(t, q.read("list"), "transform failed")
	q.run(corrected, "dlq", "replay", "--sink", "file:"+t.TempDir(), "--remove").WantStatus(0)
	harness.WantText(t, q.read("list"), "no dead letters")
}

func TestAnEditedLetterGoesThroughTheStages(t *testing.T) {
	t.Parallel()
	const stages = `"transform":".n = (.fixed | tonumber) + 1 | del(.pin)"`
	q := newStagedQueue(t, "orders", `{"pin":"swordfish"}`)
	wantParts(q.capture(stages))
	files, _ := filepath.Glob(filepath.Join(q.letters, "*.json"))
	text, err := os.ReadFile(files[0])
	harness.Must(t, err)
	edited := strings.Replace(string(text), `}}},"timestamp"`, `},"fixed":4}},"timestamp"`, 1)
	harness.Must(t, os.WriteFile(files[0], []byte(edited), 0o600))
	wantParts(q.replay(stages).WantStatus(0), "5/0")
}

func TestALetterThatFailsAgainHoldsBackItsGroup(t *testing.T) {
	t.Parallel()
	q := newStagedQueue(t, "orders.fifo", `[{"n":1},{"n":2,"pin":"swordfish"},{"n":3}]`, `[{"n":4}]`)
	wantParts(q.capture(`"split":"json","filter":"error"`))
	result := q.replay(`"split":"json","transform":"(.pin | values) |= tonumber"`).WantStatus(1)
	wantParts(result, "1/0")
	harness.WantText(t, result.Stderr, "earlier message of its group", "3 refused")
}

func TestAFailedDecodeIsReplayedFromItsMessage(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := newStagedQueue(t, name, `[{"n":1,"pin":"swordfish"},{"n":2}]`)
		const broken = `"decode":["gzip"],"split":"json"`
		wantParts(q.capture(broken))
		wantParts(q.replay(broken).WantStatus(1))

		replayed := q.replay(`"split":"json","transform":"del(.pin)"`).WantStatus(0)
		wantParts(replayed, "1/0", "2/1")
		meta := strings.SplitAfter(replayed.Docs()[0].Text, `"_meta"`)[1]
		harness.WantText(t, q.read("show"), "stage     decode", meta)
	})
}

func TestAMessageWithSeveralLettersIsRunOnce(t *testing.T) {
	t.Parallel()
	server := harness.Moto(t)
	bucket := harness.UniqueName("logs")
	client := server.CreateBucket(bucket)
	var records []string
	for n := range 2 {
		key := fmt.Sprint(n)
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(`{"n":` + key + `}`)})
		harness.Must(t, err)
		records = append(records, fmt.Sprintf(
			`{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":%q},"object":{"key":%q,"size":7}}}`, bucket, key))
	}
	q := newStagedQueue(t, "orders", `{"Records":[`+strings.Join(records, ",")+`]}`)
	wantParts(q.capture(`"unwrap":["s3-event"],"payloadBuckets":["another-bucket"]`))

	q.Server = server // a replay calls only S3
	replayed := q.replay(fmt.Sprintf(`"unwrap":["s3-event"],"payloadBuckets":[%q]`, bucket)).WantStatus(0)
	wantParts(replayed, "0/0", "1/10000000000")
	harness.WantText(t, replayed.Stderr, "Replayed 2 letters")
}

func TestASinksLetterSkipsTheStages(t *testing.T) {
	t.Parallel()
	const stages = `"split":"json","transform":".n += 10","key":".id"`
	q := newStagedQueue(t, "orders", `[{"n":1,"id":"same"},{"n":2,"id":"same"}]`)
	rejecting, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	q.run(stages, "capture", "--drain", "--sink", rejecting).WantStatus(0)
	harness.WantText(t, q.read("show"), "id        same\n")
	wantParts(q.replay(stages).WantStatus(0), "11/0", "12/1")

	// The two letters have one message and one key, and each sink must still get both.
	target := q.CreateQueue("target.fifo")
	q.SourceSQS("dlq", "replay", "file:"+q.letters, "--sink", "sqs:"+target.URL).Run(t).WantStatus(0)
	target.WantLeft(2)

	var indexed atomic.Int32
	index, _ := harness.ServeWithOutages(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		actions := strings.Count(string(body), `{"index":{"_id":"same"`)
		indexed.Add(int32(actions))
		_, _ = fmt.Fprintf(w, `{"items":[%s{"index":{"status":200}}]}`, strings.Repeat(`{"index":{"status":201}},`, max(0, actions-1)))
	}))
	q.run(stages, "dlq", "replay", "--sink", "opensearch+"+index+"/orders").WantStatus(0)
	if indexed.Load() != 2 {
		t.Errorf("%d documents were indexed under their key, want 2", indexed.Load())
	}
}

func TestStagesThatRejectEverythingEndTheCapture(t *testing.T) {
	t.Parallel()
	q, letters := harness.Embedded(t).CreateQueue("orders").Fill(50), t.TempDir()
	s := harness.Store{Options: fmt.Sprintf(`"url":%q`, "file:"+t.TempDir())}
	result := s.Capture(q, `,"max_consecutive_rejections":5`, "--filter", "error", "--dlq", "file:"+letters, "--drain").Run(t).WantStatus(1)
	harness.WantText(t, result.LastLine(), "rejected 5 messages in a row")
	if left := q.Depth(); left.Visible+left.Hidden != 45 {
		t.Errorf("the queue holds %+v, want 45", left)
	}
}

func TestStagesWithoutADeadLetterStoreAreWarnedOf(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	for want, flags := range map[bool][]string{true: nil, false: {"--dlq", "file:" + t.TempDir()}} {
		args := append([]string{"capture", q.URL, "--drain", "--sink", "-", "--split", "lines"}, flags...)
		if log := q.SourceSQS(args...).Run(t).WantStatus(0).Stderr; strings.Contains(log, "returns the whole message") != want {
			t.Errorf("with %q the log is:\n%s", flags, log)
		}
	}
}
